/* convnet_dump NETWORK PRECISION HEIGHT WIDTH IN OUT: for test_train.py. Runs the shipped "finder"
 * or "reader" on raw floats, and writes its outputs as raw floats. */
#include "base/file.h"
#include "check.h"
#include "tasks/pages/model.h"
#include "tasks/pages/pages.h"

int main(int argc, char **argv)
{
    CHECK(argc == 7, "usage");
    hepta_error err;
    options settings;
    hepta_setting given[] = {{"precision", argv[2]}, {"device", "cpu"}, {0}};
    CHECK(options_init(&settings, pages_task.about.options, given, &err), "%s", err.message);
    pages_model *m = pages_open(&settings, NULL, &err);
    g_autoptr(GString) in = m ? file_read(argv[5], SIZE_MAX, &err) : NULL;
    pool *threads = in ? pool_open(0, &err) : NULL;
    nn_stream *s = threads ? nn_stream_open(m->device, threads, &err) : NULL;
    CHECK(s, "%s", err.message);

    int height = (int)strtol(argv[3], NULL, 10), width = (int)strtol(argv[4], NULL, 10);
    pages_standardise((float *)in->str, height, width, (size_t)width);
    const convnet *net = g_str_equal(argv[1], "finder") ? &m->finder : &m->reader;
    nn_tensor result = convnet_run(net, s, (float *)in->str, 1, height, width);
    size_t count = (size_t)result.rows * result.cols;
    g_autofree float *out = g_new(float, count);
    nn_download(s, out, result);
    CHECK(nn_check(s, &err) && file_write(argv[6], out, count * sizeof *out, &err), "%s",
          err.message);
    nn_stream_close(s);
    pool_close(threads);
    pages_close(m);
    options_clear(&settings);
    return 0;
}
