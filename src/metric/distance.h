/* Levenshtein distance, for when the alignment itself is not wanted. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Time grows with the length plus the square of the distance, so a good reading of a long page is
 * scored at once. */
size_t edit_distance(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count);
