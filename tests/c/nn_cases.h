/* Seeded cases for every operation of nn, to be run on two back ends and compared. */
#pragma once

#include "base/random.h"
#include "nn/load.h"

/* One run of a case: the same seed gives the same shapes and data on every back end. */
typedef struct {
    pool *threads;
    nn_device *device;
    nn_loader loader; /* of random weights */
    nn_stream *s;     /* the loader's, so that weights are ready when they are used */
    rng random;
    float *results;
    size_t count;
} trial;

trial trial_start(const nn_backend *backend, nn_precision precision, int threads, uint64_t seed);
/* Aborts if anything failed. Leaves the results, which the caller frees. */
void trial_finish(trial *t);

/* Fills `tensor` with random values within +-2. */
nn_tensor trial_fill(trial *t, nn_tensor tensor);
/* Room for `count` more results, until the next call. */
float *trial_extend(trial *t, size_t count);
void trial_record(trial *t, nn_tensor result);

/* The size of the difference between two trials' results, relative to that of the second. */
double trial_error(const trial *found, const trial *wanted);

typedef struct {
    const char *name;
    void (*run)(trial *t);
    int seeds;
    double int8_tolerance;
} nn_case;

/* Ends with a NULL name. */
extern const nn_case nn_cases[];

trial nn_case_run(const nn_case *c, const nn_backend *backend, nn_precision precision, int threads,
                  int seed);
