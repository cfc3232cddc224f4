#include "tasks/words/lore.h"

#include "base/emit.h"
#include "base/file.h"

#define FORMAT "hepta-words"

/* From SigLIP's cosines to log odds. */
#define SHARPNESS 80.0F
/* How much is taken off a view's scores for their mean, since some views suit every word; and off
 * a word's for its nearness to the themes, since vague words suit every picture. */
#define VIEW_CORRECTION 0.7F
#define WORD_CORRECTION 0.1F
/* The examples that a word's own counts must outweigh. */
#define LIKENESS_DOUBT 2.0F
#define PRIOR_DOUBT 20.0F

static void free_word(void *word)
{
    g_free(((lore_word *)word)->theme);
    g_free(((lore_word *)word)->sum);
    g_free(word);
}

lore *lore_new(const char *base, int width)
{
    lore k = {.base = g_strdup(base),
              .width = width,
              .weights = {[SIGN_MATCH] = 1},
              .sum = g_new0(float, width),
              .words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_word)};
    return g_memdup2(&k, sizeof k);
}

void lore_close(lore *k)
{
    if (!k)
        return;
    g_hash_table_unref(k->words);
    g_free(k->base);
    g_free(k->sum);
    g_free(k);
}

const lore_word *lore_find(const lore *k, const char *word)
{
    g_autofree char *tidy = embedder_tidy(word);
    return g_hash_table_lookup(k->words, tidy);
}

static lore_word *find_or_add(lore *k, const char *word)
{
    lore_word *known = (lore_word *)lore_find(k, word);
    if (!known)
        g_hash_table_insert(k->words, embedder_tidy(word), known = g_new0(lore_word, 1));
    return known;
}

static bool find_secret(const look *l, guint word, size_t *index)
{
    return words_find(json_get(json_root(l->example.metadata), "correct_words"),
                      l->example.words->pdata[word], index);
}

bool look_is_secret(const look *l, guint word)
{
    size_t index;
    return find_secret(l, word, &index);
}

/* The view that is most like `vector`, once each has lost its part of `less`, which may be NULL. */
static int best_view(const eye *y, const look *l, const float *vector, const float *less,
                     float *likeness)
{
    int best = 0;
    *likeness = -INFINITY;
    for (int view = 0; view < y->views; view++) {
        float here =
            vector_dot(l->views + view * y->width, vector, y->width) - (less ? less[view] : 0);
        best = here > *likeness ? view : best;
        *likeness = MAX(*likeness, here);
    }
    return best;
}

void lore_add(lore *k, const eye *y, const look *l, int sign)
{
    for (int view = 0; view < y->views; view++)
        vector_add(k->sum, (float)sign, l->views + view * k->width, k->width);
    k->views += sign * y->views;
    for (guint i = 0; i < l->example.words->len; i++) {
        lore_word *word = find_or_add(k, l->example.words->pdata[i]);
        word->offered += sign;
        k->offered += sign;
        size_t index;
        if (!find_secret(l, i, &index))
            continue;
        word->secret += sign;
        k->secret += sign;
        float likeness;
        int view = best_view(y, l, l->words + i * k->width, NULL, &likeness);
        word->sum = word->sum ? word->sum : g_new0(float, k->width);
        vector_add(word->sum, (float)sign, l->views + view * k->width, k->width);
        json themes = json_get(json_root(l->example.metadata), "categories_used");
        if (!word->theme)
            word->theme = g_strdup(words_at(themes, index));
    }
}

/* `usual` [width] is the average view. */
static void weigh_known(const lore *k, const eye *y, const look *l, const lore_word *word,
                        const float *usual, float *signs)
{
    float rate = (float)k->secret / (float)k->offered;
    if (rate > 0)
        signs[SIGN_PRIOR] = logf(((float)word->secret + PRIOR_DOUBT * rate) /
                                 ((float)word->offered + PRIOR_DOUBT) / rate);
    if (word->secret <= 0 || !word->sum)
        return;
    g_autofree float *unusual = g_memdup2(word->sum, k->width * sizeof *unusual);
    vector_add(unusual, (float)-word->secret, usual, k->width);
    float likeness;
    best_view(y, l, unusual, NULL, &likeness);
    signs[SIGN_LIKENESS] = SHARPNESS * (likeness - vector_dot(usual, unusual, k->width)) /
                           ((float)word->secret + LIKENESS_DOUBT);
}

