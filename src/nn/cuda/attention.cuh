/* Attention: among the rows of a sequence on the tensor cores, and to a decoder's caches. Both keep
 * a running softmax, so that scores never reach memory. */
#pragma once

#include "nn/cuda/access.cuh"

enum { ATTEND_THREADS = 128, ATTEND_QUERIES = ATTEND_THREADS / WARP * 16 };

/* A warp has 16 queries of one head, and a thread parts of two of them. Heads narrower than WIDTH
 * are filled up with zeros. */
template <int WIDTH, int KEYS_> struct attending {
    static constexpr int KEYS = KEYS_, PACKS = WIDTH / PACK;
    static constexpr int PITCH = PACKS + 1; /* odd, so that rows start in different banks */
    static constexpr int SHARED_BYTES = 2 * 2 * KEYS * PITCH * (int)sizeof(uint4);
    static constexpr int COPIES = KEYS * PACKS / ATTEND_THREADS;

    conveyor<2 * COPIES, 2> belt;
    uint4 queries[WIDTH / 16];
    float scores[KEYS / 8][4], mixed[WIDTH / 8][4], top[2], total[2];

    static METHOD uint4 *at(int step, bool value, int key, int pack)
    {
        return shared_memory() + ((step % 2 * 2 + value) * KEYS + key) * PITCH + pack;
    }

    /* Within the sequence. */
    static METHOD int query_of(int which)
    {
        return blockIdx.x * ATTEND_QUERIES + threadIdx.x / WARP * 16 + threadIdx.x % WARP / 4 +
               which * 8;
    }

    static METHOD unsigned query_pair(const cuda_attention &p, int which, int col)
    {
        int row = blockIdx.z * p.query_count + min(query_of(which), p.query_count - 1);
        col += threadIdx.x % 4 * 2;
        return col < p.width ? load_halves<2>(p.queries, row, blockIdx.y * p.width + col).pairs[0]
                             : 0;
    }

    METHOD void begin(const cuda_attention &p)
    {
        UNROLL
        for (int d = 0; d < WIDTH; d += 16)
            queries[d / 16] = {query_pair(p, 0, d), query_pair(p, 1, d), query_pair(p, 0, d + 8),
                               query_pair(p, 1, d + 8)};
        top[0] = top[1] = -FLT_MAX;
    }

    METHOD void fetch(const cuda_attention &p, int step)
    {
        const int pack = threadIdx.x % PACKS;
        const bool beyond = pack * PACK >= p.width;
        const int col = blockIdx.y * p.width + (beyond ? 0 : pack * PACK);
        UNROLL
        for (int i = 0; i < COPIES; i++) {
            int key = (threadIdx.x + i * ATTEND_THREADS) / PACKS;
            int64_t row = blockIdx.z * p.key_count + min(step * KEYS + key, p.key_count - 1);
            belt.start(2 * i, at(step, false, key, pack),
                       p.keys.data + 2 * (row * p.keys.stride + col), beyond);
            belt.start(2 * i + 1, at(step, true, key, pack),
                       p.values.data + 2 * (row * p.values.stride + col), beyond);
        }
    }

    METHOD void score(int step, int keys_left)
    {
        const int lane = threadIdx.x % WARP;
        UNROLL
        for (int i = 0; i < KEYS / 2; i++)
            scores[i / 4][i % 4] = 0;
        UNROLL
        for (int d = 0; d < WIDTH / 16; d++) {
            UNROLL
            for (int n = 0; n < KEYS / 8; n += 2) {
                uint4 k = load_matrices<false>(
                    at(step, false, (n + lane / 16) * 8 + lane % 8, 2 * d + lane / 8 % 2));
                multiply_add(scores[n], queries[d], k.x, k.y);
                multiply_add(scores[n + 1], queries[d], k.z, k.w);
            }
        }
        if (keys_left >= KEYS)
            return;
        UNROLL
        for (int i = 0; i < KEYS / 2; i++)
            if (i / 4 * 8 + lane % 4 * 2 + i % 2 >= keys_left)
                scores[i / 4][i % 4] = -INFINITY;
    }

    METHOD void weigh(float scale, int which)
    {
        float higher = top[which];
        UNROLL
        for (int i = 0; i < KEYS / 4; i++)
            higher = fmaxf(higher, scores[i / 2][2 * which + i % 2]);
        higher = fmaxf(higher, from_lane_xor(higher, 1));
        higher = fmaxf(higher, from_lane_xor(higher, 2));
        const float fade = power_of_two((top[which] - higher) * scale), shift = -higher * scale;
        top[which] = higher;
        total[which] *= fade;
        UNROLL
        for (int i = 0; i < WIDTH / 4; i++)
            mixed[i / 2][2 * which + i % 2] *= fade;
        UNROLL
        for (int i = 0; i < KEYS / 4; i++) {
            float &x = scores[i / 2][2 * which + i % 2];
            x = power_of_two(fmaf(x, scale, shift));
            total[which] += x;
        }
    }

    METHOD void mix(int step)
    {
        const int lane = threadIdx.x % WARP;
        UNROLL
        for (int n = 0; n < KEYS / 8; n += 2) {
            const float *a = scores[n], *b = scores[n + 1];
            const uint4 weights = {to_halves(a[0], a[1]), to_halves(a[2], a[3]),
                                   to_halves(b[0], b[1]), to_halves(b[2], b[3])};
            UNROLL
            for (int d = 0; d < PACKS; d += 2) {
                uint4 v = load_matrices<true>(at(step, true, n * 8 + lane % 16, d + lane / 16));
                multiply_add(mixed[d], weights, v.x, v.y);
                multiply_add(mixed[d + 1], weights, v.z, v.w);
            }
        }
    }

    METHOD void finish(const cuda_attention &p, int which)
    {
        const float share = 1 / sum_across(total[which], 4);
        UNROLL
        for (int d = 0; d < PACKS; d++) {
            const float x[2] = {mixed[d][2 * which] * share, mixed[d][2 * which + 1] * share};
            if (query_of(which) < p.query_count && d * PACK < p.width)
                store_run<2>(p.out, blockIdx.z * p.query_count + query_of(which),
                             blockIdx.y * p.width + d * PACK + threadIdx.x % 4 * 2, x);
        }
    }
};

