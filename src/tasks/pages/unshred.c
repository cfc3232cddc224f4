/* How ink carries on from one column of pixels to the next depends on the type and on the damage,
 * so it is learnt from the page at hand: inside the strips are thousands of seams that are known
 * to be true. That gives each pair of edges its odds of being neighbours. The best ring of strips
 * is then cut where the paper is blank from top to bottom: at the page's margins. */
#include "tasks/pages/unshred.h"

#include <math.h>

/* What lies on one side of a seam, at one height, is one of these codes. It tells the darkness of
 * the nearest column, of the next one, and of the few behind them. */
enum { NEAR_LEVELS = 8, NEXT_LEVELS = 4, FAR_LEVELS = 3, FAR = 6, SEAMS = 120 };
enum { CODES = NEAR_LEVELS * NEXT_LEVELS * FAR_LEVELS };

typedef struct {
    const picture *strips;
    int count, rows;
    uint8_t darkness[256];    /* of each shade: 0 is the page's paper and 255 its ink */
    uint8_t *lefts, *rights;  /* [count, rows]: the codes of the edges */
    float odds[CODES][CODES]; /* log of how much likelier two codes are across a true seam */
    double *fit; /* [count, count]: of the row's strip being just left of the column's */
} puzzle;

static void learn_shades(puzzle *p)
{
    size_t counts[256] = {0}, total = 0;
    for (int i = 0; i < p->count; i++)
        for (int y = 0; y < p->rows; y += 7)
            for (int x = 0; x < p->strips[i].width; x++, total++)
                counts[picture_row(&p->strips[i], y)[x]]++;
    int darkest = 0, paper = 0, lightest = 0;
    for (size_t shade = 0, below = 0; shade < 256; below += counts[shade++]) {
        darkest = below <= total / 1000 ? (int)shade : darkest;
        paper = below <= total / 2 ? (int)shade : paper;
        lightest = below < total - total / 1000 ? (int)shade : lightest;
    }
    int range = paper - darkest >= lightest - paper ? MIN(darkest - paper, -32) : lightest - paper;
    for (int shade = 0; shade < 256; shade++)
        p->darkness[shade] = (uint8_t)CLAMP((shade - paper) * 255 / range, 0, 255);
}

/* Fills codes [rows] for the side of a seam that starts at column x and goes `way`. */
static void encode(const puzzle *p, const picture *strip, int x, int way, uint8_t *codes)
{
    int columns[2 + FAR];
    for (int i = 0; i < 2 + FAR; i++)
        columns[i] = CLAMP(x + i * way, 0, strip->width - 1);
    for (int y = 0; y < p->rows; y++) {
        const uint8_t *row = picture_row(strip, y);
        int near = p->darkness[row[columns[0]]], next = p->darkness[row[columns[1]]], far = 0;
        for (int i = 2; i < 2 + FAR; i++)
            far += p->darkness[row[columns[i]]];
        /* Pale shades are told apart more finely: show-through and blur live there. */
        int level = (near > 10) + (near > 26) + (near > 50) + (near > 85) + (near > 130) +
                    (near > 180) + (near > 225);
        level = level * NEXT_LEVELS + (next > 26) + (next > 85) + (next > 180);
        codes[y] = (uint8_t)(level * FAR_LEVELS + (far > 12 * FAR) + (far > 80 * FAR));
    }
}

/* A false seam still lines up with the text's rows, so its codes are counted at equal heights. */
static void learn_odds(puzzle *p)
{
    g_autofree uint8_t *codes = g_new(uint8_t, (size_t)2 * SEAMS * p->rows);
    g_autofree uint32_t *counts = g_new0(uint32_t, (size_t)2 * CODES * CODES);
    uint32_t *joined = counts, *parted = counts + (size_t)CODES * CODES;
    for (int s = 0; s < SEAMS; s++) {
        const picture *strip = &p->strips[s * p->count / SEAMS];
        int x = s * 37 % MAX(strip->width - 1, 1);
        encode(p, strip, x, -1, codes + (size_t)2 * s * p->rows);
        encode(p, strip, x + 1, 1, codes + (size_t)(2 * s + 1) * p->rows);
    }
    for (int s = 0; s < SEAMS; s++) {
        const uint8_t *left = codes + (size_t)2 * s * p->rows, *right = left + p->rows;
        const uint8_t *other = codes + (size_t)(2 * ((s + SEAMS / 9) % SEAMS) + 1) * p->rows;
        for (int y = 0; y < p->rows; y++) {
            joined[left[y] * CODES + right[y]]++;
            parted[left[y] * CODES + other[y]]++;
        }
    }
    for (int i = 0; i < CODES * CODES; i++)
        p->odds[i / CODES][i % CODES] = logf(((float)joined[i] + 1) / ((float)parted[i] + 1));
}

static void fit_row(void *context, int i, int worker)
{
    puzzle *p = context;
    const uint8_t *before = p->rights + (size_t)i * p->rows;
    for (int j = 0; j < p->count; j++) {
        const uint8_t *after = p->lefts + (size_t)j * p->rows;
        double sum = 0;
        for (int y = 0; y < p->rows; y++)
            sum += p->odds[before[y]][after[y]];
        p->fit[i * p->count + j] = sum;
    }
}

