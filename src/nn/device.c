/* The CUDA back end is a module beside the program or library, so that hepta itself needs no
 * driver. It stays loaded once found, as the CUDA runtime cannot be unloaded safely. */
#include "nn/device.h"

#include <dlfcn.h>

#include "base/file.h"
#include "nn/backend.h"
#include "nn/cuda/module.h"

/* Asks the driver alone, which is far quicker than loading the module. */
static bool has_card(hepta_error *err)
{
    enum { NO_DEVICE = 100, STUB_LIBRARY = 34 };
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*start)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    int status = start ? start(0) : STUB_LIBRARY;
    if (status == STUB_LIBRARY)
        return fail(err, HEPTA_NO_DEVICE,
                    "no NVIDIA driver (libcuda.so.1) was found; install it, or run Docker with "
                    "--gpus all");
    return status != NO_DEVICE || fail(err, HEPTA_NO_DEVICE,
                                       "the NVIDIA driver sees no GPU; check nvidia-smi and "
                                       "CUDA_VISIBLE_DEVICES");
}

static const nn_backend *find_cuda(hepta_device *found, hepta_error *err)
{
    g_autofree char *folder = folder_of_hepta();
    g_autofree char *path = g_build_filename(folder, CUDA_MODULE_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        error_set(err, HEPTA_NO_DEVICE,
                  "%s is missing; build hepta where the CUDA toolkit is installed", path);
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW);
    const cuda_module *module = library ? dlsym(library, "hepta_cuda_module") : NULL;
    if (!module || !g_str_equal(module->version, HEPTA_VERSION)) {
        error_set(err, HEPTA_NO_DEVICE,
                  "%s cannot be loaded: %s; build hepta again on this machine", path,
                  module ? "it is of another version" : dlerror());
        return NULL;
    }
    return module->probe(found->name, sizeof found->name, err) ? module->backend : NULL;
}

const nn_backend *device_find(const char *wanted, hepta_device *found, hepta_error *err)
{
    *found = (hepta_device){.kind = "cpu"};
    if (g_str_equal(wanted, "cpu"))
        return &nn_cpu;
    hepta_error why;
    bool card = has_card(&why);
    const nn_backend *backend = card ? find_cuda(found, &why) : NULL;
    if (backend) {
        found->kind = "cuda";
        return backend;
    }
    if (g_str_equal(wanted, "cuda")) {
        error_set(err, why.status, "device: %s, or use --device cpu", why.message);
        return NULL;
    }
    if (card)
        g_snprintf(found->notice, sizeof found->notice, "using the CPU, not the GPU: %s",
                   why.message);
    return &nn_cpu;
}

nn_device *device_open(const char *wanted, nn_precision precision, hepta_error *err)
{
    hepta_device found;
    const nn_backend *backend = device_find(wanted, &found, err);
    return backend ? nn_device_open(backend, precision, err) : NULL;
}

bool device_is_gpu(const nn_device *device)
{
    return device->backend != &nn_cpu;
}
