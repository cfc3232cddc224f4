/* Filling a hepta_error. Needs only the C library. */
#pragma once

#include "hepta.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

void error_set(hepta_error *err, hepta_status status, const char *format, ...) PRINTF_LIKE(3);

/* Puts "context: " in front of the message. */
void error_prefix(hepta_error *err, const char *format, ...) PRINTF_LIKE(2);

/* "path: cannot `action`: the system's reason; the usual fix", from an errno value. */
void error_system(hepta_error *err, int code, const char *path, const char *action);

/* Each is false, so that a function can `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_within(...) (error_prefix(__VA_ARGS__), false)
#define fail_system(...) (error_system(__VA_ARGS__), false)

/* Tells `progress`, which may be NULL, and fails with HEPTA_CANCELLED if it asks to stop. */
bool progress_report(const hepta_progress *progress, const char *what, double done, double total,
                     hepta_error *err);