/* Swaps two neighbouring stretches of the ring wherever that gains. Returns whether any did. */
static bool improve_ring(const puzzle *p, int *ring)
{
    int n = p->count, moved[UNSHRED_MOST_STRIPS];
    bool improved = false;
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            for (int k = j + 1; k < n; k++) {
                const double *a = p->fit + ring[i] * n, *b = p->fit + ring[j] * n;
                const double *c = p->fit + ring[k] * n;
                int after_a = ring[i + 1], after_b = ring[j + 1], after_c = ring[(k + 1) % n];
                if (a[after_b] + c[after_a] + b[after_c] <
                    a[after_a] + b[after_b] + c[after_c] + 1e-3)
                    continue;
                memcpy(moved, ring + i + 1, (size_t)(j - i) * sizeof(int));
                memmove(ring + i + 1, ring + j + 1, (size_t)(k - j) * sizeof(int));
                memcpy(ring + i + 1 + k - j, moved, (size_t)(j - i) * sizeof(int));
                improved = true;
            }
    return improved;
}

/* Joins the best pairs first, never closing a loop. */
static void start_ring(const puzzle *p, int *ring)
{
    int n = p->count, next[UNSHRED_MOST_STRIPS], head[UNSHRED_MOST_STRIPS];
    for (int i = 0; i < n; i++) {
        next[i] = -1;
        head[i] = i;
    }
    for (int joins = 1; joins < n; joins++) {
        int best = -1;
        for (int i = 0; i < n; i++)
            for (int j = 0; next[i] < 0 && j < n; j++)
                if (head[j] == j && head[i] != j && (best < 0 || p->fit[i * n + j] > p->fit[best]))
                    best = i * n + j;
        next[best / n] = best % n;
        for (int j = best % n; j >= 0; j = next[j])
            head[j] = head[best / n];
    }
    for (int i = 0; i < n; i++)
        ring[i] = i ? next[ring[i - 1]] : head[0];
}

/* How much print lies in columns [from, to) of a strip: how far its blocks differ from those above
 * them. Shadows change too slowly to count, and specks are spread too thinly. */
static double print_in(const puzzle *p, const picture *strip, int from, int to)
{
    enum { BLOCK = 12 };
    double print = 0, above = 0;
    for (int top = 0; top + BLOCK <= p->rows; top += BLOCK) {
        int sum = 0;
        for (int y = top; y < top + BLOCK; y++)
            for (int x = from; x < to; x++)
                sum += picture_row(strip, y)[x];
        double mean = sum / (255.0 * BLOCK * (to - from)), change = top ? mean - above : 0;
        print += change * change * change * change;
        above = mean;
    }
    return print;
}

/* The place in the ring of the strip that has the least print near its left edge. Print counts for
 * less the further off it is, so of two blank gaps the wider wins, and is cut in its middle. */
static int find_margin(const puzzle *p, const int *ring)
{
    enum { SLICE = 8 };
    g_autoptr(GArray) prints = g_array_new(FALSE, FALSE, sizeof(double));
    int starts[UNSHRED_MOST_STRIPS], best = 0;
    for (int i = 0; i < p->count; i++) {
        const picture *strip = &p->strips[ring[i]];
        starts[i] = (int)prints->len;
        for (int s = 0, slices = MAX(strip->width / SLICE, 1); s < slices; s++) {
            double print =
                print_in(p, strip, s * strip->width / slices, (s + 1) * strip->width / slices);
            g_array_append_val(prints, print);
        }
    }
    double least = INFINITY;
    for (int i = 0, n = (int)prints->len; i < p->count; i++) {
        double cost = 0, weight = 1;
        for (int d = 0; d < n / 2; d++, weight *= 0.4)
            cost += weight * (g_array_index(prints, double, (starts[i] + d) % n) +
                              g_array_index(prints, double, (starts[i] + n - 1 - d) % n));
        if (cost < least) {
            least = cost;
            best = i;
        }
    }
    return best;
}

void unshred(const picture *strips, int count, pool *threads, int *order)
{
    g_autofree puzzle *p = g_new(puzzle, 1);
    *p = (puzzle){strips, count, strips[0].height};
    for (int i = 0; i < count; i++)
        p->rows = MIN(p->rows, strips[i].height);
    g_autofree uint8_t *edges = p->lefts = g_new(uint8_t, (size_t)2 * count * p->rows);
    g_autofree double *fit = g_new(double, (size_t)count *count);
    p->fit = fit;
    p->rights = edges + (size_t)count * p->rows;

    learn_shades(p);
    learn_odds(p);
    for (int i = 0; i < count; i++) {
        encode(p, &strips[i], 0, 1, p->lefts + (size_t)i * p->rows);
        encode(p, &strips[i], strips[i].width - 1, -1, p->rights + (size_t)i * p->rows);
    }
    pool_run(threads, count, fit_row, p);

    int ring[UNSHRED_MOST_STRIPS] = {0};
    start_ring(p, ring);
    while (improve_ring(p, ring))
        continue;
    int first = find_margin(p, ring);
    for (int i = 0; i < count; i++)
        order[i] = ring[(first + i) % count];
}
