/* The answers of a run so far, in OUTPUT.partial, so that a run that stops can go on later and a
 * long one holds nothing in memory. A line is {"id": ..., "piece": ..., "warning": ...}. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

typedef struct journal journal;

/* Reads what an earlier run left. Fails if another run is using it. */
journal *journal_open(const char *output, hepta_error *err);
/* The file is removed if `finished`, or if it is empty. */
void journal_close(journal *j, bool finished);

const char *journal_path(const journal *j);

bool journal_has(const journal *j, const digest *id);
bool journal_add(journal *j, const digest *id, const char *piece, const char *warning,
                 hepta_error *err);
/* The line of an id that it has. */
json_doc *journal_get(const journal *j, const digest *id, hepta_error *err);
