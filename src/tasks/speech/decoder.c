#include "tasks/speech/decoder.h"

#include <math.h>

#include "tasks/speech/doubt.h"
#include "tasks/speech/level.h"

enum {
    LONGEST_PROMPT = 4,
    /* Fast English is 6 tokens a second; scripts that are spelled in bytes take far more. */
    ENGLISH_TOKENS_A_SECOND = 8,
    OTHER_TOKENS_A_SECOND = 24,
    SPARE_TOKENS = 16,
};

G_STATIC_ASSERT(DECODER_MAX_BATCH *LONGEST_PROMPT <= WHISPER_MAX_ROWS);

typedef struct {
    reading *reading; /* NULL if the slot is free */
    whisper_state state;
    int *tokens;       /* [text_positions]: the prompt, then the text */
    int prompt, count; /* tokens of the prompt, and in all */
    int fed;           /* tokens that the network has seen */
    int budget;        /* the most that `count` could honestly be */
    float no_speech;   /* a probability */
    float *logs;       /* [text_positions + 1]: each text token's log probability, then the end's */
    int samples;
    float voiced_s;
} slot;

struct decoder {
    const speech_model *model;
    nn_stream *stream;
    float *features;
    int english;
    bool thin; /* the padding */
    int batch, busy;
    bool cramped; /* memory ran out: only slots that have their caches may be used */
    slot slots[DECODER_MAX_BATCH];
};

decoder *decoder_open(const speech_model *m, pool *threads, int batch, hepta_error *err)
{
    nn_stream *stream = nn_stream_open(m->device, threads, err);
    if (!stream)
        return NULL;
    decoder *d = g_new0(decoder, 1);
    d->model = m;
    d->stream = stream;
    d->features = g_new0(float, mel_scratch(&m->net.mel, WHISPER_FRAMES));
    d->english =
        m->multilingual ? byte_tokens_find(&m->vocabulary, "<|en|>") : LANGUAGE_ENGLISH_ONLY;
    d->thin = !m->exact && g_str_equal(options_text(m->settings, NULL, "padding"), "thin");
    d->batch = batch;
    for (int i = 0; i < batch; i++) {
        d->slots[i].tokens = g_new(int, m->net.config.text_positions);
        d->slots[i].logs = g_new(float, m->net.config.text_positions + 1);
    }
    return d;
}

void decoder_close(decoder *d)
{
    if (!d)
        return;
    for (int i = 0; i < d->batch; i++) {
        whisper_state_close(d->stream, &d->slots[i].state);
        g_free(d->slots[i].tokens);
        g_free(d->slots[i].logs);
    }
    nn_stream_close(d->stream);
    g_free(d->features);
    g_free(d);
}

/* A free slot, for choice one that has its caches; or -1. */
static int free_slot(const decoder *d)
{
    int bare = -1;
    for (int i = d->batch - 1; i >= 0; i--) {
        if (!d->slots[i].reading && d->slots[i].state.text.memory)
            return i;
        bare = d->slots[i].reading ? bare : i;
    }
    return d->cramped && d->busy ? -1 : bare;
}

bool decoder_has_room(const decoder *d)
{
    return free_slot(d) >= 0;
}

bool decoder_shrink(decoder *d)
{
    bool freed = false;
    for (int i = 0; i < d->batch; i++)
        if (!d->slots[i].reading && d->slots[i].state.text.memory) {
            whisper_state_close(d->stream, &d->slots[i].state);
            freed = true;
        }
    d->cramped = true;
    return freed || d->busy;
}

bool decoder_is_idle(const decoder *d)
{
    return d->busy == 0;
}

void decoder_drop(decoder *d, const reading *r)
{
    for (int i = 0; i < d->batch; i++)
        if (d->slots[i].reading == r) {
            d->slots[i].reading = NULL;
            d->busy--;
        }
}

static nn_choice choose_one(decoder *d, nn_tensor logits, int mask)
{
    nn_choice choice = {0};
    nn_choose(d->stream, &choice, logits, d->model->masks, &mask);
    return choice;
}

