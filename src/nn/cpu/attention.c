/* Attention: among the rows of one sequence on oneDNN, and to a decoder's caches on our kernels. */
#include "nn/cpu/cpu.h"

#include <math.h>
#include <string.h>

enum { QUERY_ROWS = GEMM_USUAL_ROWS, REMEMBER_ROWS = 64 };

typedef struct {
    nn_tensor out, queries, keys, values;
    int heads, sequences;
    int width;         /* of a head */
    int parts, a_part; /* into which a head's queries are cut, and the queries in each */
    gemm_type type;
} attention_job;

/* One head's keys and values, as the right-hand sides of two products. */
typedef struct {
    gemm_shape scoring, mixing;
    char *keys, *values; /* packed */
    panel_finish scored, mixed;
    float value_scales[NN_HEAD_MOST], value_means[NN_HEAD_MOST];
} packed_head;

static void gather(float *to, nn_tensor from)
{
    for (int r = 0; r < from.rows; r++)
        memcpy(to + (size_t)r * from.cols, cpu_row(from, r), sizeof *to * from.cols);
}

/* In int8, keys and values lose their means first. That of the keys changes no softmax. That of
 * the values is added back at the end, and so also stands in for the many weights that are too
 * small for a byte. */
static bool pack_head(packed_head *h, nn_tensor keys, nn_tensor values, gemm_type type,
                      cpu_worker *w)
{
    static const int32_t no_offsets[NN_HEAD_MOST];
    const cpu_kernels *kernels = w->device->kernels;
    int count = keys.rows, width = keys.cols;
    *h = (packed_head){.scoring = {type, width, count}, .mixing = {type, count, width}};
    size_t key_bytes = gemm_packed_bytes(w, h->scoring),
           value_bytes = gemm_packed_bytes(w, h->mixing);
    h->keys = cpu_reserve(w, BUFFER_B,
                          key_bytes + value_bytes + (sizeof(float) + sizeof(int32_t)) * count);
    float *plain = cpu_reserve(w, BUFFER_C, sizeof *plain * count * width);
    int8_t *bytes = cpu_reserve(w, BUFFER_A, (size_t)count * width);
    if (w->error.status != HEPTA_OK)
        return false;
    h->values = h->keys + key_bytes;
    const void *ready = type == GEMM_INT8 ? (void *)bytes : plain;

    gather(plain, keys);
    if (type == GEMM_INT8) {
        kernels->centre(plain, count, width, h->value_means, NULL);
        h->scored = cpu_quantise_weights(w, bytes, h->values + value_bytes, plain, count, count,
                                         width, true);
    }
    gemm_pack(w, h->scoring, h->keys, ready, true);

    gather(plain, values);
    if (type == GEMM_INT8) {
        kernels->centre(plain, count, width, h->value_means, h->value_scales);
        float step = kernels->quantise(bytes, plain, count * width, w->device->weight_limit, 0);
        kernels->scale(h->value_scales, h->value_scales, step, width);
        h->mixed = (panel_finish){h->value_scales, no_offsets, h->value_means};
    }
    gemm_pack(w, h->mixing, h->values, ready, false);
    return true;
}

/* A few queries at a time, so that their scores never leave the cache. */
static void attend(const void *context, int index, cpu_worker *w)
{
    const attention_job *j = context;
    const cpu_kernels *kernels = w->device->kernels;
    int width = j->width, column = index / j->parts % j->heads * width;
    int sequence = index / j->parts / j->heads;
    int count = j->keys.rows / j->sequences, length = j->queries.rows / j->sequences;
    nn_tensor keys = nn_rows(j->keys, sequence * count, count);
    nn_tensor values = nn_rows(j->values, sequence * count, count);
    bool narrow = j->type == GEMM_INT8;
    size_t element = gemm_element_bytes(j->type);
    packed_head head;
    if (!pack_head(&head, nn_cols(keys, column, width), nn_cols(values, column, width), j->type, w))
        return;
    char *queries = cpu_reserve(w, BUFFER_A, element * QUERY_ROWS * width);
    char *weights = cpu_reserve(w, BUFFER_WEIGHTS, element * QUERY_ROWS * count);
    float *sums = cpu_reserve(w, BUFFER_C, sizeof *sums * QUERY_ROWS * (count + width));

    int first = sequence * length + index % j->parts * j->a_part;
    int end = cpu_min((sequence + 1) * length, first + j->a_part);
    for (; first < end && w->error.status == HEPTA_OK; first += QUERY_ROWS) {
        int rows = cpu_min(QUERY_ROWS, end - first);
        float scales[QUERY_ROWS], query[NN_HEAD_MOST];
        for (int r = 0; r < rows; r++) {
            kernels->scale(query, cpu_row(j->queries, first + r) + column,
                           (float)(M_LOG2E / sqrt(width)), width);
            scales[r] =
                cpu_prepare_row(w, j->type, queries + element * r * width, query, query, width);
        }
        gemm_run(w, head.scoring, QUERY_ROWS, sums, queries, head.keys);
        for (int r = 0; r < rows; r++) {
            float *scores = sums + (size_t)r * count;
            if (narrow)
                kernels->finish(scores, scores, scales[r], &head.scored, NULL, count);
            scales[r] =
                1 / kernels->exponentiate(weights + element * r * count, scores, count, narrow);
        }
        gemm_run(w, head.mixing, QUERY_ROWS, sums, weights, head.values);
        for (int r = 0; r < rows; r++)
            kernels->finish(cpu_row(j->out, first + r) + column, sums + (size_t)r * width,
                            scales[r], &head.mixed, NULL, width);
    }
}

void cpu_attention(nn_stream *s, nn_tensor out, nn_tensor queries, nn_tensor keys, nn_tensor values,
                   int heads, int sequences)
{
    /* Each part packs its head's keys again, so cut only as far as keeps all threads busy. */
    int threads = pool_threads(s->threads), all = heads * sequences, length = out.rows / sequences;
    int parts = all % threads == 0 ? 1 : cpu_parts(3 * threads, all);
    int a_part = cpu_parts(length, parts * QUERY_ROWS) * QUERY_ROWS;
    parts = cpu_parts(length, a_part);
    gemm_type type = s->device->precision == NN_INT8 ? GEMM_INT8 : GEMM_F32;
    attention_job j = {out,       queries,          keys,  values, heads,
                       sequences, out.cols / heads, parts, a_part, type};
    cpu_run(s, all * j.parts, attend, &j);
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
