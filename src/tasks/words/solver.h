/* The words task's solver. */
#pragma once

#include "tasks/words/lore.h"

typedef struct {
    const options *settings;
    embedder *embedder;
    lore *lore;
} words_model;

/* The "model" is SigLIP, or a folder that `hepta train words` wrote. */
void *words_open(const options *settings, const hepta_progress *progress, hepta_error *err);
void words_close(void *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(words_model, words_close)

void *words_work_open(const void *model, hepta_error *err);
void words_work_close(void *work);
void words_solve(void *work, const hepta_feed *feed);
double words_measure(const hepta_input *input);
