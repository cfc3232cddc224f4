/* Cryptographic digests. OpenSSL uses the processor's SHA instructions, which GLib does not, and
 * so checks a gigabyte of weights in half a second. */
#pragma once

#include "base/error.h"

typedef enum {
    DIGEST_SHA256,
    DIGEST_GIT_BLOB, /* SHA-1 of "blob SIZE\0" and the bytes */
} digest_kind;

typedef struct {
    char hex[65];
} digest;

digest digest_of(const void *bytes, size_t size);

/* `name` is for messages and `progress`, which may be NULL. */
bool digest_of_fd(int fd, const char *name, digest_kind kind, digest *result,
                  const hepta_progress *progress, hepta_error *err);
bool digest_of_file(const char *path, digest_kind kind, digest *result,
                    const hepta_progress *progress, hepta_error *err);
