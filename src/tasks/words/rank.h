/* From the evidence for each word to the order of the answer. */
#pragma once

#include "tasks/words/lore.h"

typedef struct {
    guint word;    /* its index in the example */
    float score;   /* log odds, from the picture and the word alone */
    double chance; /* that it is secret, given that three words of different themes are */
} ranked;

/* One for each word, the likeliest first. g_free it. */
ranked *rank_words(const lore *k, const eye *y, const look *l);
