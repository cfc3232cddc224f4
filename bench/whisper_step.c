/* Times Whisper's parts on random weights of whisper-small's size. Needs no download. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../tests/c/random_weights.h"
#include "nets/whisper.h"

enum { BATCH = 6, ROUNDS = 8, STEPS = 20 };

static double now_ms(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e3 + (double)t.tv_nsec / 1e6;
}

static void keep_best(double *best, double *since)
{
    double now = now_ms();
    *best = *best > 0 && *best < now - *since ? *best : now - *since;
    *since = now;
}

int main(void)
{
    static whisper net;
    static float features[WHISPER_FRAMES * 80];
    const whisper_config config = {80, 768, 51865, 448, {12, 12, 3072}, {12, 12, 3072}};
    hepta_error err;
    nn_loader loader;
    pool *threads = pool_open(0, &err);
    nn_device *device = threads ? nn_device_open(&nn_cpu, NN_INT8, &err) : NULL;
    nn_stream *s = device ? nn_stream_open(device, threads, &err) : NULL;
    if (!s || !nn_loader_start(&loader, device, threads, random_weights(), &err) ||
        !whisper_load(&net, &loader, &config, &err) || !nn_loader_finish(&loader, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return EXIT_FAILURE;
    }
    whisper_state states[BATCH];
    whisper_row rows[BATCH];
    for (int i = 0; i < BATCH; i++) {
        states[i] = whisper_state_open(&net, s);
        states[i].sound_positions = WHISPER_POSITIONS;
        rows[i] = (whisper_row){&states[i], i, 40};
    }

    double encode = 0, listen = 0, step[2] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        double since = now_ms();
        nn_tensor encoded = whisper_encode(&net, s, features, WHISPER_SAMPLES);
        keep_best(&encode, &since);
        whisper_listen(&net, s, encoded, &states[round % BATCH]);
        keep_best(&listen, &since);
        for (int wide = 0; wide < 2; wide++) {
            for (int i = 0; i < STEPS; i++) {
                nn_release(s, 0);
                whisper_decode(&net, s, rows, wide ? BATCH : 1);
            }
            keep_best(&step[wide], &since);
        }
        nn_release(s, 0);
    }
    printf("best of %d, in ms: encoder %.1f, caching its output %.1f, a step for 1 window %.2f, "
           "for %d %.2f\n",
           ROUNDS, encode, listen, step[0] / STEPS, BATCH, step[1] / STEPS);
    return nn_check(s, &err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
