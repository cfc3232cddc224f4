/* Putting the upright strips of a page back in order. */
#pragma once

#include "base/pool.h"
#include "media/picture.h"

enum { UNSHRED_MOST_STRIPS = 256 };

/* strips [count] are grey, and start at the same height. Fills order [count] with their indices,
 * from left to right. */
void unshred(const picture *strips, int count, pool *threads, int *order);
