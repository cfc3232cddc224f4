#include "tasks/pages/read.h"

#include <math.h>

enum {
    WIDTH_STEP = 32, /* lines are padded to a multiple of this, so that few kernels are made */
    MARGIN = 10,     /* columns beyond each end of what the finder saw */
};

/* A line, straightened and at the reader's size. */
typedef struct {
    const trace *line;
    float left, step; /* on the page */
    int used, width;
    float *pixels; /* [READER_HEIGHT, width] */
} strip;

/* Follows the line in pieces, each short enough to count as level. */
static void cut_strip(const picture *page, const strip *s)
{
    int piece = fabsf(s->line->slope) > 0.012f ? 16 : 64;
    for (int x = 0; x < s->used; x += piece) {
        int columns = MIN(piece, s->used - x);
        float left = s->left + (float)x * s->step;
        float middle = trace_middle(s->line, left + (float)columns * s->step / 2);
        picture_grid grid = {left, middle - READER_HEIGHT * s->step / 2, s->step, READER_HEIGHT,
                             columns};
        picture_resample(page, grid, s->pixels + x, (size_t)s->width);
    }
    pages_standardise(s->pixels, READER_HEIGHT, s->used, (size_t)s->width);
}

/* The contrast within a column, over the height of small letters. */
static float ink_at(const strip *s, int x)
{
    float low = 1, high = -1;
    for (int y = 4; y < READER_HEIGHT - 5; y++) {
        low = MIN(low, s->pixels[y * s->width + x]);
        high = MAX(high, s->pixels[y * s->width + x]);
    }
    return high - low;
}

/* From the column where a word's first or last letter was read, goes outwards to where the ink
 * ends, but not past `limit`. */
static int word_edge(const strip *s, int from, int way, int limit)
{
    float strongest = 0;
    for (int x = MAX(from - 6, 0); x < MIN(from + 6, s->used); x++)
        strongest = fmaxf(strongest, ink_at(s, x));
    int edge = from - way * READER_FRAME_WIDTH, blank = 0;
    for (int x = edge; (limit - x) * way > 0 && (x - from) * way < READER_BODY; x += way) {
        if (x >= 0 && x < s->used && ink_at(s, x) > 0.45f * strongest) {
            edge = x;
            blank = 0;
        } else if ((x - from) * way > 0 && ++blank == 3) {
            break;
        }
    }
    return edge + (way > 0);
}

typedef struct {
    GString *text;
    int first, last;       /* the columns where its letters were read */
    float log_probability; /* of its least sure letter */
} draft_word;

/* The word lies between columns `from` and `to`. Its height follows from its letters, as specks and
 * show-through would mislead a search for ink. */
static sheet_word finish_word(const strip *s, const draft_word *w, int from, int to)
{
    /* Old type has no double quotation marks, only pairs of single ones. */
    g_string_replace(w->text, "‘‘", "“", 0);
    g_string_replace(w->text, "’’", "”", 0);
    const char *text = w->text->str;
    bool tall = text[strspn(text, "acegmnopqrsuvwxyz.,:;-+=")] != '\0';
    bool deep = strpbrk(text, "gjpqyQ,;()[]{}|@_") != NULL;
    int start = word_edge(s, w->first, -1, from);
    int end = MAX(word_edge(s, w->last, 1, to), start + 1);
    float left = s->left + s->step * (float)start, right = s->left + s->step * (float)end;
    float body = s->line->body, baseline = trace_middle(s->line, (left + right) / 2) + body / 2;
    return (sheet_word){g_strdup(text),
                        {left, baseline - body * (tall ? 1.2f : 0.87f), right,
                         baseline + body * (deep ? 0.35f : 0.02f)},
                        expf(w->log_probability)};
}

/* Greedy decoding: a run of frames with one class is one letter. */
static void spell(const pages_model *m, const strip *s, const nn_choice *frames, int count,
                  GArray *words)
{
    g_autoptr(GString) text = g_string_new(NULL);
    draft_word word = {text};
    int from = -1;
    for (int i = 0, end; i < count; i = end) {
        float best = frames[i].log_probability;
        for (end = i + 1; end < count && frames[end].index == frames[i].index; end++)
            best = fmaxf(best, frames[end].log_probability);
        int column = (i + end) * READER_FRAME_WIDTH / 2;
        gunichar letter = frames[i].index > 0 ? m->alphabet[frames[i].index - 1] : 0;
        if (letter && letter != ' ') {
            if (text->len == 0)
                word = (draft_word){text, column};
            g_string_append_unichar(text, letter);
            word.last = column;
            word.log_probability = fminf(word.log_probability, best);
        }
        if (text->len && (letter == ' ' || end == count)) {
            int to = letter == ' ' ? column + READER_FRAME_WIDTH : s->used;
            sheet_word done = finish_word(s, &word, from, to);
            g_array_append_val(words, done);
            g_string_truncate(text, 0);
            from = (int)lroundf((done.box.right - s->left) / s->step);
        }
    }
}

/* A smudge or part of a picture can look like a letter or two, but seldom to both networks, and
 * hardly ever like a whole line. */
static bool is_text(const trace *line, const GArray *words)
{
    float confidence = 0;
    int letters = 0;
    for (guint i = 0; i < words->len; i++) {
        const sheet_word *word = &g_array_index(words, sheet_word, i);
        confidence += word->confidence / (float)words->len;
        for (const char *c = word->text; *c; c = g_utf8_next_char(c))
            letters += g_unichar_isalnum(g_utf8_get_char(c));
    }
    float needed = letters > 5 ? 0.4f : letters > 2 ? 0.52f : letters > 0 ? 0.6f : 0.75f;
    return confidence * line->certainty > needed && line->body >= 3.5f;
}

static void word_clear(void *word)
{
    g_free((char *)((sheet_word *)word)->text);
}

GArray *read_line(const pages_model *m, nn_stream *stream, const picture *page, const trace *line)
{
    strip s = {.line = line, .step = line->body / READER_BODY};
    s.left = line->left - MARGIN * s.step;
    s.used = (int)((line->right - line->left) / s.step) + 2 * MARGIN;
    s.width = (s.used / WIDTH_STEP + 1) * WIDTH_STEP;
    g_autofree float *pixels = s.pixels = g_new0(float, (size_t)READER_HEIGHT *s.width);
    cut_strip(page, &s);

    int count = s.width / READER_FRAME_WIDTH, mark = nn_mark(stream);
    g_autofree nn_choice *frames = g_new0(nn_choice, count);
    g_autofree int *zeros = g_new0(int, count);
    nn_tensor scores = convnet_run(&m->reader, stream, pixels, 1, READER_HEIGHT, s.width);
    nn_choose(stream, frames, nn_reshape(scores, count, m->classes), m->no_bias, zeros);
    nn_release(stream, mark);

    GArray *words = g_array_new(FALSE, FALSE, sizeof(sheet_word));
    g_array_set_clear_func(words, word_clear);
    spell(m, &s, frames, count, words);
    return is_text(line, words) ? words : g_array_set_size(words, 0);
}
