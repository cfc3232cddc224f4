/* One picture with its candidate words, however it was given. */
#pragma once

#include "base/json.h"

#define EXAMPLE_METADATA "metadata.json"

enum { EXAMPLE_MOST_WORDS = 1000, EXAMPLE_LONGEST_WORD = 200 };

typedef struct {
    char *name; /* for messages */
    /* The picture: a file, or the bytes of one. */
    char *path;
    void *bytes;
    size_t size;
    GPtrArray *words;   /* distinct but for letter case, in the order of their bytes */
    json_doc *metadata; /* NULL unless it was a folder */
} example;

/* The input is an example's folder, an instance as JSON, or a picture. `listed` gives the words,
 * with commas between, where the input has none; it may be NULL. Clear the example either way. */
bool example_read(example *e, const hepta_input *input, const char *listed, hepta_error *err);
void example_clear(example *e);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(example, example_clear)

/* Equal as the scorer sees them: but for spaces round them, and the case of ASCII letters. */
bool words_match(const char *a, const char *b);

/* Finds a string that matches in a JSON list. */
bool words_find(json list, const char *word, size_t *index);
/* NULL unless the list has a string there. */
const char *words_at(json list, size_t index);
