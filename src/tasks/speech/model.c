#include "tasks/speech/model.h"

#include <math.h>

#include "nets/config.h"
#include "nn/checkpoint.h"
#include "nn/device.h"

/* The English-only models have one token fewer than this. */
enum { MULTILINGUAL_VOCABULARY = 51865 };

const hepta_known_model speech_models[] = {
    {SPEECH_DEFAULT_MODEL, "973afd24965f72e36ca33b3055d56a652f456b4d", "Apache-2.0", 966995080},
    {"openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", "Apache-2.0", 151061672},
    {"openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", "Apache-2.0", 290403936},
    {"openai/whisper-medium", "abdf7c39ab9d0397620ccaea8974cc764cd0953e", "Apache-2.0", 3055544304},
    {"openai/whisper-large-v3-turbo", "41f01f3fe87f28c78e2fbf8b568835947dd65ed9", "MIT",
     1617824864},
    {"openai/whisper-tiny.en", "87c7102498dcde7456f24cfd30239ca606ed9063", "Apache-2.0", 151060136},
    {"openai/whisper-base.en", "911407f4214e0e1d82085af863093ec0b66f9cd6", "Apache-2.0", 290401888},
    {"openai/whisper-small.en", "e8727524f962ee844a7319d92be39ac1bd25655a", "Apache-2.0",
     966992008},
    {0},
};

/* A model's files, with the small ones read. */
typedef struct {
    whisper_config sizes;
    json_doc *config, *generation;
    const char *tokens, *added_tokens;
    GPtrArray *weights;
} model_files;

