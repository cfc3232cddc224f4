#include "tasks/pages/model.h"

#include <math.h>

#include "kit/bundle.h"
#include "nets/config.h"
#include "nn/checkpoint.h"
#include "nn/device.h"

enum { FORMAT = 1, MOST_LETTERS = 1 << 14 };

char *pages_model_folder(const char *given, hepta_error *err)
{
    if (!given)
        return bundle_path("models/pages", err);
    if (g_file_test(given, G_FILE_TEST_IS_DIR))
        return g_strdup(given);
    error_set(err, HEPTA_NO_MODEL, "%s: is not a folder; give one that 'hepta train pages' wrote",
              given);
    return NULL;
}

static bool read_alphabet(pages_model *m, json config, hepta_error *err)
{
    int64_t format;
    if (g_strcmp0(json_string(json_get(config, "model_type"), NULL), "hepta-pages") != 0 ||
        !json_integer(json_get(config, "format"), &format))
        return fail(err, HEPTA_BAD_MODEL,
                    "not a pages model; give a folder that 'hepta train pages' wrote");
    if (format != FORMAT)
        return fail(err, HEPTA_BAD_MODEL,
                    "format is %jd, and this release reads %d; use a newer hepta", (intmax_t)format,
                    FORMAT);
    const char *letters = json_string(json_get(config, "alphabet"), NULL);
    glong count = 0;
    m->alphabet = letters ? g_utf8_to_ucs4_fast(letters, -1, &count) : NULL;
    m->classes = (int)MIN(count, MOST_LETTERS) + 1;
    return (count > 0 && count <= MOST_LETTERS) ||
           fail(err, HEPTA_BAD_MODEL, "alphabet must be a string of 1 to %d letters", MOST_LETTERS);
}

static bool load_network(convnet *net, nn_loader *l, json config, const char *name, int outputs,
                         nn_extent cell, hepta_error *err)
{
    convnet_config sizes = {.outputs = outputs};
    if (!config_convnet(json_get(config, name), &sizes, err))
        return fail_within(err, "%s", name);
    convnet_load(net, l, &sizes, name);
    return (net->cell.height == cell.height && net->cell.width == cell.width) ||
           fail(err, HEPTA_BAD_MODEL, "%s: the strides must come to %d by %d", name, cell.height,
                cell.width);
}

static bool load_networks(pages_model *m, nn_loader *l, json config, hepta_error *err)
{
    g_autofree float *zeros = g_new0(float, m->classes);
    m->no_bias = nn_make_tensor(l, zeros, 1, m->classes);
    int frames = READER_CELL_WIDTH / READER_FRAME_WIDTH;
    return load_network(&m->finder, l, config, "finder", FINDER_OUTPUTS,
                        (nn_extent){FINDER_CELL_HEIGHT, FINDER_CELL_WIDTH}, err) &&
           load_network(&m->reader, l, config, "reader", frames * m->classes,
                        (nn_extent){READER_HEIGHT, READER_CELL_WIDTH}, err);
}

static bool load(pages_model *m, const char *folder, hepta_error *err)
{
    g_autofree char *path = g_build_filename(folder, "config.json", NULL);
    g_autoptr(json_doc) config = json_read(path, err);
    if (!config)
        return false;
    if (!read_alphabet(m, json_root(config), err))
        return fail_within(err, "%s", path);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, g_build_filename(folder, "model.safetensors", NULL));
    g_autoptr(checkpoint) weights = checkpoint_open(files, NULL, err);
    bool exact = g_str_equal(options_text(m->settings, NULL, "precision"), "f32");
    const char *device = options_text(m->settings, NULL, "device");
    if (!weights || !(m->device = device_open(device, exact ? NN_F32 : NN_INT8, err)))
        return false;

    pool *threads = pool_open(1, err);
    nn_loader loader;
    bool ok =
        threads && nn_loader_start(&loader, m->device, threads, checkpoint_source(weights), err);
    if (ok) {
        ok = load_networks(m, &loader, json_root(config), err) || fail_within(err, "%s", path);
        ok = nn_loader_finish(&loader, err) && ok;
    }
    pool_close(threads);
    return ok;
}

void *pages_open(const options *settings, const hepta_progress *progress, hepta_error *err)
{
    pages_model *m = g_new0(pages_model, 1);
    m->settings = settings;
    g_autofree char *folder = pages_model_folder(options_text(settings, NULL, "model"), err);
    if (folder && load(m, folder, err))
        return m;
    pages_close(m);
    return NULL;
}

void pages_close(void *model)
{
    pages_model *m = model;
    nn_device_close(m->device);
    g_free(m->alphabet);
    g_free(m);
}

void pages_standardise(float *pixels, int rows, int columns, size_t stride)
{
    /* Down the columns first, since the compiler may not reorder a sum along a row. */
    g_autofree float *sums = g_new0(float, 3 * (size_t)columns);
    float *darkest = sums + columns, *lightest = darkest + columns;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++) {
            float value = pixels[y * stride + x];
            sums[x] += value;
            darkest[x] = MAX(darkest[x], 1 - value);
            lightest[x] = MAX(lightest[x], value);
        }
    double total = 0;
    for (int x = 0; x < columns; x++)
        total += sums[x];
    float mean = (float)(total / rows / columns), range = 0.2f;
    for (int x = 0; x < columns; x++)
        range = fmaxf(range, fmaxf(lightest[x] - mean, mean - (1 - darkest[x])));
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            pixels[y * stride + x] = (pixels[y * stride + x] - mean) * (1 / range);
}
