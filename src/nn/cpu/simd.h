/* Vectors of LANES floats, as wide as the instruction set that this file is compiled for.
 * The compiler's own vector types do nearly everything. Intrinsics appear only where it would
 * pick poor instructions, each beside its portable form. */
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define LANES 16
#define EACH_LANE(f) \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
        f(15)
#elif defined(__AVX2__)
#define LANES 8
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define LANES 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#endif
#if LANES > 4
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

typedef float vf __attribute__((vector_size(4 * LANES)));
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));
typedef int8_t vb __attribute__((vector_size(LANES)));

/* Runs the statements for each vector of `count` elements, with `i` its first element and `n` its
 * length. They are compiled twice, so `n` is a constant everywhere but in the last, short one. */
#define EACH_VECTOR(count, ...) \
    do { \
        int i = 0; \
        for (const int n = LANES; i + n <= (count); i += n) { \
            __VA_ARGS__; \
        } \
        if (i < (count)) { \
            const int n = (count)-i; \
            __VA_ARGS__; \
        } \
    } while (0)

#define LANE_NUMBER(i) (i)
INLINE vi lane_numbers(void)
{
    return (vi){EACH_LANE(LANE_NUMBER)};
}

INLINE vf splat(float x)
{
    return x - (vf){0};
}

/* Loads n 32-bit elements; the other lanes are `fill`. */
INLINE vf load_or(const void *from, int n, float fill)
{
    vf v = splat(fill);
#if LANES == 16
    if (!__builtin_constant_p(n))
        return _mm512_mask_loadu_ps(v, (1 << n) - 1, from);
#endif
    memcpy(&v, from, sizeof(float) * n);
    return v;
}

INLINE vf load(const void *from, int n)
{
    return load_or(from, n, 0);
}

INLINE void store(float *to, vf v, int n)
{
#if LANES == 16
    if (!__builtin_constant_p(n)) {
        _mm512_mask_storeu_ps(to, (1 << n) - 1, v);
        return;
    }
#endif
    memcpy(to, &v, sizeof(float) * n);
}

INLINE vf choose_lanes(vi mask, vf yes, vf no)
{
    return (vf)((mask & (vi)yes) | (~mask & (vi)no));
}

INLINE vf larger(vf a, vf b)
{
#if LANES == 16
    return _mm512_max_ps(a, b);
#elif LANES == 8
    return _mm256_max_ps(a, b);
#else
    return choose_lanes(a > b, a, b);
#endif
}

INLINE vf magnitude(vf v)
{
    return (vf)((vi)v & INT32_MAX);
}

/* Lane i takes lane i ^ distance. */
#define XOR_1(i) ((i) ^ 1)
#define XOR_2(i) ((i) ^ 2)
#define XOR_4(i) (((i) ^ 4) % LANES)
#define XOR_8(i) (((i) ^ 8) % LANES)
INLINE vf partner(vf v, int distance)
{
    return distance == 1   ? __builtin_shufflevector(v, v, EACH_LANE(XOR_1))
           : distance == 2 ? __builtin_shufflevector(v, v, EACH_LANE(XOR_2))
           : distance == 4 ? __builtin_shufflevector(v, v, EACH_LANE(XOR_4))
                           : __builtin_shufflevector(v, v, EACH_LANE(XOR_8));
}

INLINE float sum_of(vf v)
{
    UNROLL
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        v += partner(v, distance);
    return v[0];
}

INLINE float largest_of(vf v)
{
    UNROLL
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        v = larger(v, partner(v, distance));
    return v[0];
}

/* Adding this to a small float rounds it to the nearest integer and leaves that in the low bits. */
#define ROUNDER 12582912.0F

/* 2^x for x <= 0, to 2e-7 of its value, or to 1e-4 when `rough`. */
INLINE vf power_of_two(vf x, int rough)
{
    x = larger(x, splat(-100));
    vf whole = x + ROUNDER, f = x - (whole - ROUNDER), p;
    if (rough)
        p = ((0.05517167F * f + 0.24261112F) * f + 0.69326099F) * f + 0.99992807F;
    else
        p = (((((1.5403530e-4F * f + 1.3395279e-3F) * f + 9.6181291e-3F) * f + 5.5503271e-2F) * f +
              0.24022651F) *
                 f +
             0.69314720F) *
                f +
            1;
    return (vf)((vu)p + ((vu)whole << 23));
}

INLINE vf load_int8(const int8_t *from)
{
#if LANES == 16
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)from)));
#elif LANES == 8
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)from)));
#else
    return (vf){from[0], from[1], from[2], from[3]};
#endif
}

/* Stores the low byte of n lanes. */
INLINE void store_bytes(void *to, vi v, int n)
{
#if LANES == 16
    __m128i bytes = _mm512_cvtepi32_epi8((__m512i)v);
#elif LANES == 8
    __m256i low = (__m256i)(v & 0xff);
    __m128i words = _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    __m128i bytes = _mm_packus_epi16(words, words);
#else
    vb bytes = __builtin_convertvector(v, vb);
#endif
    memcpy(to, &bytes, n);
}