/* Blocks are [parts of the queries, heads, sequences]. */
template <typename T> KERNEL(ATTEND_THREADS, attend)
{
    const cuda_attention &p = arguments.attention;
    await_inputs();
    T t = {};
    t.fetch(p, 0);
    t.begin(p);
    t.belt.end_stage(true);
    for (int step = 0, left = p.key_count; left > 0; step++, left -= T::KEYS) {
        t.belt.await_oldest();
        if (left > T::KEYS)
            t.fetch(p, step + 1);
        t.score(step, left);
        t.weigh(p.scale, 0);
        t.weigh(p.scale, 1);
        t.mix(step);
        t.belt.end_stage(left > T::KEYS);
    }
    t.finish(p, 0);
    t.finish(p, 1);
}

/* ---- Caches ------------------------------------------------------------------------------- */

enum { REMEMBER_THREADS = 128, RECALL_THREADS = 256, RECALL_KEYS = 256 };

DEVICE cuda_view placed(cuda_view layout, char *data)
{
    layout.data = data;
    return layout;
}

KERNEL(REMEMBER_THREADS, remember_row)
{
    const cuda_cached &p = arguments.cached;
    await_inputs();
    const cuda_place place = p.places[blockIdx.x];
    for (int col = threadIdx.x * PACK; col < p.heads * p.width; col += REMEMBER_THREADS * PACK) {
        float key[PACK], value[PACK];
        load_run<PACK>(key, p.a, blockIdx.x, col);
        load_run<PACK>(value, p.b, blockIdx.x, col);
        store_run<PACK>(placed(p.keys, place.keys), (int)place.count - 1, col, key);
        store_run<PACK>(placed(p.values, place.values), (int)place.count - 1, col, value);
    }
}

/* A pack of a cache, as it was loaded. */
template <bool WIDE> struct cached_pack {
    halves<PACK> loaded;

    METHOD void fetch(const cuda_view &v, int row, int col)
    {
        loaded = load_halves<PACK>(v, row, col);
    }
    METHOD void unpack(float *x) const
    {
        loaded.unpack(x);
    }
};

template <> struct cached_pack<true> {
    float loaded[PACK];

    METHOD void fetch(const cuda_view &v, int row, int col)
    {
        load_run<PACK>(loaded, v, row, col);
    }
    METHOD void unpack(float *x) const
    {
        UNROLL
        for (int i = 0; i < PACK; i++)
            x[i] = loaded[i];
    }
};

