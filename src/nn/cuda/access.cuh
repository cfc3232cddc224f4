/* How kernels read and write tensors, whatever their type and alignment. */
#pragma once

#include "nn/cuda/kernels.h"

#define LOG2_E 1.44269504F

DEVICE int divide(int n, cuda_divisor by)
{
    return (int)((uint64_t)(unsigned)n * by.factor >> by.shift);
}

DEVICE char *address_of(const cuda_view &v, int row, int col)
{
    return v.data + ((int64_t)row * v.stride + col) * (v.wide ? 4 : 2);
}

DEVICE bool is_packed(const cuda_view &v)
{
    return v.aligned && !v.wide;
}

DEVICE float load(const cuda_view &v, int row, int col)
{
    if (v.wide)
        return *(const float *)address_of(v, row, col);
    float two[2];
    from_halves(two, *(const uint16_t *)address_of(v, row, col));
    return two[0];
}

DEVICE void store(const cuda_view &v, int row, int col, float x)
{
    if (v.wide)
        *(float *)address_of(v, row, col) = x;
    else
        *(uint16_t *)address_of(v, row, col) = (uint16_t)to_halves(x, 0);
}

/* N elements as one load or store. */
template <int N> struct alignas(2 * N) halves {
    unsigned pairs[N / 2];

    METHOD void unpack(float *x) const
    {
        UNROLL
        for (int i = 0; i < N / 2; i++)
            from_halves(x + 2 * i, pairs[i]);
    }

    static METHOD halves of(const float *x)
    {
        halves h;
        UNROLL
        for (int i = 0; i < N / 2; i++)
            h.pairs[i] = to_halves(x[2 * i], x[2 * i + 1]);
        return h;
    }
};

template <int N> DEVICE halves<N> load_halves(const cuda_view &v, int row, int col)
{
    return *(const halves<N> *)(v.data + ((int64_t)row * v.stride + col) * 2);
}

/* The first `count` of N elements, from a column that is a multiple of N. The rest are zero. */
template <int N> DEVICE void load_run(float *x, const cuda_view &v, int row, int col, int count = N)
{
    if (is_packed(v) && count >= N) {
        load_halves<N>(v, row, col).unpack(x);
        return;
    }
    UNROLL
    for (int i = 0; i < N; i++)
        x[i] = i < count ? load(v, row, col + i) : 0;
}

template <int N>
DEVICE void store_run(const cuda_view &v, int row, int col, const float *x, int count = N)
{
    if (is_packed(v) && count >= N) {
        *(halves<N> *)address_of(v, row, col) = halves<N>::of(x);
        return;
    }
    UNROLL
    for (int i = 0; i < N; i++)
        if (i < count)
            store(v, row, col + i, x[i]);
}

/* Over each aligned group of `lanes` lanes. */
DEVICE float sum_across(float x, int lanes = WARP)
{
    UNROLL
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        if (distance < lanes)
            x += from_lane_xor(x, distance);
    return x;
}

/* A thread's share of the packs that are on their way to shared memory while it computes. Without
 * background copies they wait in registers, so only one stage can be under way. */
#ifdef TURING
constexpr int stages_of(int wanted)
{
    return 2;
}

template <int PACKS, int STAGES> struct conveyor {
    uint4 held[PACKS], *places[PACKS];

    METHOD void start(int i, uint4 *to, const void *from, bool or_zeros)
    {
        held[i] = or_zeros ? uint4{} : *(const uint4 *)from;
        places[i] = to;
    }
    METHOD void end_stage(bool started)
    {
        UNROLL
        for (int i = 0; i < PACKS; i++)
            if (started)
                *places[i] = held[i];
    }
    METHOD void await_oldest()
    {
        await_block();
    }
};
#else
constexpr int stages_of(int wanted)
{
    return wanted;
}

template <int PACKS, int STAGES> struct conveyor {
    METHOD void start(int i, uint4 *to, const void *from, bool or_zeros)
    {
        copy_start(to, from, or_zeros);
    }
    METHOD void end_stage(bool started)
    {
        copy_end_group();
    }
    METHOD void await_oldest()
    {
        copy_await<STAGES - 2>();
        await_block();
    }
};
#endif
