/* Levenshtein alignment of two sequences of symbols. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum { EDIT_SAME, EDIT_SUBSTITUTE, EDIT_DELETE, EDIT_INSERT } edit_step;

/* A cheapest way from `truth` to `guess`, one edit_step a byte. Time grows with the product of the
 * lengths, and memory with their sum. */
GByteArray *edit_align(const uint32_t *truth, size_t truth_count, const uint32_t *guess,
                       size_t guess_count);
