#include "cli/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/emit.h"
#include "base/file.h"

typedef struct {
    uint64_t offset;
    size_t size;
} extent;

struct journal {
    char *path;
    FILE *file;
    uint64_t size;
    GHashTable *lines; /* id -> extent */
};

static void index_line(journal *j, const char *id, size_t size)
{
    g_hash_table_replace(j->lines, g_strdup(id),
                         g_memdup2(&(extent){j->size, size}, sizeof(extent)));
    j->size += size;
}

/* Keeps the whole lines, and drops one that a crash cut short. */
static bool read_lines(journal *j, hepta_error *err)
{
    static const char start[] = "{\"id\":\"";
    char *line = NULL;
    size_t room = 0;
    ssize_t size;
    while ((size = getline(&line, &room, j->file)) > 0 && line[size - 1] == '\n') {
        hepta_error ignored;
        g_autoptr(json_doc) doc = json_parse(line, (size_t)size, &ignored);
        const char *id = json_string(json_get(json_root(doc), "id"), NULL);
        if (!id || json_get(json_root(doc), "piece").kind != JSON_STRING)
            break;
        index_line(j, id, (size_t)size);
    }
    bool ours =
        size <= 0 || j->size > 0 || strncmp(line, start, MIN((size_t)size, strlen(start))) == 0;
    free(line);
    if (!ours)
        return fail(err, HEPTA_IO,
                    "%s: is in the way, and is not hepta's; move it or choose another -o", j->path);
    return ftruncate(fileno(j->file), (off_t)j->size) == 0 ||
           fail_system(err, errno, j->path, "write it");
}

journal *journal_open(const char *output, hepta_error *err)
{
    journal *j = g_new0(journal, 1);
    j->path = g_strconcat(output, ".partial", NULL);
    j->lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    /* It holds what the output will, so it is as private as the output is. */
    struct stat info;
    int fd = open(j->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC,
                  stat(output, &info) == 0 ? (info.st_mode & 0666) | 0600 : 0666);
    if (fd < 0 || !(j->file = fdopen(fd, "r")))
        error_system(err, errno, output, "write it");
    else if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        error_set(err, HEPTA_IO, "%s: another run is writing it; wait, or choose another -o",
                  output);
    else if (read_lines(j, err))
        return j;
    j->size = UINT64_MAX; /* not ours to remove */
    journal_close(j, false);
    return NULL;
}

void journal_close(journal *j, bool finished)
{
    if (!j)
        return;
    if (finished || j->size == 0)
        unlink(j->path);
    if (j->file)
        fclose(j->file);
    g_hash_table_unref(j->lines);
    g_free(j->path);
    g_free(j);
}

const char *journal_path(const journal *j)
{
    return j->path;
}

bool journal_has(const journal *j, const digest *id)
{
    return g_hash_table_contains(j->lines, id->hex);
}

bool journal_add(journal *j, const digest *id, const char *piece, const char *warning,
                 hepta_error *err)
{
    g_autoptr(GString) line = g_string_new("{");
    emit_string(line, "id", id->hex);
    emit_string(line, "piece", piece);
    emit_string(line, "warning", warning);
    g_string_append(line, "}\n");
    if (!file_write_all(fileno(j->file), j->path, line->str, line->len, err))
        return false;
    index_line(j, id->hex, line->len);
    return true;
}

json_doc *journal_get(const journal *j, const digest *id, hepta_error *err)
{
    const extent *at = g_hash_table_lookup(j->lines, id->hex);
    g_autofree char *line = g_malloc(at->size);
    return file_read_at(fileno(j->file), j->path, line, at->size, at->offset, err)
               ? json_parse(line, at->size, err)
               : NULL;
}
