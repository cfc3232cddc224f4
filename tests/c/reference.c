#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nn/backend.h"

enum { LONGEST = 4096 };

static float *row(nn_tensor t, int r)
{
    return (float *)t.memory + t.offset + (size_t)r * t.stride;
}

static bool device_open(nn_device *device, hepta_error *err)
{
    return true;
}
static void device_close(nn_device *device)
{
}
static bool stream_open(nn_stream *s, hepta_error *err)
{
    return true;
}
static void stream_close(nn_stream *s)
{
}
static nn_memory *allocate(size_t bytes)
{
    return calloc(1, bytes);
}
static void release(nn_memory *memory)
{
    free(memory);
}
static void write_bytes(nn_memory *memory, const void *host, size_t bytes)
{
    memcpy(memory, host, bytes);
}

static void upload(nn_stream *s, nn_tensor t, const float *values)
{
    for (int i = 0; i < t.rows * t.cols; i++)
        row(t, i / t.cols)[i % t.cols] = values ? values[i] : 0;
}

static void download(nn_stream *s, float *values, nn_tensor t)
{
    for (int i = 0; i < t.rows * t.cols; i++)
        values[i] = row(t, i / t.cols)[i % t.cols];
}

static size_t packed_bytes(nn_stream *s, const nn_matrix *m)
{
    return sizeof(float) * m->rows * m->cols;
}
static void pack(nn_stream *s, void *packed, const nn_matrix *m, const float *values)
{
    memcpy(packed, values, packed_bytes(s, m));
}

static void normalise_row(float *out, const float *in, int count, const nn_layer_norm *norm)
{
    double mean = 0, variance = 0;
    for (int i = 0; i < count; i++)
        mean += (double)in[i] / count;
    for (int i = 0; i < count; i++)
        variance += (in[i] - mean) * (in[i] - mean) / count;
    for (int i = 0; i < count; i++)
        out[i] = (float)((in[i] - mean) / sqrt(variance + norm->epsilon) * row(norm->gain, 0)[i] +
                         row(norm->bias, 0)[i]);
}

static void normalise(nn_stream *s, nn_tensor out, nn_tensor in, const nn_layer_norm *norm)
{
    for (int r = 0; r < in.rows; r++)
        normalise_row(row(out, r), row(in, r), in.cols, norm);
}

