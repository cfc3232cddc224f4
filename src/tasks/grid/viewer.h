/* The replay viewer: viewer.html, with the rounds written into it. */
#pragma once

#include "tasks/grid/record.h"

/* A round takes about 25 kB of the page, so only the first ones are shown. */
enum { VIEWER_ROUNDS = 200 };

void viewer_emit_round(GString *out, const record *r);

/* Both are JSON: the tally's report, and a list of what viewer_emit_round wrote. */
GString *viewer_page(const char *report, const char *rounds);
