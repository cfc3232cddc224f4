/* Attention: among the rows of one sequence on oneDNN, and to a decoder's caches on our kernels. */
#include "nn/cpu/cpu.h"

#include <math.h>
#include <string.h>

enum { QUERY_ROWS = 48, REMEMBER_ROWS = 64 };

typedef struct {
    nn_tensor out, queries, keys, values;
    int width;         /* of a head */
    int parts, a_part; /* into which a head's queries are cut, and the queries in each */
} attention_job;

/* Copies one head of some rows together, scaled, in the products' element type. */
static void gather(void *to, nn_tensor from, float scale, const cpu_worker *w)
{
    bool half = w->device->half_attention;
    size_t row_bytes = from.cols * (half ? sizeof(uint16_t) : sizeof(float));
    for (int r = 0; r < from.rows; r++) {
        __builtin_prefetch(cpu_row(from, cpu_min(r + 8, from.rows - 1)));
        w->device->kernels->scale((char *)to + r * row_bytes, cpu_row(from, r), scale, from.cols,
                                  half);
    }
}

/* A few queries at a time, so that their scores never leave the cache. */
static void attend(const void *context, int index, cpu_worker *w)
{
    const attention_job *j = context;
    const cpu_kernels *kernels = w->device->kernels;
    bool half = w->device->half_attention;
    int width = j->width, column = index / j->parts * width, count = j->keys.rows;
    size_t element = half ? sizeof(uint16_t) : sizeof(float);
    gemm_shape scoring = {half ? GEMM_BF16 : GEMM_F32, width, count},
               mixing = {scoring.type, count, width};

    size_t key_bytes = gemm_packed_bytes(w, scoring);
    char *packed = cpu_reserve(w, BUFFER_B, key_bytes + gemm_packed_bytes(w, mixing));
    void *plain = cpu_reserve(w, BUFFER_A, element * width * (count + QUERY_ROWS));
    float *scores = cpu_reserve(w, BUFFER_C, sizeof *scores * QUERY_ROWS * count);
    char *weights = cpu_reserve(w, BUFFER_P, element * QUERY_ROWS * count);
    float *mixed = cpu_reserve(w, BUFFER_ROW, sizeof *mixed * QUERY_ROWS * width);
    if (w->error.status != HEPTA_OK)
        return;
    gather(plain, nn_cols(j->keys, column, width), 1, w);
    gemm_pack(w, scoring, packed, plain, true);
    gather(plain, nn_cols(j->values, column, width), 1, w);
    gemm_pack(w, mixing, packed + key_bytes, plain, false);

    int first = index % j->parts * j->a_part, end = cpu_min(j->queries.rows, first + j->a_part);
    for (; first < end; first += QUERY_ROWS) {
        int rows = cpu_min(QUERY_ROWS, end - first);
        float sums[QUERY_ROWS];
        gather(plain, nn_rows(nn_cols(j->queries, column, width), first, rows),
               (float)(M_LOG2E / sqrt(width)), w);
        gemm_run(w, scoring, rows, scores, plain, packed);
        for (int r = 0; r < rows; r++)
            sums[r] = kernels->exponentiate(weights + element * r * count,
                                            scores + (size_t)r * count, count, half);
        gemm_run(w, mixing, rows, mixed, weights, packed + key_bytes);
        for (int r = 0; r < rows; r++)
            kernels->scale(cpu_row(j->out, first + r) + column, mixed + (size_t)r * width,
                           1 / sums[r], width, false);
    }
}

void cpu_attention(nn_stream *s, nn_tensor out, nn_tensor queries, nn_tensor keys, nn_tensor values,
                   int heads)
{
    /* Each part packs its head's keys again, so cut only as far as keeps all threads busy. */
    int threads = pool_threads(s->threads);
    int parts = heads % threads == 0 ? 1 : cpu_parts(3 * threads, heads);
    int a_part = cpu_parts(queries.rows, parts * QUERY_ROWS) * QUERY_ROWS;
    attention_job j = {
        out, queries, keys, values, out.cols / heads, cpu_parts(queries.rows, a_part), a_part};
    cpu_run(s, heads * j.parts, attend, &j);
}

/* A cache is [layers, heads] of: keys | values | in int8, key scales | value scales. */
static size_t head_bytes(const nn_cache *cache, nn_precision precision)
{
    size_t position = precision == NN_INT8 ? cache->head_width + sizeof(float)
                                           : cache->head_width * sizeof(float);
    return 2 * position * nn_round_up(cache->capacity, KEY_BLOCK);
}

size_t cpu_cache_bytes(const nn_device *device, const nn_cache *cache)
{
    return head_bytes(cache, device->precision) * cache->layers * cache->heads;
}

typedef struct {
    nn_tensor a, b; /* keys and values, or output and queries */
    int layer;
    const nn_place *places;
    nn_precision precision;
} cache_job;

static cached_head head_of(const cache_job *j, int row, int head)
{
    const nn_cache *cache = j->places[row].cache;
    bool narrow = j->precision == NN_INT8;
    size_t positions = nn_round_up(cache->capacity, KEY_BLOCK);
    size_t half = positions * cache->head_width * (narrow ? 1 : sizeof(float));
    char *start =
        (char *)cache->memory + head_bytes(cache, j->precision) * (j->layer * cache->heads + head);
    float *scales = (float *)(start + 2 * half);
    return (cached_head){start, start + half, narrow ? scales : NULL,
                         narrow ? scales + positions : NULL, cache->head_width};
}

static void remember_rows(const void *context, int index, cpu_worker *w)
{
    const cache_job *j = context;
    for (int r = index * REMEMBER_ROWS; r < cpu_min(j->a.rows, (index + 1) * REMEMBER_ROWS); r++)
        for (int h = 0; h < j->places->cache->heads; h++) {
            cached_head head = head_of(j, r, h);
            int column = h * head.width;
            w->device->kernels->remember(&head, j->places[r].position, cpu_row(j->a, r) + column,
                                         cpu_row(j->b, r) + column);
        }
}

void cpu_remember(nn_stream *s, nn_tensor keys, nn_tensor values, int layer, const nn_place *places)
{
    cache_job j = {keys, values, layer, places, s->device->precision};
    cpu_run(s, cpu_parts(keys.rows, REMEMBER_ROWS), remember_rows, &j);
}

static void recall_head(const void *context, int index, cpu_worker *w)
{
    const cache_job *j = context;
    int heads = j->places->cache->heads, row = index / heads;
    cached_head head = head_of(j, row, index % heads);
    int column = index % heads * head.width;
    float *scores = cpu_reserve(
        w, BUFFER_C, sizeof *scores * nn_round_up(j->places[row].cache->capacity, KEY_BLOCK));
    if (scores)
        w->device->kernels->recall(cpu_row(j->a, row) + column, cpu_row(j->b, row) + column, &head,
                                   j->places[row].position + 1, scores);
}

void cpu_recall(nn_stream *s, nn_tensor out, nn_tensor queries, int layer, const nn_place *places)
{
    cache_job j = {out, queries, layer, places, s->device->precision};
    cpu_run(s, out.rows * places->cache->heads, recall_head, &j);
}
