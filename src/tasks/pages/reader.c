#include "tasks/pages/reader.h"

#include <math.h>

#include "media/imaging.h"
#include "tasks/pages/find.h"
#include "tasks/pages/order.h"
#include "tasks/pages/read.h"

/* The finder first sees a page at about FIRST_PIXELS, and never at more than MOST_PIXELS. It looks
 * again if the text then has a body outside the range that it knows best. */
static const float FIRST_PIXELS = 1e6f, MOST_PIXELS = 32e6f, LEAST_BODY = 5.5f, MOST_BODY = 20;
/* Lines up to this steep are followed where they lie. */
static const float MOST_SLOPE = 0.045f;
/* The confidence of a word that is seldom wrong. */
static const float SURE = 0.85f;

/* A line is too small a job to share, so each thread reads whole lines on a stream of its own. */
typedef struct {
    pool *alone;
    nn_stream *stream;
} lane;

struct reader {
    const pages_model *model;
    pool *threads;
    nn_stream *stream; /* for the finder, on all the threads */
    lane *lanes;
};

reader *reader_open(const pages_model *model, hepta_error *err)
{
    reader *r = g_new0(reader, 1);
    r->model = model;
    bool ok =
        (r->threads = pool_open((int)options_number(model->settings, NULL, "threads"), err)) &&
        (r->stream = nn_stream_open(model->device, r->threads, err));
    r->lanes = ok ? g_new0(lane, pool_threads(r->threads)) : NULL;
    for (int i = 0; ok && i < pool_threads(r->threads); i++)
        ok = (r->lanes[i].alone = pool_open(1, err)) &&
             (r->lanes[i].stream = nn_stream_open(model->device, r->lanes[i].alone, err));
    if (!ok)
        g_clear_pointer(&r, reader_close);
    return r;
}

void reader_close(reader *r)
{
    for (int i = 0; r->lanes && i < pool_threads(r->threads); i++) {
        nn_stream_close(r->lanes[i].stream);
        pool_close(r->lanes[i].alone);
    }
    nn_stream_close(r->stream);
    pool_close(r->threads);
    g_free(r->lanes);
    g_free(r);
}

const pages_model *reader_model(const reader *r)
{
    return r->model;
}

/* A page, turned by some angle, and its lines. */
typedef struct {
    const picture *original, *page;
    picture turned;
    double degrees;
    float step;
    finding found;
} attempt;

