/* The small pure parts: worked values and seeded properties. */
#include <math.h>

#include "base/emit.h"
#include "base/json.h"
#include "base/random.h"
#include "base/text.h"
#include "check.h"
#include "metric/edit.h"
#include "nets/byte_tokens.h"
#include "tasks/speech/cut.h"
#include "tasks/speech/doubt.h"
#include "tasks/speech/seam.h"

static void count_part(void *counts, int index, int worker)
{
    ((int *)counts)[index]++;
}

static void pool_does_each_part_once(void)
{
    hepta_error err;
    pool *p = pool_open(4, &err);
    for (int round = 0; round < 20000; round++) {
        int counts[9] = {0}, parts = round % 10;
        pool_run(p, parts, count_part, counts);
        for (int i = 0; i < 9; i++)
            CHECK(counts[i] == (i < parts), "round %d, part %d", round, i);
        if (round % 5000 == 0)
            g_usleep(20000); /* so that the workers fall asleep */
    }
    pool_close(p);
}

static void json_round_trips(void)
{
    rng r = {1};
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (uint64_t i = rng_below(&r, 12); i > 0; i--)
            g_string_append_unichar(text, 1 + rng_below(&r, i % 2 ? 127 : 0xd000));
        double number = (rng_unit(&r) - 0.5) * pow(10, (double)rng_below(&r, 28) - 14);
        g_autoptr(GString) out = g_string_new("{");
        emit_string(out, "text", text->str);
        emit_number(out, "number", number);
        emit_number(out, "nan", NAN);
        emit_string(out, "bytes", "\xff");
        emit_close(out, '}');

        hepta_error err;
        g_autoptr(json_doc) doc = json_parse(out->str, out->len, &err);
        json root = json_root(doc);
        CHECK(doc && g_str_equal(json_string(json_get(root, "text"), NULL), text->str), "%s",
              out->str);
        CHECK(json_number(json_get(root, "number"), 0) == number &&
                  json_get(root, "nan").kind == JSON_NULL,
              "%s", out->str);
    }
}

static void names_sort_by_number(void)
{
    const char *names[] = {"007", "7", "10", "a", "a2b", "a2c", "a10", "a99999999999999999999999",
                           "b"};
    for (int i = 0; i < (int)G_N_ELEMENTS(names); i++)
        for (int j = 0; j < (int)G_N_ELEMENTS(names); j++) {
            int order = text_compare_naturally(names[i], names[j]);
            CHECK((order < 0) == (i < j) && (order > 0) == (i > j), "%s, %s", names[i], names[j]);
        }
}

