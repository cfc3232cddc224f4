/* One .safetensors file: an 8-byte length, a JSON header of that length, and the tensors' bytes.
 * Tensors are read when asked for rather than mapped, so the file never counts as our memory. */
#pragma once

#include <sys/stat.h>

#include "base/json.h"
#include "nn/load.h"

typedef struct {
    char *path;
    int fd;
    struct stat info;
    json_doc *header;
    uint64_t data_start;
} safetensors;

/* Checks that every tensor lies inside the file. */
safetensors *safetensors_open(const char *path, hepta_error *err);
void safetensors_close(safetensors *file);

bool safetensors_has(const safetensors *file, const char *name);

/* Reads F32, F16 or BF16 as floats; with NULL `values`, only checks the type and shape. */
bool safetensors_read(const safetensors *file, const char *name, nn_shape shape, float *values,
                      hepta_error *err);
