/* BMP files, through FFmpeg: libvips reads them only by way of ImageMagick. */
#pragma once

#include "media/picture.h"

/* Whether the bytes start as a BMP file does, and if so the size that its header gives. */
bool bmp_measure(const uint8_t *bytes, size_t size, double *width, double *height);

/* `out` gets four channels: red, green, blue and alpha. */
bool bmp_decode(const uint8_t *bytes, size_t size, picture *out, hepta_error *err);