static void alignments_are_valid_and_cheapest(void)
{
    enum { LONGEST = 24 };
    rng r = {2};
    for (int round = 0; round < 3000; round++) {
        uint32_t a[LONGEST], b[LONGEST], table[LONGEST][LONGEST] = {{0}};
        size_t rows = rng_below(&r, LONGEST), cols = rng_below(&r, LONGEST);
        for (int i = 0; i < LONGEST; i++) {
            a[i] = rng_below(&r, 4);
            b[i] = rng_below(&r, 4);
        }
        for (size_t i = 0; i <= rows; i++)
            for (size_t j = 0; j <= cols; j++)
                table[i][j] = i == 0 || j == 0 ? i + j
                                               : MIN(table[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                                                     MIN(table[i - 1][j], table[i][j - 1]) + 1);

        g_autoptr(GByteArray) steps = edit_align(a, rows, b, cols);
        size_t i = 0, j = 0, cost = 0;
        for (guint k = 0; k < steps->len; k++) {
            edit_step step = steps->data[k];
            CHECK(step > EDIT_SUBSTITUTE || (a[i] == b[j]) == (step == EDIT_SAME), "round %d",
                  round);
            i += step != EDIT_INSERT;
            j += step != EDIT_DELETE;
            cost += step != EDIT_SAME;
        }
        CHECK(i == rows && j == cols && cost == table[rows][cols], "round %d", round);
    }
}

static void seams_keep_each_word_once(void)
{
    static const struct {
        const char *before, *after;
        double overlap_s;
        const char *joined;
    } cases[] = {
        {"We hold the north gate until.", "The north gate until dawn.", 2,
         "We hold the north gate until dawn."},
        {"one two three four fi", "oo three four five six", 2, "one two three four five six"},
        {"send the read team to sector", "send the red team to sector 7", 3,
         "send the read team to sector 7"},
        {"Go now.", "Go now.", 0, "Go now. Go now."},
        {"That is all.", "Next item.", 2, "That is all. Next item."},
        {"the plan is to wait for them here", "and then the plan changes", 1,
         "the plan is to wait for them here and then the plan changes"},
        {"我们今天去北京", "去北京看朋友", 2, "我们今天去北京看朋友"},
        {"", "First.", 2, "First."},
        {"Last.", "", 2, "Last."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(cases[i].before);
        seam_join(text, cases[i].after, cases[i].overlap_s);
        CHECK(g_str_equal(text->str, cases[i].joined), "%s", text->str);
    }
}

static void cuts_cover_everything_and_advance(void)
{
    static float pcm[CUT_LOOKAHEAD];
    rng r = {3};
    for (int i = 0; i < CUT_LOOKAHEAD; i++)
        pcm[i] = (float)rng_unit(&r) - 0.5F;
    for (int round = 0; round < 300; round++) {
        int samples = round < 3 ? WHISPER_SAMPLES + round
                                : WHISPER_SAMPLES + (int)rng_below(&r, WHISPER_SAMPLES + 1);
        cut at = cut_window(pcm, samples);
        CHECK(at.next >= 8 * MEL_RATE && at.next <= at.end && at.end <= WHISPER_SAMPLES,
              "%d samples", samples);
        CHECK(samples > 55 * MEL_RATE || samples - at.next <= WHISPER_SAMPLES,
              "%d samples need a third window", samples);
        samples = CUT_HALVABLE + (int)rng_below(&r, WHISPER_SAMPLES - CUT_HALVABLE);
        at = cut_in_half(pcm, samples);
        CHECK(at.next > 0 && at.next <= at.end && at.end < samples, "%d samples", samples);
    }
    int pause = 27 * MEL_RATE;
    memset(pcm + pause, 0, sizeof *pcm * MEL_RATE / 2);
    cut at = cut_window(pcm, CUT_LOOKAHEAD);
    CHECK(at.next == at.end && at.end > pause && at.end < pause + MEL_RATE / 2, "cut at %d",
          at.end);
}

/* Each letter is a token. */
static verdict verdict_on(const char *letters, float log, float no_speech, bool overran)
{
    int tokens[64], count = (int)strlen(letters);
    float logs[64];
    for (int i = 0; i <= count; i++) {
        tokens[i] = (unsigned char)letters[i];
        logs[i] = log;
    }
    return doubt(&(hearing){tokens, logs, count, 10 * MEL_RATE, no_speech, overran});
}

static void loops_are_cut_to_one_saying(void)
{
    CHECK(verdict_on("xyabababababa", -0.1F, 0, true).keep == 4, "a phrase");
    CHECK(verdict_on("xyaaaaaaaa", -0.1F, 0, true).keep == 3, "a token");
    CHECK(verdict_on("xyabcde1abcde2abcde3abcd", -0.1F, 0, true).keep == 8, "a phrase that varies");
    CHECK(verdict_on("abcdefghijkl", -0.1F, 0, true).keep == 12, "an overrun that is no loop");
    verdict guessed = verdict_on("abcdeabcdeabcde", -2, 0, false),
            said = verdict_on("abcdeabcdeabcde", -0.1F, 0, false);
    CHECK(guessed.lost && guessed.keep == 5, "a loop of guesses that ended");
    CHECK(!said.lost && said.keep == 15, "what was clearly said three times");
    CHECK(verdict_on("abc", -2, 0.6F, false).keep == 0 &&
              verdict_on("abc", -0.3F, 0.6F, false).keep == 3,
          "noise");
}

static void letters_may_span_tokens(void)
{
    /* The bytes C3 A9 of an e with an acute accent are spelled "Ã" and "©"; a space, "Ġ". */
    byte_tokens tokens = {4, (char *[]){"Ġcaf", "Ã", "©", NULL}};
    g_autofree char *whole = byte_tokens_decode(&tokens, (int[]){0, 1, 2}, 3);
    g_autofree char *broken = byte_tokens_decode(&tokens, (int[]){2, 0, 3, 1}, 4);
    CHECK(g_str_equal(whole, " café") && g_str_equal(broken, " caf"), "'%s', '%s'", whole, broken);
}

int main(void)
{
    pool_does_each_part_once();
    json_round_trips();
    names_sort_by_number();
    alignments_are_valid_and_cheapest();
    seams_keep_each_word_once();
    cuts_cover_everything_and_advance();
    loops_are_cut_to_one_saying();
    letters_may_span_tokens();
    return 0;
}
