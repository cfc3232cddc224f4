/* Speech data sets, in the contest's layouts:
 *
 *     asr.jsonl, with a line {"key": N, "audio": "sample_N.wav", "transcript": "..."} a clip
 *     or only sample_N.wav files, each with an optional sample_N.txt, as in the finals
 *
 * in the folder that was named, or in its asr/ subfolder. */
#include "base/emit.h"
#include "base/file.h"
#include "base/text.h"
#include "tasks/speech/speech.h"

#define LIST "asr.jsonl"
#define NUMBERED "^sample_([0-9]{1,15})\\.[a-z0-9]+$"

const char *const speech_extensions[] = {".wav", ".flac", ".mp3",  ".ogg",  ".oga", ".opus", ".m4a",
                                         ".m4b", ".mp4",  ".mov",  ".webm", ".mka", ".mkv",  ".aac",
                                         ".aif", ".aiff", ".au",   ".caf",  ".amr", ".3gp",  ".wma",
                                         ".avi", ".mpga", ".mpeg", ".w64",  ".wv",  ".sph",  NULL};

/* The path of the list of clips, or NULL. */
static char *find_list(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return file_has_extension(path, (const char *[]){".jsonl", NULL}) ? g_strdup(path) : NULL;
    static const char *const places[] = {LIST, "asr/" LIST};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *list = g_build_filename(path, places[i], NULL);
        if (g_file_test(list, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&list);
    }
    return NULL;
}

/* The clips of a folder that holds numbered ones and no others, at any depth; else NULL. */
static GPtrArray *find_numbered(const char *path)
{
    hepta_error ignored;
    g_autoptr(GPtrArray) names = folder_list(path, speech_extensions, &ignored);
    g_autoptr(GRegex) numbered = g_regex_new(NUMBERED, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (!g_regex_match(numbered, names->pdata[i], 0, NULL))
            return NULL;
    return names && names->len ? g_steal_pointer(&names) : NULL;
}

bool speech_recognise(const char *path)
{
    g_autofree char *list = find_list(path);
    g_autoptr(GPtrArray) numbered = list ? NULL : find_numbered(path);
    return list || numbered;
}

/* The transcript in a clip's own text file, if it has one. */
static bool read_beside(hepta_dataset *set, dataset_entry *entry, hepta_error *err)
{
    const char *clip = entry->item.path, *dot = strrchr(clip, '.');
    g_autofree char *path =
        g_strdup_printf("%.*s.txt", (int)(dot ? (size_t)(dot - clip) : strlen(clip)), clip);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(GString) text = text_read(path, err);
    if (!text)
        return false;
    g_string_replace(text, "\r\n", " ", 0);
    entry->item.truth =
        g_string_chunk_insert(set->strings, g_strstrip(g_strdelimit(text->str, "\n", ' ')));
    entry->truth_size = strlen(entry->item.truth);
    return true;
}

static bool add_clip(hepta_dataset *set, const char *folder, const char *name, dataset_entry entry,
                     hepta_error *err)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    entry.item.name = g_string_chunk_insert(set->strings, name);
    entry.item.path = g_string_chunk_insert(set->strings, path);
    if (!entry.item.truth && !read_beside(set, &entry, err))
        return false;
    g_array_append_val(set->entries, entry);
    return true;
}

/* A member by name in any letter case. */
static json member(json object, const char *name)
{
    json_each (field, object)
        if (field.key && g_ascii_strcasecmp(field.key, name) == 0)
            return field.value;
    return (json){0};
}

