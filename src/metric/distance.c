#include "metric/distance.h"

#include <glib.h>

/* Ukkonen's way: for each count of edits, how far along `a` they reach on each diagonal. Diagonal k
 * pairs a[i] with b[i + k]. */
size_t edit_distance(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count)
{
    ptrdiff_t n = (ptrdiff_t)a_count, m = (ptrdiff_t)b_count;
    g_autofree ptrdiff_t *diagonals = g_new(ptrdiff_t, a_count + b_count + 3);
    ptrdiff_t *reach = diagonals + n + 1;
    for (ptrdiff_t k = -n - 1; k <= m + 1; k++)
        reach[k] = k ? PTRDIFF_MIN / 2 : -1;
    for (ptrdiff_t edits = 0;; edits++) {
        /* From diagonals further off than `spare`, the end costs more than rewriting it all. */
        ptrdiff_t spare = MAX(n, m) - edits;
        ptrdiff_t first = MAX(-MIN(edits, n), m - n - spare);
        ptrdiff_t last = MIN(MIN(edits, m), m - n + spare), before = reach[first - 1];
        for (ptrdiff_t k = first; k <= last; k++) {
            ptrdiff_t end = MIN(n, m - k), i = MAX(reach[k], reach[k + 1]) + 1;
            i = MIN(MAX(i, before), end);
            while (i < end && a[i] == b[i + k])
                i++;
            before = reach[k];
            reach[k] = i;
        }
        if (reach[m - n] == n)
            return (size_t)edits;
    }
}
