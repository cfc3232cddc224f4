/* SigLIP's tokenizer: SentencePiece's unigram model, from a tokenizer.json. */
#pragma once

#include <glib.h>

#include "base/error.h"

typedef struct unigram unigram;

/* Fails if the file has more than `vocabulary` pieces. */
unigram *unigram_read(const char *path, int vocabulary, hepta_error *err);
void unigram_close(unigram *u);

/* Valid UTF-8 to tokens [length]: cut short if need be, then ended and padded with </s>. */
void unigram_encode(const unigram *u, const char *text, int *tokens, int length);
