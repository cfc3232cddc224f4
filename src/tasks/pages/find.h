/* Finding the lines of a page. */
#pragma once

#include "media/picture.h"
#include "tasks/pages/model.h"
#include "tasks/pages/trace.h"

typedef struct {
    GArray *lines;       /* of trace; they mean little unless the page is upright */
    double turns[TURNS]; /* the evidence for each quarter turn, anticlockwise, of the page */
    float body, slope;   /* of the typical line; 0 if there is none */
} finding;

/* Looks at a grey page shrunk `step` times. */
bool find_lines(const pages_model *m, nn_stream *s, pool *threads, const picture *page, float step,
                finding *found, hepta_error *err);
void finding_clear(finding *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(finding, finding_clear)
