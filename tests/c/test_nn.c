/* Each operation, and Whisper whole, against the reference back end, on seeded shapes.
 * Links only the networks library. CTest runs it under each instruction set. */
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "check.h"
#include "nets/whisper.h"
#include "random_weights.h"
#include "reference.h"

enum { MOST = 1 << 20 };

/* One run of a case: the same seed gives the same shapes and data on every back end. */
typedef struct {
    nn_loader loader;
    nn_stream *s;
    rng random;
    float *results;
    size_t count;
} trial;

static int between(trial *t, int least, int most)
{
    return least + (int)rng_below(&t->random, (uint64_t)most - least + 1);
}

/* A view into a wider tensor, so that strides are exercised. */
static nn_tensor noise(trial *t, int rows, int cols)
{
    static float values[MOST];
    nn_tensor view = nn_cols(nn_scratch(t->s, rows, cols + 3), 1, cols);
    random_fill(values, (size_t)rows * cols, rng_next(&t->random), 2);
    nn_upload(t->s, view, values);
    return view;
}

static void record(trial *t, nn_tensor result)
{
    CHECK(t->count + (size_t)result.rows * result.cols <= MOST, "too many results");
    nn_download(t->s, t->results + t->count, result);
    t->count += (size_t)result.rows * result.cols;
}

static nn_fused any_ending(trial *t, nn_tensor out)
{
    nn_fused fused = {.activation = (nn_activation)between(t, NN_IDENTITY, NN_RELU)};
    fused.add = between(t, 0, 1) ? out : (nn_tensor){0};
    fused.add_first = between(t, 0, 1);
    return fused;
}

static void linear_case(trial *t)
{
    int rows = between(t, 0, 1) ? between(t, 1, 9) : between(t, 60, 300);
    int inputs = between(t, 8, 300), outputs = between(t, 20, 500);
    nn_matrix weights =
        nn_load_linear(&t->loader, between(t, 0, 1) ? "k_proj" : "q_proj+k_proj", outputs, inputs);
    nn_layer_norm norm = nn_load_norm(&t->loader, "norm", inputs, 1e-5F);
    nn_tensor in = noise(t, rows, inputs), out = noise(t, rows, weights.rows);
    nn_fused fused = any_ending(t, out);
    fused.norm = between(t, 0, 1) ? &norm : NULL;
    nn_linear(t->s, out, in, &weights, fused);
    nn_normalise(t->s, in, in, &norm);
    record(t, out);
    record(t, in);
}

static nn_sliding any_sliding(trial *t)
{
    nn_sliding by;
    by.kernel.height = between(t, 1, 4);
    by.kernel.width = between(t, 1, 5);
    by.stride.height = between(t, 1, 2);
    by.stride.width = between(t, 1, 3);
    by.padding.height = between(t, 0, by.kernel.height / 2);
    by.padding.width = between(t, 0, by.kernel.width / 2);
    return by;
}

/* Two layers, so that the second reads whole rows, and half the time nothing below zero. */
static void convolve_case(trial *t)
{
    bool large = between(t, 0, 1);
    int pictures = between(t, 1, large ? 2 : 9), channels = between(t, 1, large ? 4 : 70);
    nn_extent size = {between(t, 12, large ? 70 : 14)};
    size.width = between(t, 17, large ? 300 : 20);
    nn_tensor in = noise(t, pictures * size.height * size.width, channels);
    for (int layer = 0; layer < 2; layer++) {
        int outputs = between(t, 1, large ? 20 : layer ? 300 : 64);
        nn_sliding by = any_sliding(t);
        nn_conv conv = nn_load_conv2d(&t->loader, "conv", outputs, in.cols, by,
                                      between(t, 0, 3) ? NN_PRODUCT : NN_EXACT_PRODUCT);
        nn_extent slid = nn_slid(by, size.height, size.width);
        int pixels = pictures * slid.height * slid.width;
        nn_tensor out = layer ? noise(t, pixels, outputs) : nn_scratch(t->s, pixels, outputs);
        nn_convolve(t->s, out, in, size.height, size.width, &conv,
                    layer ? any_ending(t, out)
                          : (nn_fused){.activation = between(t, 0, 1) ? NN_RELU : NN_IDENTITY});
        in = out;
        size = slid;
    }
    record(t, in);
}

/* One input 30 times the others costs 12% without rotation; with it 3%, or 7% without VNNI. */
static void outlier_case(trial *t)
{
    enum { SIZE = 128 };
    static float weights[SIZE][SIZE], inputs[8][SIZE];
    random_fill(*weights, sizeof weights / sizeof(float), rng_next(&t->random), 1);
    random_fill(*inputs, sizeof inputs / sizeof(float), rng_next(&t->random), 1);
    for (int i = 0; i < SIZE; i++) {
        weights[i][5] = 0;
        inputs[i % 8][5] = 30;
    }
    nn_matrix m = nn_make_matrix(&t->loader, *weights, SIZE, SIZE, NN_PRODUCT);
    nn_tensor in = nn_scratch(t->s, 8, SIZE), out = nn_scratch(t->s, 8, SIZE);
    nn_upload(t->s, in, *inputs);
    nn_linear(t->s, out, in, &m, (nn_fused){0});
    record(t, out);
}

static void attention_case(trial *t)
{
    int heads = between(t, 1, 3), cols = heads * NN_HEAD_STEP * between(t, 1, 6);
    int queries = between(t, 1, 150), keys = between(t, 1, 200);
    nn_tensor out = noise(t, queries, cols), q = noise(t, queries, cols), k = noise(t, keys, cols);
    nn_attention(t->s, out, q, k, noise(t, keys, cols), heads);
    record(t, out);
}

