/* nn_convolve, as a product of each output's window with the filters.
 *
 * Pictures are cut into tiles that fit the cache, by their size alone, so that neither the batch
 * nor the threads change a result. A tile's pixels are rounded once, with one scale. Their windows
 * are then laid end to end and multiplied a few hundred at a time, so pictures of every size share
 * the same few plans. */
#include "nn/cpu/cpu.h"

#include <math.h>
#include <string.h>

enum {
    TILE_INPUTS = 48 << 10,  /* floats */
    WINDOW_BYTES = 96 << 10, /* in one product, with its sums */
    ROW_STEP = GEMM_USUAL_ROWS,
    MOST_WINDOWS = 16 * ROW_STEP,
};

typedef struct {
    nn_tensor out, in;
    const nn_conv *conv;
    nn_fused fused;
    gemm_shape shape;
    nn_extent size, slid, tile; /* of an input, an output and a tile of it */
    int tiles_across, tiles_a_picture, tiles, tiles_a_job;
    int panels, panels_a_job, jobs_a_tile;
    int windows; /* in a full product */
} convolution;

/* How a tile's pixels were rounded: byte = value / step + zero. */
typedef struct {
    float step;
    int zero;
} rounding;

/* Windows that wait for their product, as spans of neighbouring outputs. */
typedef struct {
    char *windows;
    int count, spans, first_panel, end_panel;
    struct {
        int first, count;
        rounding rounded;
    } span[MOST_WINDOWS];
} waiting;

static int clamp(int value, int least, int most)
{
    return value < least ? least : cpu_min(value, most);
}

static float_rows rows_of(nn_tensor t, int row, int column, int count)
{
    return (float_rows){(float *)t.memory + t.offset + (size_t)row * t.stride + column, count,
                        t.stride};
}

static void multiply(const convolution *c, waiting *q, cpu_worker *w)
{
    static const int32_t no_offsets[PANEL_MOST];
    const int room = c->shape.n, rows = (int)nn_round_up(q->count, ROW_STEP);
    const nn_tensor add = c->fused.add;
    float *sums = cpu_reserve(w, BUFFER_C, sizeof *sums * c->windows * room);
    for (int panel = q->first_panel; rows && sums && panel < q->end_panel; panel++) {
        panel_finish finish;
        const void *packed = cpu_panel(w, &c->conv->weights, c->shape, panel, c->fused, &finish);
        if (!packed)
            break;
        gemm_run(w, c->shape, rows, sums, q->windows, packed);
        const int32_t *offsets = finish.column_offsets;
        int column = panel * room, width = cpu_min(room, c->out.cols - column);
        for (int i = 0, done = 0; i < q->spans; done += q->span[i++].count) {
            finish.column_offsets = q->span[i].rounded.zero ? offsets : no_offsets;
            w->device->kernels->finish_rows(
                rows_of(c->out, q->span[i].first, column, width), sums + (size_t)done * room, room,
                q->span[i].rounded.step, &finish,
                add.memory ? rows_of(add, q->span[i].first, column, width) : (float_rows){0},
                q->span[i].count);
        }
    }
    q->count = q->spans = 0;
}

/* Copies a part of a picture, with the padding that it reaches into, to pixels [part, channels].
 * What has nothing below zero, as after a ReLU, gets twice as fine a step. */
static rounding stage(const convolution *c, char *pixels, int picture, int top, int left,
                      nn_extent part, const cpu_kernels *kernels)
{
    const bool narrow = c->shape.type == GEMM_INT8, whole = c->in.stride == c->in.cols;
    const size_t pixel = c->in.cols * gemm_element_bytes(c->shape.type);
    int y0 = clamp(top, 0, c->size.height), y1 = clamp(top + part.height, 0, c->size.height);
    int x0 = clamp(left, 0, c->size.width), x1 = clamp(left + part.width, 0, c->size.width);
    int first = picture * c->size.height * c->size.width + x0, across = x1 - x0;
    int runs = whole ? 1 : across, run = c->in.cols * (whole ? across : 1);

    float range[2] = {0};
    for (int y = y0; narrow && y < y1; y++)
        kernels->bound(range, rows_of(c->in, first + y * c->size.width, 0, run), runs);
    float top_value = fmaxf(fmaxf(-range[0], range[1]), 1e-30F);
    rounding rounded = !narrow        ? (rounding){1, 0}
                       : range[0] < 0 ? (rounding){top_value / INT8_MAX, INPUT_ZERO}
                                      : (rounding){top_value / UINT8_MAX, 0};

    if (y1 - y0 < part.height || across < part.width)
        memset(pixels, rounded.zero, pixel * part.height * part.width);
    for (int y = y0; across && y < y1; y++) {
        char *to = pixels + pixel * ((y - top) * part.width + x0 - left);
        float_rows from = rows_of(c->in, first + y * c->size.width, 0, run);
        if (narrow)
            kernels->round_rows((uint8_t *)to, from, runs, 1 / rounded.step, rounded.zero);
        for (size_t r = 0; !narrow && r < (size_t)runs; r++)
            memcpy(to + r * pixel, from.first + r * from.stride, sizeof(float) * run);
    }
    return rounded;
}

