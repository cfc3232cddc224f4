/* Each column of spots gives a point wherever it crosses a line. Points are chained from left to
 * right, so two lines that touch stay two. */
#include "tasks/pages/trace.h"

#include <math.h>

#include "tasks/pages/model.h"

enum {
    SPOT_HEIGHT = FINDER_CELL_HEIGHT / SPOTS_ACROSS,
    SPOT_WIDTH = FINDER_CELL_WIDTH / SPOTS_ACROSS,
};

/* Lower than even odds: a line that is no text costs only time, as the reader drops it. */
static const float LEAST_ODDS = -0.7f;

typedef struct {
    float x, y, body, weight;
    float certainty; /* of its surest spot */
    int before;      /* in its chain, or -1 */
    bool last;
} point;

typedef struct {
    GArray *points;
    int *latest; /* for each row of spots, the last point there, or -1 */
    int rows;
} tracer;

static point *point_at(const tracer *t, int index)
{
    return &g_array_index(t->points, point, index);
}

/* `sums` holds weighted sums, and is emptied. */
static void add_point(tracer *t, point *sums)
{
    point p = {sums->x,      sums->y / sums->weight, sums->body / sums->weight,
               sums->weight, sums->certainty,        -1,
               true};
    *sums = (point){.x = p.x};
    if (!(p.y >= 0 && p.y < (float)(t->rows * SPOT_HEIGHT)))
        return;
    float nearest = MAX(0.45f * p.body, 2.5f);
    int row = (int)p.y / SPOT_HEIGHT, reach = (int)nearest / SPOT_HEIGHT + 1;
    for (int r = MAX(row - reach, 0); r <= MIN(row + reach, t->rows - 1); r++) {
        const point *q = t->latest[r] < 0 ? NULL : point_at(t, t->latest[r]);
        if (q && q->last && q->x < p.x && p.x - q->x <= SPOT_WIDTH + MAX(p.body, SPOT_WIDTH) &&
            fabsf(q->y - p.y) < nearest) {
            nearest = fabsf(q->y - p.y);
            p.before = t->latest[r];
        }
    }
    if (p.before >= 0)
        point_at(t, p.before)->last = false;
    t->latest[row] = (int)t->points->len;
    g_array_append_val(t->points, p);
}

static void cross_column(tracer *t, const float *cells, int columns, int column)
{
    point sums = {.x = ((float)column + 0.5f) * SPOT_WIDTH};
    float lowest = 0;
    for (int row = 0; row < t->rows; row++) {
        size_t cell = (size_t)(row / SPOTS_ACROSS) * columns + column / SPOTS_ACROSS;
        const float *spot = cells + cell * FINDER_OUTPUTS + row % SPOTS_ACROSS * SPOTS_ACROSS +
                            column % SPOTS_ACROSS;
        if (!(spot[FINDER_ON_LINE] > LEAST_ODDS))
            continue;
        float weight = 1 / (1 + expf(-spot[FINDER_ON_LINE]));
        float body = FINDER_BODY * exp2f(fminf(fmaxf(spot[FINDER_SIZE], -2), 4));
        float y = ((float)row + 0.5f) * SPOT_HEIGHT + spot[FINDER_OFFSET] * body;
        if (sums.weight > 0 && y - lowest > 0.6f * body)
            add_point(t, &sums);
        sums.y += weight * y;
        sums.body += weight * body;
        sums.weight += weight;
        sums.certainty = fmaxf(sums.certainty, weight);
        lowest = sums.y / sums.weight;
    }
    if (sums.weight > 0)
        add_point(t, &sums);
}

static const point *before(const tracer *t, const point *p)
{
    return p->before < 0 ? NULL : point_at(t, p->before);
}

/* The line through the chain that ends at `end`. */
static trace fit(const tracer *t, const point *end)
{
    trace line = {.right = end->x + SPOT_WIDTH / 2.0f};
    double weight = 0, x = 0, y = 0, body = 0, certainty = 0;
    for (const point *p = end; p; p = before(t, p)) {
        weight += p->weight;
        x += p->weight * p->x;
        y += p->weight * p->y;
        body += p->weight * p->body;
        certainty += p->weight * p->certainty;
        line.left = p->x - SPOT_WIDTH / 2.0f;
    }
    x /= weight;
    y /= weight;
    line.body = (float)(body / weight);
    line.certainty = (float)(certainty / weight);
    /* A line of a letter or two shows no slope, so it is drawn towards none. */
    double spread = weight * line.body * line.body, rise = 0;
    for (const point *p = end; p; p = before(t, p)) {
        spread += p->weight * (p->x - x) * (p->x - x);
        rise += p->weight * (p->x - x) * (p->y - y);
    }
    line.slope = (float)(rise / spread);
    line.middle = (float)(y + line.slope * (line.left - x));

    float pace = (line.right - line.left) / (TRACE_KNOTS - 1), window = MAX(pace, 6 * line.body);
    for (int k = 0; k < TRACE_KNOTS; k++) {
        float sum = 0, total = 1e-3f;
        for (const point *p = end; p; p = before(t, p)) {
            float share = p->weight * MAX(0, window - fabsf(p->x - line.left - pace * (float)k));
            sum += share * (p->y - line.middle - line.slope * (p->x - line.left));
            total += share;
        }
        line.bend[k] = sum / total;
    }
    return line;
}

float trace_middle(const trace *t, float x)
{
    float place = CLAMP((x - t->left) / (t->right - t->left), 0, 1) * (TRACE_KNOTS - 1);
    int k = MIN((int)place, TRACE_KNOTS - 2);
    float bend = t->bend[k] + (t->bend[k + 1] - t->bend[k]) * (place - (float)k);
    return t->middle + t->slope * (x - t->left) + bend;
}

GArray *trace_lines(const float *cells, int rows, int columns, float step)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(point));
    g_autofree int *latest = g_new(int, (size_t)rows *SPOTS_ACROSS);
    tracer t = {points, latest, rows * SPOTS_ACROSS};
    memset(latest, -1, (size_t)t.rows * sizeof *latest);
    for (int column = 0; column < columns * SPOTS_ACROSS; column++)
        cross_column(&t, cells, columns, column);

    GArray *lines = g_array_new(FALSE, FALSE, sizeof(trace));
    for (int i = 0; i < (int)points->len; i++) {
        const point *end = point_at(&t, i);
        if (!end->last || (end->before < 0 && end->weight < 1.2f))
            continue;
        trace line = fit(&t, end);
        line.left *= step;
        line.right *= step;
        line.body *= step;
        line.middle *= step;
        for (int k = 0; k < TRACE_KNOTS; k++)
            line.bend[k] *= step;
        g_array_append_val(lines, line);
    }
    return lines;
}
