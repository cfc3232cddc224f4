#include "base/staging.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"

bool staging_open(staging *s, const char *folder, hepta_error *err)
{
    *s = (staging){.target = g_canonicalize_filename(folder, NULL)};
    if (!folder_is_free(folder))
        return fail(err, HEPTA_IO, "%s: is there already and not empty; give a new folder", folder);
    g_autofree char *temporary = g_strconcat(s->target, ".XXXXXX.incomplete", NULL);
    if (!folder_make_for(s->target, err))
        return false;
    if (!g_mkdtemp_full(temporary, 0777))
        return fail_system(err, errno, folder, "make the folder");
    s->path = g_steal_pointer(&temporary);
    return true;
}

bool staging_commit(staging *s, hepta_error *err)
{
    g_autofree char *path = g_steal_pointer(&s->path);
    return rename(path, s->target) == 0 ||
           fail(err, HEPTA_IO, "%s: cannot make the folder (%s); the result is kept in %s",
                s->target, g_strerror(errno), path);
}

void staging_clear(staging *s)
{
    if (s->path)
        folder_remove(s->path);
    g_clear_pointer(&s->path, g_free);
    g_clear_pointer(&s->target, g_free);
}
