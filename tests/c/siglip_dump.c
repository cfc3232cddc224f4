/* siglip_dump MODEL PRECISION see|read|tokens: what SigLIP makes of each line of standard input, as
 * raw numbers on standard output. A line to see is "X Y WIDTH HEIGHT PATH". */
#include "check.h"
#include "kit/embedder.h"
#include "media/imaging.h"
#include "nets/unigram.h"

static hepta_error err;

static void see(const embedder *e, embedder_work *w, char *line, float *vector)
{
    int box[4];
    for (int i = 0; i < 4; i++)
        box[i] = (int)strtol(line, &line, 10);
    int side = embedder_config(e)->side;
    g_autofree float *pixels = g_new(float, 3 * side * side);
    g_autoptr(picture_file) file =
        picture_file_open(&(hepta_input){.path = line + 1, .name = line + 1}, 1e9, &err);
    g_auto(picture) p = {0};
    CHECK(
        file && picture_file_read(file, 0, 3, &p, &err) &&
            embedder_prepare(e, &p, (picture_box){box[0], box[1], box[2], box[3]}, pixels, &err) &&
            embedder_see(w, pixels, 1, vector, &err),
        "%s", err.message);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4, "usage: siglip_dump MODEL PRECISION see|read|tokens");
    const hepta_option declared[] = {{"precision", .usual = argv[2]},
                                     {"device", .usual = "cpu"},
                                     {"threads", .usual = "0"},
                                     {0}};
    options settings;
    options_init(&settings, declared, NULL, &err);
    pool *threads = pool_open(0, &err);
    embedder *e = embedder_open(argv[1], &settings, NULL, &err);
    embedder_work *w = e ? embedder_work_open(e, threads, &err) : NULL;
    CHECK(w, "%s", err.message);
    const siglip_config *c = embedder_config(e);
    g_autofree char *path = g_build_filename(embedder_folder(e), "tokenizer.json", NULL);
    unigram *tokenizer = unigram_read(path, c->vocabulary, &err);
    g_autofree float *vector = g_new(float, c->vision.width);

    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        if (g_str_equal(argv[3], "tokens")) {
            int tokens[SIGLIP_MAX_POSITIONS];
            unigram_encode(tokenizer, line, tokens, c->text_positions);
            fwrite(tokens, sizeof *tokens, c->text_positions, stdout);
            continue;
        }
        if (g_str_equal(argv[3], "see"))
            see(e, w, line, vector);
        else
            CHECK(embedder_read(w, (const char *[]){line}, 1, vector, &err), "%s", err.message);
        fwrite(vector, sizeof *vector, c->vision.width, stdout);
    }
    unigram_close(tokenizer);
    embedder_work_close(w);
    embedder_close(e);
    pool_close(threads);
    options_clear(&settings);
    return 0;
}