/* After the start token, the model says which language it hears, or that it hears no speech. */
static void listen(decoder *d, slot *s, reading *r, const float *pcm, int samples)
{
    const speech_model *m = d->model;
    int mark = nn_mark(d->stream);
    mel_compute(&m->net.mel, d->stream, pcm, samples, level_gain(pcm, samples), WHISPER_FRAMES,
                d->features);
    whisper_listen(
        &m->net, d->stream,
        whisper_encode(&m->net, d->stream, d->features, d->thin ? samples : WHISPER_SAMPLES),
        &s->state);
    nn_release(d->stream, mark);

    nn_tensor logits =
        whisper_decode(&m->net, d->stream, &(whisper_row){&s->state, m->start, 0}, 1);
    s->no_speech = expf(choose_one(d, logits, MASK_NO_SPEECH).log_probability);
    s->samples = samples;
    s->voiced_s = level_voiced_seconds(pcm, samples);
    r->speech = s->no_speech < DOUBT_NO_SPEECH;
    if (r->language == LANGUAGE_UNKNOWN)
        r->language = choose_one(d, logits, MASK_LANGUAGE).index;
    nn_release(d->stream, mark);
}

bool decoder_start(decoder *d, reading *r, const float *pcm, int samples, hepta_error *err)
{
    const speech_model *m = d->model;
    slot *s = &d->slots[free_slot(d)];
    d->cramped &= d->busy > 0;
    /* The largest step's logits are taken first, so that it is a start that finds memory short. */
    int mark = nn_mark(d->stream);
    nn_exact_scratch(d->stream, d->batch * (LONGEST_PROMPT - 1), m->net.config.vocabulary);
    nn_release(d->stream, mark);
    /* A slot's caches are large, so they are made when it is first needed. */
    if (!s->state.text.memory)
        s->state = whisper_state_open(&m->net, d->stream);
    int language = r->language;
    listen(d, s, r, pcm, samples);
    if (!nn_check(d->stream, err)) {
        r->language = language;
        whisper_state_close(d->stream, &s->state);
        return false;
    }

    s->count = 0;
    s->tokens[s->count++] = m->start;
    if (m->multilingual) {
        s->tokens[s->count++] = r->language;
        s->tokens[s->count++] = m->transcribe;
    }
    s->tokens[s->count++] = m->no_timestamps;
    s->prompt = s->count;
    s->fed = 1;
    int rate = r->language == d->english ? ENGLISH_TOKENS_A_SECOND : OTHER_TOKENS_A_SECOND;
    s->budget =
        MIN(m->net.config.text_positions, s->prompt + SPARE_TOKENS + samples * rate / MEL_RATE);
    s->reading = r;
    r->state = READING_UNDER_WAY;
    d->busy++;
    return true;
}

static void conclude(decoder *d, slot *s, bool overran)
{
    reading *r = s->reading;
    const int *text = s->tokens + s->prompt;
    verdict v = doubt(&(hearing){text, s->logs + s->prompt, s->count - s->prompt, s->samples,
                                 s->no_speech, overran, s->voiced_s});
    r->state = v.lost ? READING_LOST : READING_DONE;
    r->text = g_strstrip(byte_tokens_decode(&d->model->vocabulary, text, v.keep));
    if (strspn(r->text, ". ") == strlen(r->text))
        *r->text = '\0';
    decoder_drop(d, r);
}

bool decoder_step(decoder *d, hepta_error *err)
{
    const speech_model *m = d->model;
    whisper_row rows[WHISPER_MAX_ROWS];
    int masks[WHISPER_MAX_ROWS], last_row[DECODER_MAX_BATCH] = {0}, count = 0;
    for (int i = 0; i < d->batch; i++) {
        slot *s = &d->slots[i];
        for (; s->reading && s->fed < s->count; s->fed++) {
            rows[count] = (whisper_row){&s->state, s->tokens[s->fed], s->fed};
            masks[count] = s->count == s->prompt ? MASK_FIRST_TEXT : MASK_TEXT;
            last_row[i] = count++;
        }
    }
    nn_choice choices[WHISPER_MAX_ROWS];
    int mark = nn_mark(d->stream);
    nn_choose(d->stream, choices, whisper_decode(&m->net, d->stream, rows, count), m->masks, masks);
    nn_release(d->stream, mark);
    if (!nn_check(d->stream, err))
        return false;

    for (int i = 0; i < d->batch; i++) {
        slot *s = &d->slots[i];
        if (!s->reading)
            continue;
        nn_choice choice = choices[last_row[i]];
        s->logs[s->count] = choice.log_probability;
        if (choice.index == m->end || s->count == s->budget)
            conclude(d, s, choice.index != m->end);
        else
            s->tokens[s->count++] = choice.index;
    }
    return true;
}
