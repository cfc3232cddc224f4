/* Fitting the lore to labelled looks, and finding out what that gains. */
#pragma once

#include "tasks/words/lore.h"

enum { FIT_FOLDS = 5 };

typedef struct {
    double untrained, trained; /* sums for 100 pictures; the second is cross-validated */
} fit_result;

/* Adds the looks to `k`, which is new, and sets its weights. With no gain it is left as it was. */
fit_result fit_lore(lore *k, const eye *y, const look *looks, int count);