static void model_files_clear(model_files *f)
{
    json_close(f->config);
    json_close(f->generation);
    if (f->weights)
        g_ptr_array_unref(f->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(model_files, model_files_clear)

/* The config is checked first, so that a model of another kind is not downloaded. */
static bool find_files(hub_model *source, model_files *f, hepta_error *err)
{
    const char *path = hub_file(source, (const char *[]){"config.json", NULL}, err);
    if (!path || !(f->config = json_read(path, err)))
        return false;
    if (!config_whisper(json_root(f->config), &f->sizes, err))
        return fail_within(err, "%s", path);
    if (!hub_optional_file(source, "generation_config.json", &path, err) ||
        (path && !(f->generation = json_read(path, err))))
        return false;
    if (!(f->tokens =
              hub_file(source, (const char *[]){"tokenizer.json", "vocab.json", NULL}, err)))
        return false;
    if (g_str_has_suffix(f->tokens, "vocab.json") &&
        !(f->added_tokens = hub_file(source, (const char *[]){"added_tokens.json", NULL}, err)))
        return false;
    return (f->weights = hub_weights(source, err)) != NULL;
}

bool speech_gather(hub_model *source, hepta_error *err)
{
    g_auto(model_files) files = {0};
    return find_files(source, &files, err);
}

static bool read_vocabulary(speech_model *m, const model_files *f, hepta_error *err)
{
    int count = f->sizes.vocabulary;
    m->vocabulary = byte_tokens_new(count);
    if (!byte_tokens_read(&m->vocabulary, f->tokens, err) ||
        (f->added_tokens && !byte_tokens_read(&m->vocabulary, f->added_tokens, err)))
        return false;
    const struct {
        int *id;
        const char *spelling;
    } specials[] = {{&m->end, "<|endoftext|>"},
                    {&m->start, "<|startoftranscript|>"},
                    {&m->translate, "<|translate|>"},
                    {&m->transcribe, "<|transcribe|>"},
                    {&m->no_timestamps, "<|notimestamps|>"}};
    for (size_t i = 0; i < G_N_ELEMENTS(specials); i++)
        if ((*specials[i].id = byte_tokens_find(&m->vocabulary, specials[i].spelling)) < 1)
            return fail(err, HEPTA_BAD_MODEL, "%s: has no token %s; use Whisper's own tokenizer",
                        f->tokens, specials[i].spelling);
    m->no_speech = m->no_timestamps - 1; /* spelled differently from one release to another */
    m->multilingual = count >= MULTILINGUAL_VOCABULARY;
    return true;
}

static void forbid(float *mask, int count, const model_files *f, const char *key)
{
    json list = json_get(json_root(f->generation), key);
    json_each (token, list.kind == JSON_ARRAY ? list : json_get(json_root(f->config), key)) {
        int64_t id;
        if (json_integer(token.value, &id) && id >= 0 && id < count)
            mask[id] = -INFINITY;
    }
}

static void load_masks(speech_model *m, nn_loader *l, const model_files *f)
{
    int count = f->sizes.vocabulary;
    g_autofree float *masks = g_new(float, (size_t)MASKS *count);
    float *text = masks + (size_t)MASK_TEXT * count,
          *first = masks + (size_t)MASK_FIRST_TEXT * count;
    for (int id = 0; id < count; id++) {
        text[id] = first[id] = id <= m->end ? 0 : -INFINITY;
        masks[MASK_LANGUAGE * count + id] = id > m->start && id < m->translate ? 0 : -INFINITY;
        masks[MASK_NO_SPEECH * count + id] = id == m->no_speech ? 0 : -INFINITY;
    }
    forbid(text, count, f, "suppress_tokens");
    forbid(first, count, f, "suppress_tokens");
    forbid(first, count, f, "begin_suppress_tokens");
    m->masks = nn_make_tensor(l, masks, MASKS, count);
}

static bool load_weights(speech_model *m, hub_model *source, const model_files *f, hepta_error *err)
{
    m->exact = g_str_equal(options_text(m->settings, NULL, "precision"), "f32");
    if (!(m->device = device_open(options_text(m->settings, NULL, "device"),
                                  m->exact ? NN_F32 : NN_INT8, err)))
        return false;
    /* Files are compared with their digests whenever they are new to us or have changed. */
    g_autoptr(checkpoint) weights =
        checkpoint_open(f->weights, m->exact ? NULL : nn_device_layout(m->device), err);
    if (!weights || (!checkpoint_is_packed(weights) && !hub_check(source, err)))
        return false;

    pool *threads = pool_open((int)options_number(m->settings, NULL, "threads"), err);
    nn_loader loader;
    bool ok =
        threads && nn_loader_start(&loader, m->device, threads, checkpoint_source(weights), err);
    if (ok) {
        ok = whisper_load(&m->net, &loader, &f->sizes, err);
        load_masks(m, &loader, f);
        ok = nn_loader_finish(&loader, err) && ok;
    }
    pool_close(threads);
    if (ok)
        checkpoint_keep(weights);
    return ok;
}

void *speech_open(const options *settings, const hepta_progress *progress, hepta_error *err)
{
    speech_model *m = g_new0(speech_model, 1);
    m->settings = settings;
    g_autoptr(hub_model) source =
        hub_open(options_text(settings, NULL, "model"), speech_models, HUB_DOWNLOAD, progress, err);
    g_auto(model_files) files = {0};
    int language;
    if (source && find_files(source, &files, err)) {
        if (read_vocabulary(m, &files, err) && speech_language(m, NULL, &language, err) &&
            load_weights(m, source, &files, err))
            return m;
        hub_advise(source, err);
    }
    speech_close(m);
    return NULL;
}

void speech_close(void *model)
{
    speech_model *m = model;
    nn_device_close(m->device);
    byte_tokens_clear(&m->vocabulary);
    g_free(m);
}

bool speech_language(const speech_model *m, const hepta_input *input, int *language,
                     hepta_error *err)
{
    /* "en-GB" and "EN" mean "en". */
    const char *given = options_text(m->settings, input, "language");
    g_autofree char *code = g_ascii_strdown(given, (gssize)strcspn(given, "-_"));
    bool detect = g_str_equal(code, "auto");
    if (!m->multilingual) {
        *language = LANGUAGE_ENGLISH_ONLY;
        return detect || g_str_equal(code, "en") ||
               fail(err, HEPTA_USAGE,
                    "language: this model knows only English, not '%s'; use a multilingual one",
                    given);
    }
    g_autofree char *spelling = g_strdup_printf("<|%s|>", code);
    *language = detect ? LANGUAGE_UNKNOWN : byte_tokens_find(&m->vocabulary, spelling);
    return detect || (*language > m->start && *language < m->translate) ||
           fail(err, HEPTA_USAGE,
                "language: the model does not know '%s'; give a code such as en, de or zh, or auto",
                given);
}

char *speech_language_code(const speech_model *m, int language)
{
    if (language == LANGUAGE_ENGLISH_ONLY)
        return g_strdup("en");
    const char *spelling = language == LANGUAGE_UNKNOWN ? NULL : m->vocabulary.spellings[language];
    return spelling && strlen(spelling) > 4 ? g_strndup(spelling + 2, strlen(spelling) - 4) : NULL;
}
