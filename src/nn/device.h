/* Where a task's networks run: the option that says so, and the device that it opens. */
#pragma once

#include "nn/nn.h"

/* Every task with a network declares this option, and gives its value to device_open. */
#define DEVICE_OPTION \
    { \
        .name = "device", .type = HEPTA_CHOICE, .values = "auto|cpu|cuda", .usual = "auto", \
        .help = "where networks run; auto takes an NVIDIA GPU if one can be used" \
    }

/* As hepta_device_find; returns the back end, or NULL. */
const nn_backend *device_find(const char *wanted, hepta_device *found, hepta_error *err);

nn_device *device_open(const char *wanted, nn_precision precision, hepta_error *err);

bool device_is_gpu(const nn_device *device);
