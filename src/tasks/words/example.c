#include "tasks/words/example.h"

static size_t trim(const char **word)
{
    *word += strspn(*word, " \t\r\n");
    size_t length = strlen(*word);
    while (length && g_ascii_isspace((*word)[length - 1]))
        length--;
    return length;
}

bool words_match(const char *a, const char *b)
{
    size_t length = trim(&a);
    return length == trim(&b) && g_ascii_strncasecmp(a, b, length) == 0;
}

bool words_find(json list, const char *word, size_t *index)
{
    json_each (element, list) {
        const char *listed = json_string(element.value, NULL);
        *index = element.index;
        if (listed && words_match(listed, word))
            return true;
    }
    return false;
}

const char *words_at(json list, size_t index)
{
    json_each (element, list)
        if (element.index == index)
            return json_string(element.value, NULL);
    return NULL;
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The answer must not depend on the order of the list, nor spend two places on one word. */
static bool settle_words(example *e, const char *field, hepta_status status, hepta_error *err)
{
    if (e->words->len > EXAMPLE_MOST_WORDS)
        return fail(err, HEPTA_TOO_LARGE, "%s: %s has %u words, and the limit is %d; give fewer",
                    e->name, field, e->words->len, EXAMPLE_MOST_WORDS);
    g_ptr_array_sort(e->words, by_bytes);
    for (guint i = e->words->len; i-- > 0;) {
        const char *word = e->words->pdata[i];
        if (strlen(word) > EXAMPLE_LONGEST_WORD || !g_utf8_validate(word, -1, NULL))
            return fail(err, status, "%s: %s: give each word as at most %d bytes of UTF-8", e->name,
                        field, EXAMPLE_LONGEST_WORD);
        bool needless = words_match(word, "");
        for (guint earlier = 0; !needless && earlier < i; earlier++)
            needless = words_match(e->words->pdata[earlier], word);
        if (needless)
            g_ptr_array_remove_index(e->words, i);
    }
    return e->words->len > 0 ||
           fail(err, status, "%s: %s has no words; give the candidates", e->name, field);
}

static bool read_words(example *e, json holder, const char *listed, hepta_status status,
                       hepta_error *err)
{
    json list = json_get(holder, "word_choices");
    if (list.kind == JSON_ABSENT && listed) {
        g_auto(GStrv) words = g_strsplit(listed, ",", EXAMPLE_MOST_WORDS + 1);
        for (char **word = words; *word; word++)
            g_ptr_array_add(e->words, g_strdup(g_strstrip(*word)));
        return settle_words(e, "words", HEPTA_USAGE, err);
    }
    if (holder.kind == JSON_ABSENT)
        return fail(err, HEPTA_USAGE, "%s: the candidates are missing; give --words a,b,c",
                    e->name);
    if (list.kind != JSON_ARRAY)
        return fail(err, status, "%s: word_choices is %s; give a list of words", e->name,
                    json_describe(list));
    json_each (word, list) {
        if (word.value.kind != JSON_STRING)
            return fail(err, status, "%s: word_choices[%zu] is %s; give a string", e->name,
                        word.index, json_describe(word.value));
        if (word.index <= EXAMPLE_MOST_WORDS)
            g_ptr_array_add(e->words, g_strdup(json_string(word.value, NULL)));
    }
    return settle_words(e, "word_choices", status, err);
}

/* Only the last part of image_path counts, so no metadata can name a file elsewhere. */
static bool read_folder(example *e, const char *folder, const char *listed, hepta_error *err)
{
    g_autofree char *path = g_build_filename(folder, EXAMPLE_METADATA, NULL);
    if (!(e->metadata = json_read(path, err)))
        return false;
    const char *named = json_string(json_get(json_root(e->metadata), "image_path"), NULL);
    g_autofree char *slashed = g_strdelimit(g_strdup(named ? named : "image.png"), "\\", '/');
    g_autofree char *file = g_path_get_basename(slashed);
    e->path = g_build_filename(folder, file, NULL);
    return read_words(e, json_root(e->metadata), listed, HEPTA_BAD_INPUT, err);
}

/* A malformed instance is a fault of the request, not of one picture. */
static bool read_instance(example *e, const hepta_input *input, const char *listed,
                          hepta_error *err)
{
    g_autoptr(json_doc) doc = json_parse(input->bytes, input->size, err);
    if (!doc)
        return fail_within(err, "%s", e->name);
    json encoded = json_get(json_root(doc), "b64");
    if (encoded.kind != JSON_STRING)
        return fail(err, HEPTA_USAGE, "%s.b64 is %s; give the whole file as a base64 string",
                    e->name, json_describe(encoded));
    e->bytes = g_base64_decode(json_string(encoded, NULL), &e->size);
    return read_words(e, json_root(doc), listed, HEPTA_USAGE, err);
}

bool example_read(example *e, const hepta_input *input, const char *listed, hepta_error *err)
{
    *e = (example){.name = g_strdup(input->name), .words = g_ptr_array_new_with_free_func(g_free)};
    if (input->path && g_file_test(input->path, G_FILE_TEST_IS_DIR))
        return read_folder(e, input->path, listed, err);
    if (!input->path && input->size && *(const char *)input->bytes == '{')
        return read_instance(e, input, listed, err);
    e->path = g_strdup(input->path);
    e->bytes = g_memdup2(input->bytes, e->size = input->size);
    return read_words(e, (json){0}, listed, HEPTA_USAGE, err);
}

void example_clear(example *e)
{
    g_free(e->name);
    g_free(e->path);
    g_free(e->bytes);
    if (e->words)
        g_ptr_array_unref(e->words);
    json_close(e->metadata);
    *e = (example){0};
}
