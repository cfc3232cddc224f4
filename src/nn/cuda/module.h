/* The one symbol of libhepta-cuda.so. */
#pragma once

#include "nn/nn.h"

#define CUDA_MODULE_FILE "libhepta-cuda.so"

typedef struct {
    const char *version; /* HEPTA_VERSION: the rest means nothing to another */
    /* Names the first visible card, or says why it cannot be used. */
    bool (*probe)(char *name, size_t size, hepta_error *err);
    const nn_backend *backend;
} cuda_module;

extern HEPTA_API const cuda_module hepta_cuda_module;
