/* Seeded random numbers (SplitMix64): the same on every machine and in every release. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state; /* the seed, to begin with */
} rng;

static inline uint64_t rng_next(rng *r)
{
    uint64_t z = r->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* In [0, 1). */
static inline double rng_unit(rng *r)
{
    return (double)(rng_next(r) >> 11) * 0x1p-53;
}

/* In [0, bound). */
static inline uint64_t rng_below(rng *r, uint64_t bound)
{
    return (uint64_t)(rng_unit(r) * (double)bound);
}
