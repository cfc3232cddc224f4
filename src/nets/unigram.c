#include "nets/unigram.h"

#include <math.h>

#include "base/json.h"

#define SPACE "\xe2\x96\x81" /* U+2581, which stands for one */

enum { END = 1, FIRST_BYTE = 3, FIRST_PIECE = FIRST_BYTE + 256, LONGEST_PIECE = 64 };

struct unigram {
    GHashTable *ids; /* of the pieces, by their text */
    float *scores;   /* [id]: log probabilities */
    float unknown;   /* the score of a character that is no piece */
};

static bool add_piece(unigram *u, int id, json pair)
{
    const char *text = NULL;
    json_each (part, pair)
        if (part.index == 0)
            text = json_string(part.value, NULL);
        else
            u->scores[id] = (float)json_number(part.value, 0);
    if (id == END || id == FIRST_BYTE)
        return g_strcmp0(text, id == END ? "</s>" : "<0x00>") == 0;
    if (text && id >= FIRST_PIECE)
        g_hash_table_insert(u->ids, g_strdup(text), GINT_TO_POINTER(id));
    u->unknown = MIN(u->unknown, u->scores[id] - 10);
    return text != NULL;
}

unigram *unigram_read(const char *path, int vocabulary, hepta_error *err)
{
    g_autoptr(json_doc) doc = json_read(path, err);
    if (!doc)
        return NULL;
    json pieces = json_get(json_get(json_root(doc), "model"), "vocab");
    size_t count = json_count(pieces);
    unigram *u = g_new(unigram, 1);
    *u = (unigram){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   g_new0(float, count)};
    bool ok = pieces.kind == JSON_ARRAY && count > FIRST_PIECE && count <= (size_t)vocabulary;
    json_each (piece, pieces)
        ok = ok && add_piece(u, (int)piece.index, piece.value);
    if (ok)
        return u;
    error_set(err, HEPTA_BAD_MODEL,
              "%s: not a unigram tokenizer of up to %d pieces with byte fallback; use SigLIP's own",
              path, vocabulary);
    unigram_close(u);
    return NULL;
}

void unigram_close(unigram *u)
{
    if (!u)
        return;
    g_hash_table_unref(u->ids);
    g_free(u->scores);
    g_free(u);
}

/* As transformers does for SigLIP, which differs from what the file's own normaliser says. */
static GString *normalise(const char *text)
{
    g_autofree char *lower = g_utf8_strdown(text, -1);
    char *kept = lower;
    for (const char *c = lower; *c; c++)
        if (!g_ascii_ispunct(*c))
            *kept++ = *c;
    g_autofree char *composed = g_utf8_normalize(lower, kept - lower, G_NORMALIZE_NFKC);
    GString *spaced = g_string_new(NULL);
    bool gap = true;
    for (const char *c = composed; c && *c; c = g_utf8_next_char(c)) {
        gunichar point = g_utf8_get_char(c);
        if (!g_unichar_isspace(point))
            g_string_append_unichar(g_string_append(spaced, gap ? SPACE : ""), point);
        gap = g_unichar_isspace(point);
    }
    return spaced;
}

/* The best way to cut the text up to some byte. */
typedef struct {
    float score;
    size_t from;
    int id; /* of the piece from there; 0 for a character to be spelt in bytes */
} cut;

static void offer(cut *cuts, size_t from, size_t to, int id, float score)
{
    if (cuts[from].score + score > cuts[to].score)
        cuts[to] = (cut){cuts[from].score + score, from, id};
}

void unigram_encode(const unigram *u, const char *text, int *tokens, int length)
{
    g_autoptr(GString) spaced = normalise(text);
    const char *bytes = spaced->str;
    g_autofree cut *cuts = g_new0(cut, spaced->len + 1);
    for (size_t at = 1; at <= spaced->len; at++)
        cuts[at].score = -INFINITY;
    for (size_t from = 0, next; from < spaced->len; from = next) {
        next = (size_t)(g_utf8_next_char(bytes + from) - bytes);
        offer(cuts, from, next, 0, u->unknown);
        char piece[LONGEST_PIECE + 1] = {0};
        for (size_t to = from + 1; to <= MIN(spaced->len, from + LONGEST_PIECE); to++) {
            piece[to - from - 1] = bytes[to - 1];
            int id = GPOINTER_TO_INT(g_hash_table_lookup(u->ids, piece));
            if (id)
                offer(cuts, from, to, id, u->scores[id]);
        }
    }

    g_autoptr(GArray) backwards = g_array_new(FALSE, FALSE, sizeof(int));
    for (size_t at = spaced->len; at > 0; at = cuts[at].from) {
        if (cuts[at].id)
            g_array_append_val(backwards, cuts[at].id);
        for (size_t i = at; !cuts[at].id && i > cuts[at].from; i--)
            g_array_append_vals(backwards, &(int){FIRST_BYTE + (uint8_t)bytes[i - 1]}, 1);
    }
    for (int i = 0; i < length; i++)
        tokens[i] = i < MIN((int)backwards->len, length - 1)
                        ? g_array_index(backwards, int, backwards->len - 1 - i)
                        : END;
}
