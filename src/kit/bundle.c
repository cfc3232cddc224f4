#include "kit/bundle.h"

#include "base/file.h"

char *bundle_path(const char *name, hepta_error *err)
{
    g_autofree char *folder = folder_of_hepta();
    /* A build tree; bin/ or lib/; lib/x86_64-linux-gnu/. */
    static const char *const ways[] = {".", "..", "../.."};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autofree char *path = g_build_filename(folder, ways[i], "share/hepta", name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_canonicalize_filename(path, NULL);
    }
    error_set(err, HEPTA_NO_MODEL,
              "share/hepta/%s: is not beside %s; install hepta again, with its share folder", name,
              folder);
    return NULL;
}
