/* The bytes of an input, wherever they are, for a decoder that reads and seeks. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    const uint8_t *bytes; /* if not in a file */
    int fd;
    int64_t size;
} source;

/* A pipe is first copied to a temporary file, as some formats keep their index at the end. */
bool source_open(source *s, const hepta_input *input, hepta_error *err);
void source_close(source *s);

/* Up to `size` bytes from `offset`: returns their number, or -1 with errno set. */
int source_read(const source *s, void *to, int size, int64_t offset);
