/* A block's threads are coroutines. Each warp runs as far ahead of the next as barriers let it, and
 * background copies land as late as they may, so that a missing barrier or wait gives wrong
 * results. */
#include "emulated_gpu.h"

#include <cstring>
#include <deque>
#include <ucontext.h>
#include <vector>

uint3 threadIdx, blockIdx;
dim3 gridDim;

namespace
{
enum { LANES = 32, MOST_THREADS = 1024, STACK_BYTES = 32 << 10, NOT_A_NUMBER = 0xff };

struct barrier {
    unsigned waiting, round;
};

struct pending_copy {
    uint4 *to;
    uint4 value;
    int group;
};

struct gpu_thread {
    void *resume[5]; /* for __builtin_setjmp, which is far quicker than swapcontext */
    char stack[STACK_BYTES];
    std::deque<pending_copy> copies;
    int groups;
    bool made, ended;
} threads[MOST_THREADS];

struct {
    barrier met;
    lane_gift gifts[2][LANES];
} warps[MOST_THREADS / LANES];

struct {
    void (*function)(const void *);
    const void *context;
    unsigned threads, running;
    barrier met;
    std::vector<uint4> shared;
    void *host[5];
} block;

[[noreturn]] __attribute__((noinline)) void jump(void **to)
{
    __builtin_longjmp(to, 1);
}

void thread_main();

[[noreturn]] __attribute__((noinline)) void resume(unsigned index)
{
    gpu_thread &t = threads[threadIdx.x = index];
    if (t.made)
        jump(t.resume);
    t.made = true;
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = {t.stack, 0, sizeof t.stack};
    makecontext(&start, thread_main, 0);
    setcontext(&start);
    abort();
}

/* To the next thread that has not ended, among the aligned group of `count`. */
__attribute__((noinline)) void yield(unsigned count)
{
    unsigned next = threadIdx.x, first = next / count * count;
    do
        next = next + 1 == first + count ? first : next + 1;
    while (block.running && threads[next].ended);
    if (__builtin_setjmp(threads[threadIdx.x].resume))
        return;
    if (!block.running)
        jump(block.host);
    resume(next);
}

void thread_main()
{
    for (;;) {
        block.function(block.context);
        threads[threadIdx.x].ended = true;
        block.running--;
        yield(block.threads);
    }
}

void meet(barrier &b, unsigned count)
{
    const unsigned round = b.round;
    if (++b.waiting == count)
        b = {0, round + 1};
    while (b.round == round)
        yield(count);
}

__attribute__((noinline)) void run_block()
{
    memset(block.shared.data(), NOT_A_NUMBER, block.shared.size() * sizeof(uint4));
    block.running = block.threads;
    for (unsigned i = 0; i < block.threads; i++) {
        threads[i].ended = false;
        threads[i].copies.clear();
    }
    if (!__builtin_setjmp(block.host))
        resume(0);
}

float value_of(unsigned half)
{
    int exponent = (int)(half >> 10 & 31), fraction = (int)(half & 1023);
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                : ldexpf((float)fraction, -24);
    return half >> 15 ? -size : size;
}

unsigned half_of(float x)
{
    unsigned sign = std::signbit(x) ? 0x8000 : 0;
    if (!(fabsf(x) < 65520))
        return sign | (std::isnan(x) ? 0x7fff : 0x7c00);
    int exponent = std::max(ilogbf(x), -14);
    return sign | (((exponent + 14) << 10) + lrintf(ldexpf(fabsf(x), 10 - exponent)));
}
} // namespace

void emulate(void (*thread)(const void *), const void *context, dim3 blocks, int thread_count,
             size_t shared_bytes)
{
    block.function = thread;
    block.context = context;
    block.threads = thread_count;
    block.shared.resize(shared_bytes / sizeof(uint4) + 1);
    gridDim = blocks;
    for (blockIdx.z = 0; blockIdx.z < blocks.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < blocks.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < blocks.x; blockIdx.x++)
                run_block();
}

void await_block()
{
    meet(block.met, block.threads);
}

uint4 *shared_memory()
{
    return block.shared.data();
}

const lane_gift *warp_exchange(const lane_gift &mine)
{
    auto &warp = warps[threadIdx.x / LANES];
    lane_gift *gifts = warp.gifts[warp.met.round % 2];
    gifts[threadIdx.x % LANES] = mine;
    meet(warp.met, LANES);
    return gifts;
}

float from_lane_xor(float value, int distance)
{
    lane_gift mine;
    mine.floats[0] = value;
    return warp_exchange(mine)[threadIdx.x % LANES ^ distance].floats[0];
}

int from_lane_xor(int value, int distance)
{
    lane_gift mine;
    mine.number = value;
    return warp_exchange(mine)[threadIdx.x % LANES ^ distance].number;
}

unsigned to_halves(float low, float high)
{
    return half_of(low) | half_of(high) << 16;
}

void from_halves(float *two, unsigned pair)
{
    static const std::vector<float> values = [] {
        std::vector<float> all(1 << 16);
        for (unsigned half = 0; half < all.size(); half++)
            all[half] = value_of(half);
        return all;
    }();
    two[0] = values[pair & 0xffff];
    two[1] = values[pair >> 16];
}

uint4 load_matrices(const uint4 *row, bool transposed)
{
    const lane_gift *gifts = warp_exchange({row});
    const unsigned g = threadIdx.x % LANES / 4, t = threadIdx.x % 4;
    unsigned pairs[4] = {};
    for (unsigned i = 0; i < 8; i++) {
        unsigned along = 2 * t + i % 2;
        const auto *halves = (const uint16_t *)gifts[i / 2 * 8 + (transposed ? along : g)].row;
        pairs[i / 2] |= (unsigned)halves[transposed ? g : along] << i % 2 * 16;
    }
    warp_exchange({}); /* all have read before any goes on */
    return {pairs[0], pairs[1], pairs[2], pairs[3]};
}

void multiply_add(float *c, uint4 a, unsigned b0, unsigned b1)
{
    lane_gift mine;
    const unsigned pairs[] = {a.x, a.z, a.y, a.w, b0, b1};
    for (int i = 0; i < 6; i++)
        from_halves(mine.floats + 2 * i, pairs[i]);
    const lane_gift *gifts = warp_exchange(mine);
    const unsigned g = threadIdx.x % LANES / 4, t = threadIdx.x % 4;
    for (unsigned i = 0; i < 4; i++) {
        float sums[4] = {};
        for (unsigned lane = 0; lane < 4; lane++)
            for (unsigned k = 0; k < 4; k++)
                sums[k] += gifts[4 * g + lane].floats[i / 2 * 4 + k] *
                           gifts[4 * (2 * t + i % 2) + lane].floats[8 + k];
        c[i] += sums[0] + sums[1] + sums[2] + sums[3];
    }
}

void copy_start(uint4 *to, const void *from, bool or_zeros)
{
    if ((uintptr_t)from % sizeof(uint4))
        abort();
    gpu_thread &t = threads[threadIdx.x];
    t.copies.push_back({to, or_zeros ? uint4{} : *(const uint4 *)from, t.groups});
    memset(to, NOT_A_NUMBER, sizeof *to);
}

void copy_end_group()
{
    threads[threadIdx.x].groups++;
}

void copy_await(int unfinished)
{
    gpu_thread &t = threads[threadIdx.x];
    for (; !t.copies.empty() && t.copies.front().group < t.groups - unfinished;
         t.copies.pop_front())
        *t.copies.front().to = t.copies.front().value;
}
