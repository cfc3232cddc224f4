/* Short vectors of floats. The results are the same on every processor. */
#pragma once

#include <math.h>

static inline float vector_dot(const float *a, const float *b, int width)
{
    enum { LANES = 16 };
    float lanes[LANES] = {0}, sum = 0;
    int at = 0;
    for (; at + LANES <= width; at += LANES)
        for (int i = 0; i < LANES; i++)
            lanes[i] += a[at + i] * b[at + i];
    for (; at < width; at++)
        sum += a[at] * b[at];
    for (int i = 0; i < LANES; i++)
        sum += lanes[i];
    return sum;
}

static inline void vector_add(float *to, float factor, const float *from, int width)
{
    for (int i = 0; i < width; i++)
        to[i] += factor * from[i];
}

/* Scales it to a length of 1, unless it is all zeros. */
static inline void vector_normalise(float *vector, int width)
{
    float length = sqrtf(vector_dot(vector, vector, width));
    for (int i = 0; length > 0 && i < width; i++)
        vector[i] /= length;
}
