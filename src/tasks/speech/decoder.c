#include "tasks/speech/decoder.h"

#include <math.h>

#include "tasks/speech/cut.h"

enum {
    LONGEST_PROMPT = 4,
    /* Fast English is 6 tokens a second; scripts that are spelled in bytes take far more. */
    ENGLISH_TOKENS_A_SECOND = 8,
    OTHER_TOKENS_A_SECOND = 24,
    SPARE_TOKENS = 16,
    LOOP_REPEATS = 3,
};

/* Bounds on the probability of no speech, and on the mean log probability of a token. */
#define NO_SPEECH_LIKELY 0.4F
#define NO_SPEECH_SURE 0.85F
#define LOG_UNSURE (-0.5F)
#define LOG_GUESSING (-1.5F)

G_STATIC_ASSERT(DECODER_MAX_BATCH *LONGEST_PROMPT <= WHISPER_MAX_ROWS);

typedef struct {
    reading *reading; /* NULL if the slot is free */
    whisper_state state;
    int *tokens;       /* [text_positions]: the prompt, then the text */
    int prompt, count; /* tokens of the prompt, and in all */
    int fed;           /* tokens that the network has seen */
    int budget;        /* the most that `count` could honestly be */
    float no_speech;   /* a probability */
    float log_sum;     /* of the text tokens' probabilities */
    bool brief;        /* the sound has room for only a word or two */
} slot;

struct decoder {
    const speech_model *model;
    nn_stream *stream;
    float *features;
    int english;
    int batch, busy;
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
    d->batch = batch;
    for (int i = 0; i < batch; i++)
        d->slots[i].tokens = g_new(int, m->net.config.text_positions);
    return d;
}

void decoder_close(decoder *d)
{
    if (!d)
        return;
    for (int i = 0; i < d->batch; i++) {
        whisper_state_close(d->stream, &d->slots[i].state);
        g_free(d->slots[i].tokens);
    }
    nn_stream_close(d->stream);
    g_free(d->features);
    g_free(d);
}

bool decoder_has_room(const decoder *d)
{
    return d->busy < d->batch;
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
    mel_compute(&m->net.mel, d->stream, pcm, samples, cut_gain(pcm, samples), WHISPER_FRAMES,
                d->features);
    whisper_listen(&m->net, d->stream, whisper_encode(&m->net, d->stream, d->features), &s->state);
    nn_release(d->stream, mark);

    nn_tensor logits =
        whisper_decode(&m->net, d->stream, &(whisper_row){&s->state, m->start, 0}, 1);
    s->no_speech = expf(choose_one(d, logits, MASK_NO_SPEECH).log_probability);
    s->brief = samples < 2 * MEL_RATE;
    r->speech = s->no_speech < NO_SPEECH_LIKELY;
    if (r->language == LANGUAGE_UNKNOWN)
        r->language = choose_one(d, logits, MASK_LANGUAGE).index;
    nn_release(d->stream, mark);
}

bool decoder_start(decoder *d, reading *r, const float *pcm, int samples, hepta_error *err)
{
    const speech_model *m = d->model;
    slot *s = d->slots;
    while (s->reading)
        s++;
    /* A slot's caches are large, so they are made when it is first needed. */
    if (!s->state.text.memory)
        s->state = whisper_state_open(&m->net, d->stream);
    listen(d, s, r, pcm, samples);
    if (!nn_check(d->stream, err)) {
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
    s->log_sum = 0;
    int rate = r->language == d->english ? ENGLISH_TOKENS_A_SECOND : OTHER_TOKENS_A_SECOND;
    s->budget =
        MIN(m->net.config.text_positions, s->prompt + SPARE_TOKENS + samples * rate / MEL_RATE);
    s->reading = r;
    r->state = READING_UNDER_WAY;
    d->busy++;
    return true;
}

int decoder_unloop(const int *tokens, int count)
{
    int keep = count;
    for (int period = 1; period * LOOP_REPEATS <= count; period++) {
        int start = count - period;
        while (start > 0 && tokens[start - 1] == tokens[start - 1 + period])
            start--;
        if (count - start >= period * LOOP_REPEATS)
            keep = MIN(keep, start + period);
    }
    return keep;
}

/* Given only noise, Whisper still writes something ("you"), but doubts both that there is speech
 * and its own words. It doubts a clip of one real word too, so that needs more to be dropped. */
static bool heard_nothing(const slot *s)
{
    float mean_log = s->log_sum / (float)(s->count - s->prompt + 1);
    if (s->no_speech > NO_SPEECH_SURE)
        return mean_log < LOG_UNSURE;
    return s->no_speech > NO_SPEECH_LIKELY && mean_log < LOG_GUESSING && !s->brief;
}

static void conclude(decoder *d, slot *s, reading_state state)
{
    reading *r = s->reading;
    const int *text = s->tokens + s->prompt;
    int count = heard_nothing(s) ? 0 : s->count - s->prompt;
    r->state = count ? state : READING_DONE;
    if (state == READING_RUNAWAY)
        count = decoder_unloop(text, count);
    r->text = g_strstrip(byte_tokens_decode(&d->model->vocabulary, text, count));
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
        s->log_sum += choice.log_probability;
        if (choice.index == m->end)
            conclude(d, s, READING_DONE);
        else if (s->count == s->budget)
            conclude(d, s, READING_RUNAWAY);
        else
            s->tokens[s->count++] = choice.index;
    }
    return true;
}
