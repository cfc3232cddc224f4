/* Timing and scoring anyone's server on a data set, as TIL-AI's organisers do. */
#pragma once

#include "contest/result.h"

typedef struct {
    const char *url;
    client client;
    size_t batch;
    size_t whole_count; /* items in the data set that the judged ones were drawn from */
    size_t worst;
} judge_plan;

/* Fails only if it cannot begin. What goes wrong later is recorded by item. */
bool judge(const hepta_dataset *set, const judge_plan *plan, judge_result *result,
           hepta_error *err);
