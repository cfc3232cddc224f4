/* Lets kernels.cu compile as plain C++ and run on the CPU, so that it is linted and tested where
 * there is no GPU. This stands in for nn/cuda/hardware.cuh and for CUDA's built-ins. */
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector_types.h>

#define SHARED static
#define DEVICE static inline
#define METHOD inline
#define OUT_OF_LINE static
#define KERNEL(threads, name) static void name(cuda_arguments arguments)
#define UNROLL

using std::min;

extern uint3 threadIdx, blockIdx;
extern dim3 gridDim;

void await_block();
uint4 *shared_memory();

/* Waits for the whole warp, and returns what each lane gave. */
union lane_gift {
    const uint4 *row;
    float floats[12];
    int number;
};
const lane_gift *warp_exchange(const lane_gift &mine);

inline void fence()
{
}

inline void await_inputs()
{
}

inline void keep_in_registers(const char *&address)
{
}

inline void prefetch(const void *address)
{
}

inline unsigned atomicInc(unsigned *counter, unsigned most)
{
    unsigned old = *counter;
    *counter = old >= most ? 0 : old + 1;
    return old;
}

inline float rsqrtf(float x)
{
    return 1 / sqrtf(x);
}

inline float power_of_two(float x)
{
    return exp2f(x);
}

float from_lane_xor(float value, int distance);
int from_lane_xor(int value, int distance);
unsigned to_halves(float low, float high);
void from_halves(float *two, unsigned pair);
void multiply_add(float *c, uint4 a, unsigned b0, unsigned b1);
uint4 load_matrices(const uint4 *row, bool transposed);

template <bool TRANSPOSED> uint4 load_matrices(const uint4 *row)
{
    return load_matrices(row, TRANSPOSED);
}

void copy_start(uint4 *to, const void *from, bool or_zeros);
void copy_end_group();
void copy_await(int unfinished);

template <int UNFINISHED> void copy_await()
{
    copy_await(UNFINISHED);
}

/* Runs a kernel's blocks in turn. */
void emulate(void (*thread)(const void *), const void *context, dim3 blocks, int threads,
             size_t shared_bytes);
