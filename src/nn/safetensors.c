#include "nn/safetensors.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "base/file.h"

enum { HEADER_LIMIT = 100 << 20, PIECE = 1 << 14 };

static bool damaged(const safetensors *file, const char *cause, hepta_error *err)
{
    return fail(err, HEPTA_BAD_MODEL, "%s: the model file is damaged (%s); fetch or save it again",
                file->path, cause);
}

/* The tensor's bytes are [span[0], span[1]) of the data. */
static bool span_of(json tensor, int64_t span[2])
{
    json offsets = json_get(tensor, "data_offsets");
    if (json_count(offsets) != 2)
        return false;
    json_each (offset, offsets)
        if (!json_integer(offset.value, &span[offset.index]))
            return false;
    return span[0] >= 0 && span[0] <= span[1];
}

static bool read_header(safetensors *file, hepta_error *err)
{
    if (file->fd < 0 || fstat(file->fd, &file->info) != 0)
        return fail_system(err, errno, file->path, "open it");
    uint64_t size = (uint64_t)file->info.st_size, length = 0;
    if (size >= sizeof length &&
        !file_read_at(file->fd, file->path, &length, sizeof length, 0, err))
        return false;
    length = GUINT64_FROM_LE(length);
    if (length == 0 || length > HEADER_LIMIT || length > size - sizeof length)
        return damaged(file, "it has no safetensors header", err);

    g_autofree char *text = g_malloc(length);
    if (!file_read_at(file->fd, file->path, text, length, sizeof length, err))
        return false;
    file->data_start = sizeof length + length;
    file->header = json_parse(text, length, err);
    if (json_root(file->header).kind != JSON_OBJECT)
        return damaged(file, "its header is not JSON", err);

    json_each (tensor, json_root(file->header)) {
        int64_t span[2] = {0};
        if (g_str_equal(tensor.key, "__metadata__"))
            continue;
        if (!span_of(tensor.value, span))
            return damaged(file, "a tensor has no offsets", err);
        if ((uint64_t)span[1] > size - file->data_start)
            return damaged(file, "it was cut short", err);
    }
    return true;
}

safetensors *safetensors_open(const char *path, hepta_error *err)
{
    safetensors *file = g_new0(safetensors, 1);
    file->path = g_strdup(path);
    file->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (read_header(file, err))
        return file;
    safetensors_close(file);
    return NULL;
}

void safetensors_close(safetensors *file)
{
    if (file->fd >= 0)
        close(file->fd);
    json_close(file->header);
    g_free(file->path);
    g_free(file);
}

bool safetensors_has(const safetensors *file, const char *name)
{
    return json_get(json_root(file->header), name).kind == JSON_OBJECT;
}

typedef union {
    uint32_t bits;
    float value;
} word;

static float from_f16(uint16_t half)
{
    /* Moving the fields into place and multiplying by 2^112 rebiases subnormals too. */
    word w = {(uint32_t)(half & 0x7fff) << 13};
    w.value *= 0x1p112F;
    w.bits |= (uint32_t)(half & 0x8000) << 16 | ((half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0);
    return w.value;
}

static bool read_values(const safetensors *file, const char *type, uint64_t offset, float *values,
                        size_t count, hepta_error *err)
{
    if (g_str_equal(type, "F32"))
        return file_read_at(file->fd, file->path, values, count * sizeof *values, offset, err);
    uint16_t halves[PIECE];
    bool brain = g_str_equal(type, "BF16");
    for (size_t at = 0; at < count; at += PIECE) {
        size_t some = MIN(PIECE, count - at);
        if (!file_read_at(file->fd, file->path, halves, some * sizeof *halves,
                          offset + at * sizeof *halves, err))
            return false;
        for (size_t i = 0; i < some; i++)
            values[at + i] = brain ? (word){(uint32_t)halves[i] << 16}.value : from_f16(halves[i]);
    }
    return true;
}

bool safetensors_read(const safetensors *file, const char *name, nn_shape shape, float *values,
                      hepta_error *err)
{
    json tensor = json_get(json_root(file->header), name);
    const char *type = json_string(json_get(tensor, "dtype"), NULL);
    if (!type || !g_strv_contains((const char *[]){"F32", "F16", "BF16", NULL}, type))
        return fail(err, HEPTA_BAD_MODEL, "%s: %s has type %s; save the model as F32, F16 or BF16",
                    file->path, name, type ? type : "none");

    g_autoptr(GString) wanted = g_string_new(NULL);
    size_t count = 1;
    for (int d = 0; d < NN_MAX_RANK && shape.dims[d]; d++) {
        g_string_append_printf(wanted, "%c%d", d ? ',' : '[', shape.dims[d]);
        count *= (size_t)shape.dims[d];
    }
    g_string_append_c(wanted, ']');
    g_autofree char *found = json_print(json_get(tensor, "shape"));
    if (!g_str_equal(found, wanted->str))
        return fail(err, HEPTA_BAD_MODEL,
                    "%s: %s has shape %s, but config.json implies %s; use the files of one model",
                    file->path, name, found, wanted->str);

    int64_t span[2] = {0};
    if (!span_of(tensor, span) ||
        (size_t)(span[1] - span[0]) != count * (g_str_equal(type, "F32") ? 4 : 2))
        return damaged(file, "a tensor's size does not fit its shape", err);
    if (!values)
        return true;
    if (!read_values(file, type, file->data_start + (uint64_t)span[0], values, count, err))
        return false;

    int unusable = 0;
    for (size_t i = 0; i < count; i++)
        unusable |= !(fabsf(values[i]) < 1e10F);
    return !unusable || damaged(file, "it has weights that are huge or not numbers", err);
}
