/* From the finder's spots to lines. */
#pragma once

#include <glib.h>

enum { TRACE_KNOTS = 9 };

/* A line that has been found and not yet read, in pixels. */
typedef struct {
    float left, right, body;
    float certainty;         /* that it is text, from 0 to 1 */
    float middle, slope;     /* of the straight line that fits best; `middle` is at `left` */
    float bend[TRACE_KNOTS]; /* from that line, at even steps from left to right */
} trace;

/* The height of a line's middle at x. */
float trace_middle(const trace *t, float x);

/* cells [rows, columns, FINDER_OUTPUTS] -> a GArray of trace. Each pixel that the finder saw was
 * `step` of the page's. */
GArray *trace_lines(const float *cells, int rows, int columns, float step);