static void attempt_clear(attempt *a)
{
    picture_clear(&a->turned);
    finding_clear(&a->found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(attempt, attempt_clear)

static bool look(reader *r, attempt *a, double degrees, float step, hepta_error *err)
{
    if (degrees != a->degrees) {
        picture_clear(&a->turned);
        if (degrees != 0 && !picture_turn(a->original, degrees, &a->turned, err))
            return false;
        a->degrees = degrees;
    }
    a->page = degrees != 0 ? &a->turned : a->original;
    float pixels = (float)a->page->width * (float)a->page->height;
    a->step = MAX(MAX(step, 0.5f), sqrtf(pixels / MOST_PIXELS));
    return find_lines(r->model, r->stream, r->threads, a->page, a->step, &a->found, err);
}

/* Whether the page lies on one side is clear, but not on which: that shows once it is turned. */
static bool is_sideways(const finding *f)
{
    return f->turns[1] + f->turns[3] > f->turns[0] + f->turns[2];
}

static bool set_upright(reader *r, attempt *a, hepta_error *err)
{
    if (is_sideways(&a->found) && !look(r, a, 90, a->step, err))
        return false;
    return a->found.turns[2] <= a->found.turns[0] || look(r, a, a->degrees + 180, a->step, err);
}

/* Looks again until the text has a good size, and then no slope. */
static bool settle(reader *r, attempt *a, hepta_error *err)
{
    for (int i = 0; i < 2; i++) {
        float body = a->found.body / a->step;
        if (body > 0 && (body < LEAST_BODY || body > MOST_BODY) &&
            !look(r, a, a->degrees, a->found.body / (body < LEAST_BODY ? 7 : 12), err))
            return false;
    }
    /* Turning a ribbon of a picture would take memory out of all proportion. */
    const picture *p = a->original;
    bool affordable = MAX(p->width, p->height) < 20000;
    for (int i = 0; i < 2 && affordable && fabsf(a->found.slope) > MOST_SLOPE; i++)
        if (!look(r, a, a->degrees - atanf(a->found.slope) * 180 / G_PI, a->step, err))
            return false;
    return true;
}

typedef struct {
    const reader *reader;
    const attempt *attempt;
    GArray **words;
} line_job;

static float first_confidence(const GArray *words)
{
    return words->len ? g_array_index(words, sheet_word, 0).confidence : 0;
}

static void read_one(void *context, int index, int worker)
{
    const line_job *j = context;
    const attempt *a = j->attempt;
    const pages_model *m = j->reader->model;
    nn_stream *stream = j->reader->lanes[worker].stream;
    trace line = g_array_index(a->found.lines, trace, index);
    g_autoptr(GArray) words = read_line(m, stream, a->page, &line);
    /* A lone figure, as in a table, gives little clue to its size. It may have the page's. */
    bool lone =
        line.right - line.left < 3 * line.body && fabsf(logf(line.body / a->found.body)) < 0.5f;
    line.body = a->found.body;
    g_autoptr(GArray) again =
        lone && first_confidence(words) < SURE ? read_line(m, stream, a->page, &line) : NULL;
    bool better = again && first_confidence(again) > first_confidence(words);
    j->words[index] = better ? g_steal_pointer(&again) : g_steal_pointer(&words);
}

static bool transcribe(reader *r, const attempt *a, sheet *out, hepta_error *err)
{
    *out = sheet_new(a->original->width, a->original->height);
    out->degrees = a->degrees;
    out->centre_x = a->page->width / 2.0;
    out->centre_y = a->page->height / 2.0;
    const trace *lines = (const trace *)a->found.lines->data;
    int count = (int)a->found.lines->len;
    g_autofree GArray **words = g_new(GArray *, count);
    pool_run(r->threads, count, read_one, &(line_job){r, a, words});
    for (int i = 0; i < count; i++) {
        const trace *t = &lines[i];
        sheet_line line = {
            .left = t->left, .middle = t->middle, .slope = t->slope, .body = t->body};
        if (words[i]->len)
            sheet_add(out, line, (const sheet_word *)words[i]->data, words[i]->len);
        g_array_unref(words[i]);
    }
    sheet_order(out, a->found.slope);
    bool ok = true;
    for (int i = 0; i < pool_threads(r->threads); i++)
        ok = nn_check(r->lanes[i].stream, err) && ok;
    return ok;
}

/* The bytes of the words that were read with more than that confidence. */
static size_t count_letters(const sheet *s, float confidence)
{
    size_t letters = 0;
    for (guint i = 0; i < s->words->len; i++) {
        const sheet_word *word = &g_array_index(s->words, sheet_word, i);
        letters += word->confidence > confidence ? strlen(word->text) : 0;
    }
    return letters;
}

/* Reads the page at a turn and a size, and keeps the result if it is the best so far. */
static bool try_again(reader *r, attempt *a, int turn, float step, sheet *best, hepta_error *err)
{
    g_auto(sheet) other = {0};
    if (!look(r, a, 90.0 * turn, step, err) || !settle(r, a, err) || !transcribe(r, a, &other, err))
        return false;
    if (count_letters(&other, SURE) > count_letters(best, SURE) * 5 / 4 + 2) {
        sheet_clear(best);
        *best = other;
        other = (sheet){0};
    }
    return true;
}

bool reader_read(reader *r, const picture *page, sheet *out, hepta_error *err)
{
    enum { PLAIN_EVIDENCE = 1000 }; /* in cells: about three lines */
    *out = (sheet){0};
    g_auto(attempt) a = {.original = page};
    float step = MAX(1, sqrtf((float)page->width * (float)page->height / FIRST_PIXELS));
    if (!look(r, &a, 0, step, err) || !set_upright(r, &a, err))
        return false;
    int turned = (int)a.degrees / 90;
    if (!settle(r, &a, err) || !transcribe(r, &a, out, err))
        return false;
    /* A few words may not show which way up they are until they are read. */
    bool unsure =
        2 * count_letters(out, SURE) < count_letters(out, 0) || (turned && !out->lines->len);
    bool doubt = unsure && a.found.turns[0] < PLAIN_EVIDENCE;
    for (int turn = 0; doubt && turn < TURNS; turn++)
        if (turn != turned && !try_again(r, &a, turn, step, out, err))
            return false;
    /* Text may have been too small or too large to be seen at all. */
    if (out->lines->len == 0 && step > 2 && !try_again(r, &a, 0, step / 2.5f, out, err))
        return false;
    return out->lines->len > 0 || try_again(r, &a, 0, step * 4, out, err);
}
