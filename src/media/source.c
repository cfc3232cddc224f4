#include "media/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static bool spool(source *s, hepta_error *err)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "hepta-XXXXXX", NULL);
    int pipe = s->fd;
    s->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    bool ok = s->fd >= 0 || fail_system(err, errno, path, "write it");
    unlink(path);
    char piece[1 << 16];
    for (ssize_t got; ok && (got = read(pipe, piece, sizeof piece)) != 0; s->size += got)
        ok = got < 0 ? fail_system(err, errno, s->name, "read it")
                     : file_write_all(s->fd, path, piece, (size_t)got, err);
    close(pipe);
    return ok;
}

bool source_open(source *s, const hepta_input *input, hepta_error *err)
{
    *s = (source){input->name, input->bytes, -1, input->path ? 0 : (int64_t)input->size};
    if (input->path) {
        struct stat info;
        s->fd = g_str_equal(input->path, "-") ? dup(STDIN_FILENO)
                                              : open(input->path, O_RDONLY | O_CLOEXEC);
        if (s->fd < 0 || fstat(s->fd, &info) != 0)
            return fail_system(err, errno, s->name, "open it");
        if (S_ISREG(info.st_mode))
            s->size = info.st_size;
        else if (S_ISCHR(info.st_mode))
            return fail(err, HEPTA_BAD_INPUT,
                        "%s: is a terminal or a device; give a file or a pipe", s->name);
        else if (!spool(s, err))
            return false;
    }
    return s->size > 0 || fail(err, HEPTA_BAD_INPUT,
                               "%s: the file is empty; check how it was saved or sent", s->name);
}

void source_close(source *s)
{
    if (s->fd >= 0)
        close(s->fd);
    s->fd = -1;
}

int source_read(const source *s, void *to, int size, int64_t offset)
{
    if (offset < 0 || offset >= s->size)
        return 0;
    size = (int)MIN(size, s->size - offset);
    if (s->fd >= 0)
        return (int)TEMP_FAILURE_RETRY(pread(s->fd, to, (size_t)size, offset));
    memcpy(to, s->bytes + offset, (size_t)size);
    return size;
}
