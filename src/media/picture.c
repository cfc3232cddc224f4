#include "media/picture.h"

#include <math.h>

bool picture_make(picture *p, int width, int height, int channels, hepta_error *err)
{
    *p = (picture){g_try_malloc_n((size_t)width * (size_t)height, (size_t)channels), width, height,
                   channels};
    return p->pixels || fail(err, HEPTA_NO_MEMORY,
                             "no memory for %d x %d pixels; use a smaller picture", width, height);
}

void picture_clear(picture *p)
{
    g_free(p->pixels);
    *p = (picture){0};
}

static int tent_taps(float step)
{
    return (int)ceilf(2 * MAX(step, 1));
}

/* Fills weights [tent_taps], which add up to `total`, and returns the first one's pixel. */
static int tent(float centre, float step, float total, float *weights)
{
    float radius = MAX(step, 1), sum = 0;
    int first = (int)floorf(centre - radius + 0.5f), taps = tent_taps(step);
    for (int i = 0; i < taps; i++)
        sum += weights[i] = MAX(0, radius - fabsf((float)(first + i) + 0.5f - centre));
    for (int i = 0; i < taps; i++)
        weights[i] *= total / sum;
    return first;
}

/* sums [count] gains `weight` of a row's pixels from `left` on. */
static void add_row(const picture *p, int y, int left, int count, float weight,
                    float *restrict sums)
{
    const uint8_t *restrict row = picture_row(p, CLAMP(y, 0, p->height - 1));
    int from = CLAMP(-left, 0, count), to = CLAMP(p->width - left, from, count);
    for (int i = 0; i < from; i++)
        sums[i] += weight * (float)row[0];
    for (int i = from; i < to; i++)
        sums[i] += weight * (float)row[left + i];
    for (int i = to; i < count; i++)
        sums[i] += weight * (float)row[p->width - 1];
}

void picture_resample(const picture *p, picture_grid grid, float *out, size_t stride)
{
    /* Rows are done four at a time, so that the pass along them is one of vectors too. */
    enum { TOGETHER = 4 };
    typedef float lanes __attribute__((vector_size(TOGETHER * sizeof(float))));
    int taps = tent_taps(grid.step);
    g_autofree int *firsts = g_new0(int, grid.columns);
    g_autofree float *across = g_new(float, (size_t)(grid.columns + 1) * taps);
    float *down = across + (size_t)grid.columns * taps;
    for (int x = 0; x < grid.columns; x++)
        firsts[x] =
            tent(grid.x + ((float)x + 0.5f) * grid.step, grid.step, 1, across + (size_t)x * taps);
    int left = firsts[0], count = firsts[grid.columns - 1] + taps - left;
    g_autofree float *sums = g_new(float, (size_t)count *TOGETHER);
    g_autofree lanes *columns = g_new(lanes, count);

    for (int top = 0; top < grid.rows; top += TOGETHER) {
        int rows = MIN(TOGETHER, grid.rows - top);
        memset(sums, 0, (size_t)count * sizeof(lanes));
        for (int y = 0; y < rows; y++) {
            float centre = grid.y + ((float)(top + y) + 0.5f) * grid.step;
            int first = tent(centre, grid.step, 1.0f / 255, down);
            for (int i = 0; i < taps; i++)
                if (down[i] > 0)
                    add_row(p, first + i, left, count, down[i], sums + (size_t)y * count);
        }
        for (int x = 0; x < count; x++)
            columns[x] =
                (lanes){sums[x], sums[count + x], sums[2 * count + x], sums[3 * count + x]};
        for (int x = 0; x < grid.columns; x++) {
            lanes sum = {0};
            for (int i = 0; i < taps; i++)
                sum += across[(size_t)x * taps + i] * columns[firsts[x] - left + i];
            for (int y = 0; y < rows; y++)
                out[(size_t)(top + y) * stride + x] = sum[y];
        }
    }
}
