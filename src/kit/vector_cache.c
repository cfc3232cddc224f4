#include "kit/vector_cache.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/lock.h"

enum { MOST_IN_MEMORY = 10000, MOST_FILES = 100000 };

struct vector_cache {
    char *folder;
    size_t bytes; /* of a vector */
    GMutex lock;
    GHashTable *held; /* by the text's digest */
    int files;        /* -1 until they are counted */
};

vector_cache *vector_cache_open(const char *folder, int width)
{
    vector_cache *c = g_new(vector_cache, 1);
    *c = (vector_cache){.folder = g_strdup(folder),
                        .bytes = (size_t)width * sizeof(float),
                        .held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .files = -1};
    g_mutex_init(&c->lock);
    return c;
}

void vector_cache_close(vector_cache *c)
{
    if (!c)
        return;
    g_mutex_clear(&c->lock);
    g_hash_table_unref(c->held);
    g_free(c->folder);
    g_free(c);
}

static void hold(vector_cache *c, const digest *key, const void *vector)
{
    if (g_hash_table_size(c->held) >= MOST_IN_MEMORY)
        g_hash_table_remove_all(c->held);
    g_hash_table_insert(c->held, g_strdup(key->hex), g_memdup2(vector, c->bytes));
}

/* A file is the vector, and then its digest. */
bool vector_cache_get(vector_cache *c, const char *text, float *vector)
{
    digest key = digest_of(text, strlen(text));
    HOLD_LOCK(&c->lock);
    if (!g_hash_table_contains(c->held, key.hex)) {
        hepta_error ignored;
        g_autofree char *path = g_build_filename(c->folder, key.hex, NULL);
        g_autoptr(GString) file = file_read(path, 1 << 20, &ignored);
        if (!file || file->len < c->bytes ||
            !g_str_equal(file->str + c->bytes, digest_of(file->str, c->bytes).hex))
            return false;
        hold(c, &key, file->str);
    }
    memcpy(vector, g_hash_table_lookup(c->held, key.hex), c->bytes);
    return true;
}

void vector_cache_put(vector_cache *c, const char *text, const float *vector)
{
    digest key = digest_of(text, strlen(text));
    HOLD_LOCK(&c->lock);
    hold(c, &key, vector);
    hepta_error ignored;
    if (c->files < 0) {
        g_autoptr(GDir) listing =
            folder_make(c->folder, &ignored) ? g_dir_open(c->folder, 0, NULL) : NULL;
        for (c->files = 0; listing && g_dir_read_name(listing);)
            c->files++;
    }
    g_autofree char *path = g_build_filename(c->folder, key.hex, NULL);
    g_autoptr(GString) file = g_string_new_len((const char *)vector, (gssize)c->bytes);
    g_string_append(file, digest_of(vector, c->bytes).hex);
    c->files += c->files < MOST_FILES && file_write(path, file->str, file->len, &ignored);
}
