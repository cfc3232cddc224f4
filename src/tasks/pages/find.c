#include "tasks/pages/find.h"

#include <math.h>

/* The network runs on tiles of at most TILE pixels a side, which bounds its memory. Each has a
 * margin as wide as the network can see. */
enum { TILE = 1216, MARGIN_ROWS = 80, MARGIN_COLUMNS = 160, BAND = 64 };

typedef struct {
    const picture *page;
    float step;
    float *pixels; /* [rows, columns] */
    int rows, columns;
} view;

static void shrink_band(void *context, int index, int worker)
{
    const view *v = context;
    int top = index * BAND;
    picture_grid grid = {0, (float)top * v->step, v->step, MIN(BAND, v->rows - top), v->columns};
    picture_resample(v->page, grid, v->pixels + (size_t)top * v->columns, (size_t)v->columns);
}

/* Fills the cells of the tile whose corner is (left, top). */
static void run_tile(const pages_model *m, nn_stream *s, const view *v, int top, int left,
                     float *cells)
{
    int y0 = MAX(top - MARGIN_ROWS, 0), height = MIN(top + TILE + MARGIN_ROWS, v->rows) - y0;
    int x0 = MAX(left - MARGIN_COLUMNS, 0);
    int width = MIN(left + TILE + MARGIN_COLUMNS, v->columns) - x0;
    g_autofree float *copy = width < v->columns ? g_new(float, (size_t)height *width) : NULL;
    const float *corner = v->pixels + (size_t)y0 * v->columns + x0;
    for (int y = 0; copy && y < height; y++)
        memcpy(copy + (size_t)y * width, corner + (size_t)y * v->columns, width * sizeof(float));

    int mark = nn_mark(s), across = width / FINDER_CELL_WIDTH;
    nn_tensor out = convnet_run(&m->finder, s, copy ? copy : corner, 1, height, width);
    g_autofree float *tile = g_new(float, (size_t)out.rows *FINDER_OUTPUTS);
    nn_download(s, tile, out);
    nn_release(s, mark);
    size_t kept = (size_t)MIN(TILE, v->columns - left) / FINDER_CELL_WIDTH;
    for (int y = top; y < MIN(top + TILE, v->rows); y += FINDER_CELL_HEIGHT) {
        size_t from =
            (size_t)(y - y0) / FINDER_CELL_HEIGHT * across + (left - x0) / FINDER_CELL_WIDTH;
        size_t to = ((size_t)(y / FINDER_CELL_HEIGHT) * v->columns + left) / FINDER_CELL_WIDTH;
        memcpy(cells + to * FINDER_OUTPUTS, tile + from * FINDER_OUTPUTS,
               kept * FINDER_OUTPUTS * sizeof(float));
    }
}

/* Where there is no text every turn is as likely as the next, so only what stands out is counted.
 */
static void count_turns(const float *cells, size_t count, double *turns)
{
    for (size_t i = 0; i < count; i++) {
        const float *scores = cells + i * FINDER_OUTPUTS + FINDER_TURNS;
        float odds[TURNS], total = 0;
        for (int turn = 0; turn < TURNS; turn++)
            total += odds[turn] = expf(fminf(scores[turn] - scores[0], 30));
        for (int turn = 0; turn < TURNS; turn++)
            turns[turn] += odds[turn] > 0.42f * total ? odds[turn] / total : 0;
    }
}

static int by_body(const void *a, const void *b)
{
    float x = ((const trace *)a)->body, y = ((const trace *)b)->body;
    return (x > y) - (x < y);
}

static int by_slope(const void *a, const void *b)
{
    float x = ((const trace *)a)->slope, y = ((const trace *)b)->slope;
    return (x > y) - (x < y);
}

/* Sorts the lines, and returns the one that holds the middle letter. */
static trace median(GArray *lines, GCompareFunc order)
{
    g_array_sort(lines, order);
    const trace *t = (const trace *)lines->data;
    float letters = 0;
    for (guint i = 0; i < lines->len; i++)
        letters += (t[i].right - t[i].left) / t[i].body / 2;
    for (guint i = 0; i < lines->len; i++)
        if ((letters -= (t[i].right - t[i].left) / t[i].body) <= 0)
            return t[i];
    return (trace){0};
}

bool find_lines(const pages_model *m, nn_stream *s, pool *threads, const picture *page, float step,
                finding *found, hepta_error *err)
{
    finding_clear(found);
    int rows = (int)ceilf((float)page->height / step / FINDER_CELL_HEIGHT);
    int columns = (int)ceilf((float)page->width / step / FINDER_CELL_WIDTH);
    view v = {page, step, NULL, rows * FINDER_CELL_HEIGHT, columns * FINDER_CELL_WIDTH};
    g_autofree float *pixels = v.pixels = g_try_new(float, (size_t)v.rows *v.columns);
    g_autofree float *cells = g_try_new0(float, (size_t)rows *columns *FINDER_OUTPUTS);
    if (!pixels || !cells)
        return fail(err, HEPTA_NO_MEMORY, "no memory to look for its lines; use a smaller picture");
    pool_run(threads, (v.rows + BAND - 1) / BAND, shrink_band, &v);
    pages_standardise(pixels, v.rows, v.columns, (size_t)v.columns);
    for (int top = 0; top < v.rows; top += TILE)
        for (int left = 0; left < v.columns; left += TILE)
            run_tile(m, s, &v, top, left, cells);
    if (!nn_check(s, err))
        return false;

    count_turns(cells, (size_t)rows * columns, found->turns);
    found->lines = trace_lines(cells, rows, columns, step);
    found->slope = median(found->lines, by_slope).slope;
    found->body = median(found->lines, by_body).body;
    return true;
}

void finding_clear(finding *found)
{
    g_clear_pointer(&found->lines, g_array_unref);
    *found = (finding){0};
}