/* Attention to some of the keys: the values' weighted sum and the weights' total, over 2^top. */
template <int N> struct mixture {
    float top = -FLT_MAX, total = 0, sums[N] = {};

    METHOD void take(float other_top, float other_total, const float *other_sums)
    {
        float higher = fmaxf(top, other_top);
        float fade = power_of_two(top - higher), weight = power_of_two(other_top - higher);
        top = higher;
        total = total * fade + other_total * weight;
        UNROLL
        for (int i = 0; i < N; i++)
            sums[i] = sums[i] * fade + other_sums[i] * weight;
    }
};

/* A warp's share of keys [first, end). Its first p.lanes lanes end with a pack of the result each.
 */
template <bool WIDE>
DEVICE mixture<PACK> recall_in_warp(const cuda_cached &p, const cuda_place &place, int row,
                                    int head, int first, int end)
{
    enum { AT_ONCE = WIDE ? 2 : 8 };
    const int offset = threadIdx.x % p.lanes * PACK, sweep = RECALL_THREADS / p.lanes;
    const int col = head * p.width + (offset < p.width ? offset : 0);
    float query[PACK];
    load_run<PACK>(query, p.b, row, col, offset < p.width ? PACK : 0);

    mixture<PACK> m;
    for (; first < end; first += AT_ONCE * sweep) {
        const int mine = first + threadIdx.x / p.lanes;
        cached_pack<WIDE> keys[AT_ONCE], values[AT_ONCE];
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            keys[i].fetch(placed(p.keys, place.keys), min(mine + i * sweep, end - 1), col);
            values[i].fetch(placed(p.values, place.values), min(mine + i * sweep, end - 1), col);
        }
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            if (first + i * sweep >= end)
                break;
            float x[PACK], score = 0;
            keys[i].unpack(x);
            UNROLL
            for (int j = 0; j < PACK; j++)
                score += query[j] * x[j];
            score = sum_across(score, p.lanes) * p.scale;
            values[i].unpack(x);
            m.take(mine + i * sweep < end ? score : -INFINITY, 1, x);
        }
    }
    for (int distance = p.lanes; distance < WARP; distance *= 2) {
        float sums[PACK];
        UNROLL
        for (int j = 0; j < PACK; j++)
            sums[j] = from_lane_xor(m.sums[j], distance);
        m.take(from_lane_xor(m.top, distance), from_lane_xor(m.total, distance), sums);
    }
    return m;
}

/* Blocks are [rows * heads, parts of the keys]. The last part to finish joins them all, in order.
 */
template <bool WIDE> KERNEL(RECALL_THREADS, recall)
{
    const cuda_cached &p = arguments.cached;
    await_inputs();
    const int row = blockIdx.x / p.heads, head = blockIdx.x % p.heads, d = threadIdx.x;
    const cuda_place place = p.places[row];
    const int count = (int)place.count, parts = (count + RECALL_KEYS - 1) / RECALL_KEYS;
    const int first = blockIdx.y * RECALL_KEYS;
    if (first >= count)
        return;
    mixture<PACK> m =
        recall_in_warp<WIDE>(p, place, row, head, first, min(count, first + RECALL_KEYS));

    SHARED float warps[RECALL_THREADS / WARP][2 + NN_HEAD_MOST];
    if (float *to = warps[d / WARP]; d % WARP < p.lanes) {
        UNROLL
        for (int j = 0; j < PACK; j++)
            to[2 + d % WARP * PACK + j] = m.sums[j];
        if (d % WARP == 0) {
            to[0] = m.top;
            to[1] = m.total;
        }
    }
    await_block();
    mixture<1> all;
    const int element = 2 + min(d, p.width - 1), pitch = 2 + p.width;
    UNROLL
    for (const float *from : warps)
        all.take(from[0], from[1], from + element);

    if (parts > 1) {
        volatile float *shared = p.partial + (int64_t)blockIdx.x * gridDim.y * pitch;
        if (d < p.width)
            shared[blockIdx.y * pitch + element] = all.sums[0];
        if (d < 2)
            shared[blockIdx.y * pitch + d] = d ? all.total : all.top;
        fence();
        await_block();
        SHARED int arrived;
        if (d == 0)
            arrived = (int)atomicInc(p.arrivals + blockIdx.x, parts - 1) + 1;
        await_block();
        if (arrived < parts || d >= p.width)
            return;
        fence();
        all = {};
        for (int i = 0; i < parts; i++, shared += pitch) {
            float sum = shared[element];
            all.take(shared[0], shared[1], &sum);
        }
    }
    if (d < p.width)
        store(p.a, row, head * p.width + d, all.sums[0] / all.total);
}
