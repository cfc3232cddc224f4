/* Operations and networks at the sizes that real models have, to be checked and timed. */
#pragma once

#include "nn_cases.h"

typedef struct {
    const char *name;
    const char *kind; /* tells bench/gpu.py what to make of `sizes` */
    int sizes[44];
} workload;

/* Ends with a NULL name. */
extern const workload workloads[];

/* Runs once and records the results; or, if `timed`, returns the median time of a run in
 * microseconds. */
double workload_run(const workload *w, trial *t, int batch, bool timed);