static void do_tile(const convolution *c, int index, waiting *q, cpu_worker *w)
{
    const nn_sliding by = c->conv->sliding;
    const int element = (int)gemm_element_bytes(c->shape.type), pixel = c->in.cols * element;
    int picture = index / c->tiles_a_picture;
    int top = index % c->tiles_a_picture / c->tiles_across * c->tile.height;
    int left = index % c->tiles_across * c->tile.width;
    int height = cpu_min(c->tile.height, c->slid.height - top);
    int width = cpu_min(c->tile.width, c->slid.width - left);
    nn_extent part = {(height - 1) * by.stride.height + by.kernel.height,
                      (width - 1) * by.stride.width + by.kernel.width};
    char *pixels =
        cpu_reserve(w, BUFFER_PIXELS, (size_t)pixel * part.height * part.width + GATHER_SLACK);
    if (!pixels)
        return;
    rounding rounded = stage(c, pixels, picture, top * by.stride.height - by.padding.height,
                             left * by.stride.width - by.padding.width, part, w->device->kernels);

    const window_walk walk = {by.kernel.width * pixel, by.kernel.height, part.width * pixel,
                              by.stride.width * pixel};
    for (int y = 0; y < height; y++)
        for (int x = 0, count; x < width; x += count) {
            count = cpu_min(width - x, c->windows - q->count);
            w->device->kernels->gather(q->windows + (size_t)q->count * c->shape.k * element,
                                       pixels + (size_t)y * by.stride.height * walk.down +
                                           (size_t)x * walk.across,
                                       walk, count);
            q->span[q->spans].first =
                (picture * c->slid.height + top + y) * c->slid.width + left + x;
            q->span[q->spans].count = count;
            q->span[q->spans++].rounded = rounded;
            if ((q->count += count) == c->windows)
                multiply(c, q, w);
        }
}

static void do_job(const void *context, int index, cpu_worker *w)
{
    const convolution *c = context;
    waiting q;
    q.count = q.spans = 0;
    q.first_panel = index % c->jobs_a_tile * c->panels_a_job;
    q.end_panel = cpu_min(c->panels, q.first_panel + c->panels_a_job);
    q.windows = cpu_reserve(
        w, BUFFER_A, gemm_element_bytes(c->shape.type) * c->windows * c->shape.k + GATHER_SLACK);
    int first = index / c->jobs_a_tile * c->tiles_a_job;
    for (int i = first; q.windows && i < cpu_min(c->tiles, first + c->tiles_a_job); i++)
        do_tile(c, i, &q, w);
    multiply(c, &q, w);
}

/* The size of the fewest equal parts that are no larger than `most`. */
static int evenly(int count, int most)
{
    return cpu_parts(count, cpu_parts(count, most));
}

void cpu_convolve(nn_stream *s, nn_tensor out, nn_tensor in, nn_extent size, const nn_conv *conv,
                  nn_fused fused)
{
    convolution c = {out, in, conv, fused, cpu_panel_shape(s, &conv->weights), size};
    c.slid = nn_slid(conv->sliding, size.height, size.width);
    size_t window = c.shape.k * gemm_element_bytes(c.shape.type) + c.shape.n * sizeof(float);
    c.windows =
        clamp((int)(WINDOW_BYTES / window / ROW_STEP), 2, MOST_WINDOWS / ROW_STEP) * ROW_STEP;

    /* Tiles are wide, since memory is read along rows. */
    nn_extent stride = conv->sliding.stride;
    int area = clamp(TILE_INPUTS / (in.cols * stride.height * stride.width), 192, 4096);
    c.tile.width = evenly(c.slid.width, area / cpu_min(c.slid.height, 12));
    c.tile.height = evenly(c.slid.height, area / c.tile.width);
    c.tiles_across = cpu_parts(c.slid.width, c.tile.width);
    c.tiles_a_picture = c.tiles_across * cpu_parts(c.slid.height, c.tile.height);
    c.tiles = in.rows / (size.height * size.width) * c.tiles_a_picture;

    /* Tiles go together so that products are full. Too few for the threads are cut by panel. */
    int threads = pool_threads(s->threads);
    c.tiles_a_job = cpu_min(cpu_parts(16 * c.windows, c.tile.height * c.tile.width),
                            cpu_parts(c.tiles, 4 * threads));
    int groups = cpu_parts(c.tiles, c.tiles_a_job);
    c.panels = cpu_parts(out.cols, c.shape.n);
    c.panels_a_job = cpu_parts(c.panels, cpu_parts(threads, groups));
    c.jobs_a_tile = cpu_parts(c.panels, c.panels_a_job);
    cpu_run(s, groups * c.jobs_a_tile, do_job, &c);
}
