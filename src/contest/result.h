/* What judging a server comes to: the "hepta-result" format, whose keys docs/judge.md lists. */
#pragma once

#include "contest/entrant.h"

enum { RESULT_FORMAT_VERSION = 1 };

typedef struct {
    GString *json, *text;
    GString *listed;     /* the failures as JSON, until result_finish */
    GPtrArray *failures; /* a message for each item that got no usable answer */
} judge_result;

/* `whole_count` is the number of answers that the contest would have timed. The caller may add
 * members to result->json until result_finish. */
void result_begin(judge_result *result, const entrant *e, const char *data_digest,
                  double whole_count, const hepta_report *scored);
void result_add_failure(judge_result *result, const char *name, const char *message);
void result_finish(judge_result *result);

void judge_result_clear(judge_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(judge_result, judge_result_clear)
