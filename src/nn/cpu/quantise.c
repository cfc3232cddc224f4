/* The two sides of an int8 product. A row of input and the weights of an output are each rotated
 * (kernels.h) and rounded with a scale of their own. Inputs are stored plus 128, as the hardware
 * wants them unsigned, and an offset for each output takes that out again. */
#include "nn/cpu/cpu.h"

#include <string.h>

float cpu_prepare_row(const cpu_worker *w, gemm_type type, void *ready, const float *row,
                      float *scratch, int count)
{
    if (type == GEMM_F32) {
        memcpy(ready, row, sizeof *row * count);
        return 1;
    }
    w->device->kernels->rotate(scratch, row, count);
    return w->device->kernels->quantise(ready, scratch, count, INT8_MAX, INPUT_ZERO);
}

panel_finish cpu_trailer(const void *trailer, int room)
{
    return (panel_finish){trailer, (const int32_t *)((const float *)trailer + room)};
}

panel_finish cpu_quantise_weights(cpu_worker *w, int8_t *bytes, void *trailer, const float *values,
                                  int rows, int room, int cols, bool rotate)
{
    float *scales = trailer, *rotated = cpu_reserve(w, BUFFER_ROW, sizeof *rotated * cols);
    int32_t *offsets = (int32_t *)(scales + room);
    for (int r = 0; rotated && r < rows; r++, values += cols, bytes += cols) {
        if (rotate)
            w->device->kernels->rotate(rotated, values, cols);
        scales[r] = w->device->kernels->quantise(bytes, rotate ? rotated : values, cols,
                                                 w->device->weight_limit, 0);
        int32_t sum = 0;
        for (int i = 0; i < cols; i++)
            sum += bytes[i];
        offsets[r] = INPUT_ZERO * sum;
    }
    return cpu_trailer(trailer, room);
}
