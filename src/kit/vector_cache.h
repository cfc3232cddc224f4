/* Unit vectors by the text that they were made from, in memory and as a file each.
 *
 * It is only a shortcut: a file that is missing, damaged or unwritable costs time and nothing else.
 * Both stores are bounded. Any number of threads may share it. */
#pragma once

#include <stdbool.h>

typedef struct vector_cache vector_cache;

vector_cache *vector_cache_open(const char *folder, int width);
void vector_cache_close(vector_cache *c);

bool vector_cache_get(vector_cache *c, const char *text, float *vector);
void vector_cache_put(vector_cache *c, const char *text, const float *vector);