static double dot(const float *a, const float *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void finish(double x, nn_tensor out, int r, int c, const nn_matrix *m, nn_fused fused)
{
    double add = fused.add.memory ? row(fused.add, r)[c] : 0;
    x += (m->bias.memory ? row(m->bias, 0)[c] : 0) + (fused.add_first ? add : 0);
    x *= fused.activation == NN_GELU     ? erfc(-x * M_SQRT1_2) / 2
         : fused.activation == NN_SQUARE ? x
         : fused.activation == NN_RELU   ? x > 0
                                         : 1;
    row(out, r)[c] = (float)(x + (fused.add_first ? 0 : add));
}

static void linear(nn_stream *s, nn_tensor out, nn_tensor in, const nn_matrix *m, nn_fused fused)
{
    float normal[LONGEST] = {0};
    for (int r = 0; r < in.rows; r++) {
        if (fused.norm)
            normalise_row(normal, row(in, r), in.cols, fused.norm);
        for (int c = 0; c < out.cols; c++) {
            double x = dot(fused.norm ? normal : row(in, r),
                           (float *)m->packed + (size_t)c * m->cols, m->cols);
            finish(x, out, r, c, m, fused);
        }
    }
}

static void convolve(nn_stream *s, nn_tensor out, nn_tensor in, nn_extent size, const nn_conv *conv,
                     nn_fused fused)
{
    const nn_sliding by = conv->sliding;
    const nn_extent slid = nn_slid(by, size.height, size.width);
    for (int r = 0; r < out.rows; r++) {
        int first = r / slid.width / slid.height * size.height * size.width;
        int top = r / slid.width % slid.height * by.stride.height - by.padding.height;
        int left = r % slid.width * by.stride.width - by.padding.width;
        const float *weights = (float *)conv->weights.packed;
        for (int c = 0; c < out.cols; c++) {
            double sum = 0;
            for (int y = top; y < top + by.kernel.height; y++)
                for (int x = left; x < left + by.kernel.width; x++, weights += in.cols)
                    if (y >= 0 && y < size.height && x >= 0 && x < size.width)
                        sum += dot(row(in, first + y * size.width + x), weights, in.cols);
            finish(sum, out, r, c, &conv->weights, fused);
        }
    }
}

static void lookup(nn_stream *s, nn_tensor out, const nn_matrix *table, const int *ids, bool add)
{
    for (int r = 0; r < out.rows; r++)
        for (int c = 0; c < out.cols; c++)
            row(out, r)[c] = ((float *)table->packed)[(size_t)ids[r] * out.cols + c] +
                             (add ? row(out, r)[c] : 0);
}

static void attention(nn_stream *s, nn_tensor out, nn_tensor queries, nn_tensor keys,
                      nn_tensor values, int heads)
{
    int width = out.cols / heads;
    for (int r = 0; r < out.rows; r++)
        for (int at = 0; at < out.cols; at += width) {
            double mixed[NN_HEAD_MOST] = {0}, total = 0;
            for (int k = 0; k < keys.rows; k++) {
                double weight =
                    exp(dot(row(queries, r) + at, row(keys, k) + at, width) / sqrt(width));
                total += weight;
                for (int d = 0; d < width; d++)
                    mixed[d] += weight * row(values, k)[at + d];
            }
            for (int d = 0; d < width; d++)
                row(out, r)[at + d] = (float)(mixed[d] / total);
        }
}

/* [layers, keys then values, capacity, cols] */
static size_t cache_bytes(const nn_device *device, const nn_cache *cache)
{
    return sizeof(float) * cache->layers * 2 * cache->capacity * cache->heads * cache->head_width;
}

static nn_tensor cached(nn_place place, int layer, int kind)
{
    int cols = place.cache->heads * place.cache->head_width;
    return (nn_tensor){place.cache->memory,
                       (size_t)(2 * layer + kind) * place.cache->capacity * cols,
                       place.position + 1, cols, cols};
}

static void remember(nn_stream *s, nn_tensor keys, nn_tensor values, int layer,
                     const nn_place *places)
{
    for (int r = 0; r < keys.rows; r++)
        for (int kind = 0; kind < 2; kind++)
            memcpy(row(cached(places[r], layer, kind), places[r].position),
                   row(kind ? values : keys, r), sizeof(float) * keys.cols);
}

static void recall(nn_stream *s, nn_tensor out, nn_tensor queries, int layer,
                   const nn_place *places)
{
    for (int r = 0; r < out.rows; r++)
        attention(s, nn_rows(out, r, 1), nn_rows(queries, r, 1), cached(places[r], layer, 0),
                  cached(places[r], layer, 1), places[r].cache->heads);
}

static void choose(nn_stream *s, nn_choice *choices, nn_tensor scores, nn_tensor biases,
                   const int *bias_rows)
{
    for (int r = 0; r < scores.rows; r++) {
        const float *score = row(scores, r), *bias = row(biases, bias_rows[r]);
        double total = 0;
        int best = 0;
        for (int c = 0; c < scores.cols; c++) {
            total += exp((double)score[c]);
            best = score[c] + bias[c] > score[best] + bias[best] ? c : best;
        }
        choices[r] = (nn_choice){best, (float)(score[best] - log(total))};
    }
}

const nn_backend nn_reference = {
    sizeof(float), device_open, device_close, stream_open,  stream_close, allocate,    release,
    write_bytes,   upload,      download,     packed_bytes, pack,         cache_bytes, linear,
    convolve,      normalise,   lookup,       attention,    remember,     recall,      choose,
};
