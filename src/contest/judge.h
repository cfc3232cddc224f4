/* Timing and scoring anyone's server, as TIL-AI's organisers do. */
#pragma once

#include <glib.h>

#include "hepta.h"

/* The "format_version" of a saved result. docs/judge.md lists its keys. */
enum { JUDGE_FORMAT_VERSION = 1 };

typedef struct {
    const char *url, *token;
    size_t batch;
    double timeout_s;
    size_t whole_count; /* items in the data set that the judged ones were drawn from */
    size_t worst;
} judge_plan;

typedef struct {
    GString *json, *text;
    GPtrArray *failures; /* a message for each item that got no usable answer */
    bool cancelled;
} judge_result;

/* Fails only if it cannot begin. What goes wrong later is recorded by item. */
bool judge(const hepta_dataset *set, const judge_plan *plan, const hepta_progress *progress,
           judge_result *result, hepta_error *err);
void judge_result_clear(judge_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(judge_result, judge_result_clear)
