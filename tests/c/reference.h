/* A back end of plain loops in double precision: what each operation of nn means. */
#pragma once

#include "nn/nn.h"

extern const nn_backend nn_reference;
