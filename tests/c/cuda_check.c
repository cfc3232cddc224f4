/* Checks the CUDA back end against the plain C reference, and times it. Needs no download.
 *
 *     cuda_check                     `small`, then `large`
 *     cuda_check small [SEEDS]       every operation on seeded shapes, in fp16 and f32
 *     cuda_check large [NAME]        operations and networks at real sizes
 *     cuda_check time BATCH [NAME]   times those, as lines of JSON
 *
 * NAME is a workload's kind, or a part of its name. Checks run on this card's kernels and on
 * Turing's. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "check.h"
#include "cuda_workloads.h"
#include "nn/cuda/module.h"
#include "reference.h"

enum { NO_GPU = 77 }; /* the exit status that CTest takes for a skip */

#define HALF_TOLERANCE 3e-3
#define EXACT_TOLERANCE 5e-6

static const struct {
    const char *name, *turing;
    nn_precision precision;
    double tolerance;
} paths[] = {
    {"fp16", "0", NN_INT8, HALF_TOLERANCE},
    {"Turing", "1", NN_INT8, HALF_TOLERANCE},
    {"f32", "0", NN_F32, EXACT_TOLERANCE},
};

enum { PATHS = sizeof paths / sizeof *paths };

static trial start_on_gpu(int path, int seed)
{
    setenv("HEPTA_CUDA_TURING", paths[path].turing, true);
    return trial_start(hepta_cuda_module.backend, paths[path].precision, 0, seed);
}

/* Keeps the worst error, or a NaN. */
static void judge(double *worst, trial *found, const trial *wanted)
{
    trial_finish(found);
    double error = trial_error(found, wanted);
    *worst = error > *worst || isnan(error) ? error : *worst;
    free(found->results);
}

static bool report(const char *name, const double *errors)
{
    bool ok = true;
    printf("%-40s", name);
    for (int p = 0; p < PATHS; p++) {
        printf("  %s %.1e", paths[p].name, errors[p]);
        ok &= errors[p] < paths[p].tolerance;
    }
    printf("  %s\n", ok ? "ok" : "FAILED");
    return ok;
}

static bool verdict(const char *claim, bool ok)
{
    printf("%-40s  %s\n", claim, ok ? "ok" : "FAILED");
    return ok;
}

/* What fp16 cannot hold is an error, and never an answer. */
static bool check_overflow(void)
{
    trial t = start_on_gpu(0, 0);
    nn_matrix gain = nn_make_matrix(&t.loader, (float[]){1000}, 1, 1, NN_PRODUCT);
    nn_tensor in = nn_scratch(t.s, 1, 1), out = nn_scratch(t.s, 1, 1);
    nn_upload(t.s, in, (float[]){1000});
    nn_linear(t.s, out, in, &gain, (nn_fused){.activation = NN_RELU});
    hepta_error downloaded = {0}, chosen = {0};
    nn_download(t.s, &(float){0}, out);
    nn_check(t.s, &downloaded);
    nn_choose(t.s, &(nn_choice){0}, out, in, &(int){0});
    nn_check(t.s, &chosen);
    trial_finish(&t);
    return verdict("overflow is reported",
                   downloaded.status == HEPTA_BAD_MODEL && chosen.status == HEPTA_BAD_MODEL);
}

/* Every finite fp16 comes back as it went, and a value between two of them as the nearer. Then the
 * same for more than fits the pinned memory, in rows that do not lie end to end. */
static bool check_transfers(void)
{
    enum { FINITE = 31 << 10, ROWS = 90, COLS = 2 * FINITE };
    float *wanted = malloc(sizeof *wanted * COLS), *given = malloc(sizeof *given * ROWS * COLS);
    for (int i = 0; i < ROWS * COLS; i++) {
        int bits = i % FINITE, exponent = bits >> 10;
        float step = ldexpf(i / FINITE % 2 ? -1 : 1, (exponent ? exponent : 1) - 25);
        wanted[i % COLS] = step * (float)(bits % 1024 + (exponent ? 1024 : 0));
        given[i] = wanted[i % COLS] + step * 0.24F * (float)(i / COLS % 4 - 1);
    }
    trial t = start_on_gpu(0, 0);
    nn_tensor rows = nn_cols(nn_scratch(t.s, ROWS, COLS + 1), 1, COLS);
    nn_upload(t.s, rows, given);
    trial_record(&t, rows);
    trial_finish(&t);
    bool ok = true;
    for (int i = 0; i < ROWS * COLS; i++)
        ok &= t.results[i] == wanted[i % COLS];
    free(t.results);
    free(wanted);
    free(given);
    return verdict("transfers round to the nearest fp16", ok);
}

