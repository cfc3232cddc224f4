/* A fork-join thread pool for jobs as short as a few microseconds. Needs only the C library. */
#pragma once

#include "base/error.h"

typedef struct pool pool;

/* Does part `index` of a job. `worker` is below pool_threads, and 0 is the calling thread. */
typedef void pool_job(void *context, int index, int worker);

/* How many threads this process can keep busy, by its CPU affinity and its cgroup's quota. */
int pool_budget(void);

/* `threads` counts the caller; 0 means pool_budget(). */
pool *pool_open(int threads, hepta_error *err);
void pool_close(pool *p);
int pool_threads(const pool *p);

/* Runs job(context, 0 .. count - 1) and waits. One caller at a time, and jobs do not nest. */
void pool_run(pool *p, int count, pool_job *job, void *context);
