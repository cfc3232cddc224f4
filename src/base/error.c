#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(hepta_error *err, hepta_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->status = status;

    /* Names and replies that a message quotes must not break its line or drive a terminal. */
    for (char *c = err->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';
}

void error_prefix(hepta_error *err, const char *format, ...)
{
    char context[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);

    hepta_error inner = *err;
    error_set(err, inner.status, "%s: %s", context, inner.message);
}

static const char *usual_fix(int code)
{
    switch (code) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "; free some space or use another disk";
    case ENOENT:
    case ENOTDIR:
        return "; check the path";
    case EACCES:
    case EPERM:
    case EROFS:
        return "; check its permissions or use another place";
    case EISDIR:
        return "; name a file";
    default:
        return "";
    }
}

void error_system(hepta_error *err, int code, const char *path, const char *action)
{
    char buffer[128];
    error_set(err, HEPTA_IO, "%s: cannot %s: %s%s", path, action,
              strerror_r(code, buffer, sizeof buffer), usual_fix(code));
}

bool progress_report(const hepta_progress *progress, const char *what, double done, double total,
                     hepta_error *err)
{
    if (!progress || !progress->report || progress->report(progress->user, what, done, total))
        return true;
    return fail(err, HEPTA_CANCELLED, "%s: cancelled", what);
}