void lore_weigh(const lore *k, const eye *y, const look *l, float *signs)
{
    const int width = y->width, count = (int)l->example.words->len;
    g_autofree float *usual = g_new0(float, 2 * (size_t)width);
    float *vague = usual + width, suits_all[LOOK_VIEWS] = {0};
    vector_add(usual, 1.0F / (float)MAX(k->views, 1), k->sum, width);
    for (int theme = 0; theme < LOOK_THEMES; theme++)
        vector_add(vague, 1, y->themes + theme * width, width);
    vector_normalise(vague, width);
    for (int view = 0; view < y->views; view++)
        for (int i = 0; i < count; i++)
            suits_all[view] += VIEW_CORRECTION / (float)count *
                               vector_dot(l->views + view * width, l->words + i * width, width);

    for (int i = 0; i < count; i++, signs += SIGNS) {
        const float *vector = l->words + i * width;
        float best;
        best_view(y, l, vector, suits_all, &best);
        memset(signs, 0, SIGNS * sizeof *signs);
        signs[SIGN_MATCH] = SHARPNESS * (best - WORD_CORRECTION * vector_dot(vector, vague, width));
        signs[SIGN_WHOLE] = SHARPNESS * (vector_dot(l->views, vector, width) - suits_all[0] - best);
        signs[SIGN_COMMON] = SHARPNESS * vector_dot(usual, vector, width);
        const lore_word *word = lore_find(k, l->example.words->pdata[i]);
        if (word && word->offered > 0)
            weigh_known(k, y, l, word, usual, signs);
    }
}

static void emit_vector(GString *out, const char *key, const float *vector, int width)
{
    emit_open(out, key, '[');
    for (int i = 0; vector && i < width; i++)
        emit_number(out, NULL, round(vector[i] * 1e6) / 1e6);
    emit_close(out, ']');
}

bool lore_write(const lore *k, const char *path, hepta_error *err)
{
    g_autoptr(GString) out = g_string_new("{");
    emit_string(out, "format", FORMAT);
    emit_integer(out, "format_version", LORE_FORMAT_VERSION);
    emit_string(out, "base", k->base);
    emit_vector(out, "weights", k->weights, SIGNS);
    emit_integer(out, "views", k->views);
    emit_vector(out, "sum", k->sum, k->width);
    emit_open(out, "words", '{');
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(k->words), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const lore_word *word = g_hash_table_lookup(k->words, name->data);
        emit_open(out, name->data, '{');
        emit_integer(out, "offered", word->offered);
        emit_integer(out, "secret", word->secret);
        emit_string(out, "theme", word->theme);
        emit_vector(out, "sum", word->sum, k->width);
        emit_close(out, '}');
    }
    g_string_append(out, "}}\n");
    return file_write(path, out->str, out->len, err);
}

static bool read_vector(json list, float *vector, int width)
{
    bool ok = list.kind == JSON_ARRAY && json_count(list) == (size_t)width;
    json_each (number, list)
        ok = ok && fabsf(vector[number.index] = (float)json_number(number.value, NAN)) < 1e9F;
    return ok;
}

static bool read_count(json holder, const char *key, int *count)
{
    int64_t value = 0;
    bool ok = json_integer(json_get(holder, key), &value) && value >= 0 && value < 1 << 24;
    *count = (int)value;
    return ok;
}

static bool read_word(lore *k, const char *name, json holder)
{
    if (!name || lore_find(k, name))
        return false;
    lore_word *word = find_or_add(k, name);
    word->theme = g_strdup(json_string(json_get(holder, "theme"), NULL));
    if (!read_count(holder, "offered", &word->offered) ||
        !read_count(holder, "secret", &word->secret) || k->offered > 1 << 30 ||
        word->secret > word->offered)
        return false;
    k->offered += word->offered;
    k->secret += word->secret;
    word->sum = word->secret ? g_new(float, k->width) : NULL;
    return !word->sum || read_vector(json_get(holder, "sum"), word->sum, k->width);
}

lore *lore_read(const char *path, hepta_error *err)
{
    g_autoptr(json_doc) doc = json_read(path, err);
    if (!doc)
        return NULL;
    json root = json_root(doc);
    if (json_number(json_get(root, "format_version"), 0) > LORE_FORMAT_VERSION) {
        error_set(err, HEPTA_BAD_MODEL, "%s: was written by a later release; use that one", path);
        return NULL;
    }
    g_autoptr(lore) k = lore_new(json_string(json_get(root, "base"), NULL),
                                 (int)MIN(json_count(json_get(root, "sum")), 1 << 16));
    bool ok = g_strcmp0(json_string(json_get(root, "format"), NULL), FORMAT) == 0 && k->base &&
              read_vector(json_get(root, "weights"), k->weights, SIGNS) &&
              read_vector(json_get(root, "sum"), k->sum, k->width) &&
              read_count(root, "views", &k->views);
    json_each (word, json_get(root, "words"))
        ok = ok && read_word(k, word.key, word.value);
    if (!ok)
        error_set(err, HEPTA_BAD_MODEL, "%s: is damaged; run 'hepta train words' again", path);
    return ok ? g_steal_pointer(&k) : NULL;
}