static bool read_line(hepta_dataset *set, const char *folder, const char *line, hepta_error *err)
{
    g_autoptr(json_doc) doc = json_parse(line, strlen(line), err);
    if (json_root(doc).kind != JSON_OBJECT)
        return fail(err, HEPTA_BAD_INPUT,
                    "not a JSON object; write each clip on one line, as {\"audio\": \"a.wav\", "
                    "\"transcript\": \"...\"}");
    json audio = member(json_root(doc), "audio"), transcript = member(json_root(doc), "transcript");
    if (audio.kind != JSON_STRING)
        return fail(err, HEPTA_BAD_INPUT, "\"audio\" is %s; give the clip's file name",
                    json_describe(audio));
    if (transcript.kind > JSON_NULL && transcript.kind != JSON_STRING)
        return fail(err, HEPTA_BAD_INPUT, "\"transcript\" is %s; give a string",
                    json_describe(transcript));

    /* `split` writes under these names, and `judge` sends what they point to. */
    g_autofree char *name = g_strdelimit(g_strdup(json_string(audio, NULL)), "\\", '/');
    if (!path_stays_inside(name))
        return fail(err, HEPTA_BAD_INPUT,
                    "\"audio\" is '%s'; give a relative path inside the data set's folder", name);

    dataset_entry entry = {.record = g_string_chunk_insert(set->strings, line)};
    if (!json_integer(member(json_root(doc), "key"), &entry.item.key))
        entry.item.key = set->entries->len;
    const char *truth = json_string(transcript, &entry.truth_size);
    if (truth)
        entry.item.truth = g_string_chunk_insert_len(set->strings, truth, (gssize)entry.truth_size);
    return add_clip(set, folder, name, entry, err);
}

static bool read_list(hepta_dataset *set, const char *path, hepta_error *err)
{
    g_autoptr(GString) text = text_read(path, err);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!text)
        return false;
    g_string_replace(text, "\r\n", "\n", 0);
    char *rest = text->str;
    for (size_t number = 1; rest; number++) {
        char *line = g_strstrip(strsep(&rest, "\r\n"));
        if (*line && !read_line(set, folder, line, err))
            return fail_within(err, "%s:%zu", path, number);
    }
    return true;
}

bool speech_read(hepta_dataset *set, hepta_error *err)
{
    g_autofree char *list = find_list(set->path);
    if (list)
        return read_list(set, list, err);
    g_autoptr(GPtrArray) names = find_numbered(set->path);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        dataset_entry entry = {.item.key = g_ascii_strtoll(strchr(name, '_') + 1, NULL, 10)};
        if (!add_clip(set, set->path, name, entry, err))
            return false;
    }
    return true;
}

static void append_line(GString *list, const hepta_item *item)
{
    emit_open(list, NULL, '{');
    emit_integer(list, "key", item->key);
    emit_string(list, "audio", item->name);
    if (item->truth)
        emit_string(list, "transcript", item->truth);
}

static bool write_list(const char *folder, const GString *list, hepta_error *err)
{
    g_autofree char *path = g_build_filename(folder, LIST, NULL);
    return file_write(path, list->str, list->len, err);
}

bool speech_write(const hepta_dataset *set, const char *folder, hepta_error *err)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < set->entries->len; i++) {
        const dataset_entry *entry = dataset_at(set, i);
        append_line(list, &entry->item);

        /* The members that hepta does not read come along. */
        g_autoptr(json_doc) doc =
            entry->record ? json_parse(entry->record, strlen(entry->record), err) : NULL;
        json_each (field, json_root(doc)) {
            g_autofree char *key = g_ascii_strdown(field.key, -1);
            g_autofree char *value = json_print(field.value);
            if (!g_strv_contains((const char *[]){"key", "audio", "transcript", NULL}, key))
                emit_raw(list, field.key, value);
        }
        g_string_append(list, "}\n");
    }
    return write_list(folder, list, err);
}

bool speech_demo(const char *folder, hepta_error *err)
{
    static const char *const sentences[] = {
        "The scout has reached the northern gate and is waiting for further orders.",
        "All units should return to base before the weather gets any worse.",
        "We have found the missing drone, and the team will bring it home in the morning.",
    };
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++) {
        g_autofree char *name = g_strdup_printf("sample_%zu.wav", i);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        const char *command[] = {"espeak-ng", "-v", "en-us",      "-s", "150",
                                 "-w",        path, sentences[i], NULL};
        g_autoptr(GError) problem = NULL;
        int status;
        if (!g_spawn_sync(NULL, (char **)command, NULL,
                          G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL,
                          &status, &problem) ||
            !g_spawn_check_wait_status(status, &problem))
            return fail(err, HEPTA_IO, "%s: espeak-ng could not speak it (%s); install espeak-ng",
                        path, problem->message);
        append_line(list, &(hepta_item){.name = name, .key = (int64_t)i, .truth = sentences[i]});
        g_string_append(list, "}\n");
    }
    return write_list(folder, list, err);
}