static void cache_case(trial *t)
{
    enum { LONGEST = 150 };
    int heads = between(t, 1, 3), width = NN_HEAD_STEP * between(t, 1, 8),
        length = between(t, 1, LONGEST);
    nn_cache caches[2];
    nn_place places[2 * LONGEST];
    for (int i = 0; i < 2; i++)
        caches[i] = nn_cache_open(t->s, 2, heads, width, length);
    for (int i = 0; i < 2 * length; i++)
        places[i] = (nn_place){&caches[i % 2], i / 2};
    for (int layer = 0; layer < 2; layer++) {
        nn_tensor keys = noise(t, 2 * length, heads * width);
        nn_remember(t->s, keys, noise(t, 2 * length, heads * width), layer, places);
    }
    for (int layer = 0; layer < 2; layer++) {
        nn_tensor out = noise(t, 2 * length, heads * width);
        nn_recall(t->s, out, noise(t, 2 * length, heads * width), layer, places);
        record(t, out);
    }
    for (int i = 0; i < 2; i++)
        nn_cache_close(t->s, &caches[i]);
}

static void choose_case(trial *t)
{
    int cols = between(t, 1, 3000);
    nn_choice choices[3];
    nn_tensor scores = noise(t, 3, cols);
    nn_choose(t->s, choices, scores, noise(t, 2, cols), (int[]){1, 0, 1});
    for (int i = 0; i < 3; i++) {
        t->results[t->count++] = (float)(choices[i].index % 7);
        t->results[t->count++] = choices[i].log_probability;
    }
}

static void whisper_case(trial *t)
{
    static whisper net;
    static float features[WHISPER_FRAMES * 16];
    hepta_error err;
    CHECK(whisper_load(&net, &t->loader,
                       &(whisper_config){16, 64, 300, 32, {1, 1, 96}, {2, 2, 128}}, &err),
          "%s", err.message);
    random_fill(features, sizeof features / sizeof *features, 1, 1);
    whisper_state state = whisper_state_open(&net, t->s);
    nn_tensor encoded = whisper_encode(&net, t->s, features, 3 * MEL_RATE);
    whisper_listen(&net, t->s, encoded, &state);
    record(t, encoded);
    record(t, whisper_decode(&net, t->s, (whisper_row[]){{&state, 7, 0}, {&state, 299, 1}}, 2));
    record(t, whisper_decode(&net, t->s, (whisper_row[]){{&state, 0, 2}}, 1));
    whisper_state_close(t->s, &state);
}

static size_t run(void (*test)(trial *), uint64_t seed, const nn_backend *backend,
                  nn_precision precision, int thread_count, float *results)
{
    hepta_error err;
    pool *threads = pool_open(thread_count, &err);
    nn_device *device = threads ? nn_device_open(backend, precision, &err) : NULL;
    trial t = {.s = device ? nn_stream_open(device, threads, &err) : NULL,
               .random = {seed},
               .results = results};
    CHECK(t.s && nn_loader_start(&t.loader, device, threads, random_weights(), &err), "%s",
          err.message);
    test(&t);
    CHECK(nn_loader_finish(&t.loader, &err) && nn_check(t.s, &err), "%s", err.message);
    nn_stream_close(t.s);
    nn_device_close(device);
    pool_close(threads);
    return t.count;
}

static double relative_error(const float *found, const float *wanted, size_t count)
{
    double error = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        error += pow((double)found[i] - wanted[i], 2);
        size += pow(wanted[i], 2);
    }
    return sqrt(error / size);
}

static void compare(const char *name, void (*test)(trial *), int seeds, double int8_tolerance)
{
    static float wanted[MOST], found[MOST], again[MOST];
    for (int seed = 0; seed < seeds; seed++) {
        size_t count = run(test, seed, &nn_reference, NN_F32, 1, wanted);
        run(test, seed, &nn_cpu, NN_F32, 2, found);
        double error = relative_error(found, wanted, count);
        CHECK(error < 5e-6, "%s, seed %d, f32: off by %g", name, seed, error);

        run(test, seed, &nn_cpu, NN_INT8, 1, found);
        error = relative_error(found, wanted, count);
        CHECK(error < int8_tolerance, "%s, seed %d, int8: off by %g", name, seed, error);
        run(test, seed, &nn_cpu, NN_INT8, 3, again);
        CHECK(memcmp(found, again, count * sizeof *found) == 0,
              "%s, seed %d: depends on the threads", name, seed);
    }
}

/* A failure stops the work, is reported once, and leaves the stream usable. */
static void out_of_memory_case(trial *t)
{
    hepta_error err;
    nn_upload(t->s, nn_scratch(t->s, 1 << 30, 1 << 28), NULL);
    CHECK(!nn_check(t->s, &err) && err.status == HEPTA_NO_MEMORY, "no failure");
    nn_release(t->s, 0);
    choose_case(t);
}

int main(void)
{
    compare("linear", linear_case, 24, 0.03);
    compare("convolve", convolve_case, 40, 0.04);
    compare("outlier", outlier_case, 3, 0.08);
    compare("attention", attention_case, 12, 0.03);
    compare("cache", cache_case, 12, 0.015);
    compare("choose", choose_case, 12, 5e-6);
    compare("whisper", whisper_case, 1, 0.04);
    compare("out of memory", out_of_memory_case, 1, 5e-6);
    return 0;
}
