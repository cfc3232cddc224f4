#include "base/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { PIECE = 1 << 20 };

static digest in_hex(const unsigned char *bytes, size_t size)
{
    digest result = {""};
    for (size_t i = 0; i < size; i++)
        g_snprintf(result.hex + 2 * i, 3, "%02x", bytes[i]);
    return result;
}

digest digest_of(const void *bytes, size_t size)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    EVP_Digest(bytes, size, sum, &length, EVP_sha256(), NULL);
    return in_hex(sum, length);
}

bool digest_of_fd(int fd, const char *name, digest_kind kind, digest *result,
                  const hepta_progress *progress, hepta_error *err)
{
    struct stat info;
    if (fstat(fd, &info) != 0)
        return fail_system(err, errno, name, "read it");
    size_t size = (size_t)info.st_size;
    g_autofree char *piece = g_malloc(MIN(PIECE, size + 32));
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *what = g_strconcat("checking ", base, NULL);

    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = (context && EVP_DigestInit_ex(
                              context, kind == DIGEST_SHA256 ? EVP_sha256() : EVP_sha1(), NULL)) ||
              fail(err, HEPTA_INTERNAL, "%s: OpenSSL cannot compute its digest", name);
    if (ok && kind == DIGEST_GIT_BLOB)
        EVP_DigestUpdate(context, piece, (size_t)g_snprintf(piece, 32, "blob %zu", size) + 1);
    for (size_t at = 0; ok && at < size; at += PIECE) {
        size_t count = MIN(PIECE, size - at);
        ok = file_read_at(fd, name, piece, count, at, err) &&
             progress_report(progress, what, (double)(at + count), (double)size, err);
        if (ok)
            EVP_DigestUpdate(context, piece, count);
    }
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    if (ok)
        EVP_DigestFinal_ex(context, sum, &length);
    EVP_MD_CTX_free(context);
    *result = in_hex(sum, length);
    return ok;
}

bool digest_of_file(const char *path, digest_kind kind, digest *result,
                    const hepta_progress *progress, hepta_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_system(err, errno, path, "open it");
    bool ok = digest_of_fd(fd, path, kind, result, progress, err);
    close(fd);
    return ok;
}
