#include "kit/bundle.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <stdlib.h>

/* The file that holds this code, with links followed. */
static char *own_file(void)
{
    static const char marker;
    Dl_info info;
    struct link_map *map = NULL;
    bool library = dladdr1(&marker, &info, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name;
    return realpath(library ? map->l_name : "/proc/self/exe", NULL);
}

char *bundle_path(const char *name, hepta_error *err)
{
    g_autofree char *file = own_file();
    g_autofree char *folder = g_path_get_dirname(file ? file : "/");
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
