/* Every instruction that the kernels name, in Turing's form and in that of later cards.
 * tests/c/emulated_gpu.h has the same functions in plain C++. */
#pragma once

#define DEVICE static __device__ __forceinline__
#define METHOD __device__ __forceinline__
#define OUT_OF_LINE static __device__ __noinline__
#define KERNEL(threads, name) \
    static __global__ void __launch_bounds__(threads) \
        name(const __grid_constant__ cuda_arguments arguments)
#define SHARED __shared__
#define UNROLL _Pragma("unroll")

DEVICE uint4 *shared_memory()
{
    extern __shared__ uint4 memory[];
    return memory;
}

/* From Hopper on, a kernel starts while the one before still runs. Until it has called this, it may
 * touch only weights. Every block calls it, so that the order holds along a chain of kernels. */
DEVICE void await_inputs()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

DEVICE void await_block()
{
    __syncthreads();
}

/* Orders this thread's reads and writes as other blocks see them. */
DEVICE void fence()
{
    __threadfence();
}

/* Stops the compiler from working it out again wherever it is used. */
DEVICE void keep_in_registers(const char *&address)
{
    asm("" : "+l"(address));
}

DEVICE void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <typename T> DEVICE T from_lane_xor(T value, int distance)
{
    return __shfl_xor_sync(~0U, value, distance);
}

DEVICE float power_of_two(float x)
{
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE unsigned to_halves(float low, float high)
{
    unsigned pair;
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
#else
    asm("{.reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h};}"
        : "=r"(pair)
        : "f"(low), "f"(high));
#endif
    return pair;
}

DEVICE void from_halves(float *two, unsigned pair)
{
    asm("{.reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h;}"
        : "=f"(two[0]), "=f"(two[1])
        : "r"(pair));
}

/* A warp reads four 8 x 8 matrices of fp16 from shared memory. Each lane names one row. */
template <bool TRANSPOSED> DEVICE uint4 load_matrices(const uint4 *row)
{
    uint4 m;
    auto address = (unsigned)__cvta_generic_to_shared(row);
    if (TRANSPOSED)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                     : "r"(address)
                     : "memory");
    return m;
}

/* A warp's c [16, 8] += a [16, 16] * b [8, 16]'. Lane 4g + t holds columns 2t and 2t + 1 of:
 * in c, rows g and g + 8; in a, those rows, then the same 8 columns on; in b, row g likewise. */
DEVICE void multiply_add(float *c, uint4 a, unsigned b0, unsigned b1)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3},"
                 "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#else
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3},"
                 "{%4, %5}, {%8}, {%0, %1, %2, %3};"
                 "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3},"
                 "{%6, %7}, {%9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#endif
}

/* Copies to shared memory that run in the background, in groups. Turing has none. Zeros are written
 * without touching `from`. */
#ifndef TURING
DEVICE void copy_start(uint4 *to, const void *from, bool or_zeros)
{
    auto address = (unsigned)__cvta_generic_to_shared(to);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(or_zeros ? 0 : 16)
                 : "memory");
}

DEVICE void copy_end_group()
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int UNFINISHED> DEVICE void copy_await()
{
    asm volatile("cp.async.wait_group %0;" ::"n"(UNFINISHED) : "memory");
}
#endif