/* A row of a decoder's step has the same bits alone and among others. */
static bool check_company(void)
{
    enum { ROWS = 96, WIDTH = 136 };
    trial t = start_on_gpu(0, 0);
    nn_matrix weights = nn_load_linear(&t.loader, "linear", WIDTH, WIDTH);
    nn_layer_norm norm = nn_load_norm(&t.loader, "norm", WIDTH, 1e-5F);
    nn_tensor in = trial_fill(&t, nn_scratch(t.s, ROWS, WIDTH)),
              out = nn_exact_scratch(t.s, ROWS, WIDTH);
    for (int first = 0; first < ROWS; first += ROWS - 1) {
        nn_linear(t.s, nn_rows(out, 0, ROWS - first), nn_rows(in, first, ROWS - first), &weights,
                  (nn_fused){.norm = &norm});
        trial_record(&t, nn_rows(out, ROWS - first - 1, 1));
    }
    trial_finish(&t);
    bool ok = true;
    for (int i = 0; i < WIDTH; i++)
        ok &= t.results[i] == t.results[WIDTH + i];
    free(t.results);
    return verdict("a row does not depend on the others", ok);
}

static bool check_small(int most_seeds)
{
    bool ok = check_overflow();
    ok &= check_transfers();
    ok &= check_company();
    for (const nn_case *c = nn_cases; c->name; c++) {
        double errors[PATHS] = {0};
        for (int seed = 0; seed < c->seeds && seed < most_seeds; seed++) {
            trial wanted = nn_case_run(c, &nn_reference, NN_F32, 1, seed);
            for (int p = 0; p < PATHS; p++) {
                trial found = start_on_gpu(p, seed);
                c->run(&found);
                judge(&errors[p], &found, &wanted);
            }
            free(wanted.results);
        }
        ok &= report(c->name, errors);
    }
    return ok;
}

static bool is_named(const workload *w, const char *name)
{
    return strstr(w->name, name) || strcmp(w->kind, name) == 0;
}

static bool check_large(const char *name)
{
    bool ok = true;
    for (const workload *w = workloads; w->name; w++) {
        if (!is_named(w, name))
            continue;
        int batch = strcmp(w->kind, "whisper") == 0 && w->sizes[5] == 0 ? 1 : 2;
        double errors[PATHS] = {0};
        trial wanted = trial_start(&nn_reference, NN_F32, 0, 0);
        workload_run(w, &wanted, batch, false);
        trial_finish(&wanted);
        for (int p = 0; p < PATHS; p++) {
            trial found = start_on_gpu(p, 0);
            workload_run(w, &found, batch, false);
            judge(&errors[p], &found, &wanted);
        }
        free(wanted.results);
        ok &= report(w->name, errors);
    }
    return ok;
}

static void time_all(int batch, const char *name)
{
    for (const workload *w = workloads; w->name; w++) {
        if (!is_named(w, name))
            continue;
        trial t = trial_start(hepta_cuda_module.backend, NN_INT8, 0, 0);
        double microseconds = workload_run(w, &t, batch, true);
        trial_finish(&t);
        free(t.results);
        printf("{\"name\": \"%s\", \"kind\": \"%s\", \"batch\": %d, \"us\": %.1f, \"sizes\": [",
               w->name, w->kind, batch, microseconds);
        for (size_t i = 0; i < sizeof w->sizes / sizeof *w->sizes; i++)
            printf("%s%d", i ? ", " : "", w->sizes[i]);
        puts("]}");
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *mode = argc > 1 ? argv[1] : "";
    char card[256];
    hepta_error err;
    if (!hepta_cuda_module.probe(card, sizeof card, &err)) {
        fprintf(stderr, "no GPU to check: %s\n", err.message);
        return NO_GPU;
    }
    if (strcmp(mode, "time") == 0 && argc > 2) {
        time_all(atoi(argv[2]), argc > 3 ? argv[3] : "");
        return EXIT_SUCCESS;
    }
    bool small = !*mode || strcmp(mode, "small") == 0, large = !*mode || strcmp(mode, "large") == 0;
    if (!small && !large) {
        fputs("usage: cuda_check [small [SEEDS] | large [NAME] | time BATCH [NAME]]\n", stderr);
        return 2;
    }
    printf("%s; each figure is the worst relative error\n", card);
    bool ok = !small || check_small(argc > 2 ? atoi(argv[2]) : INT_MAX);
    ok &= !large || check_large(argc > 2 ? argv[2] : "");
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
