/* Seeded weights of any name and shape, scaled so that activations stay near 1. */
#pragma once

#include "nn/load.h"

nn_source *random_weights(void);
void random_fill(float *values, size_t count, uint64_t seed, float size);
