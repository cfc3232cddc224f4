/* Clips take turns at the decoder's free slots, so a short one never waits for the end of a long
 * one, and a long one alone fills the batch with its own windows. */
#include "tasks/speech/solver.h"

#include "nn/device.h"
#include "tasks/speech/clip.h"

/* Clips are let in several at a time, so that their sound is decoded in parallel. */
enum { WAVE = 4, MOST_CLIPS = DECODER_MAX_BATCH + WAVE };

enum { CPU_BATCH = 6, GPU_BATCH = 16 };

typedef struct {
    const speech_model *model;
    pool *threads;
    decoder *decoder;
    int most_clips;
    GQueue clips; /* whose turn is next comes first */
} speech_work;

void *speech_work_open(const void *model, hepta_error *err)
{
    speech_work *work = g_new0(speech_work, 1);
    work->model = model;
    int batch = (int)options_number(work->model->settings, NULL, "batch");
    if (batch == 0)
        batch = device_is_gpu(work->model->device) ? GPU_BATCH : CPU_BATCH;
    work->most_clips = batch + WAVE;
    work->threads = pool_open((int)options_number(work->model->settings, NULL, "threads"), err);
    if (work->threads && (work->decoder = decoder_open(model, work->threads, batch, err)))
        return work;
    speech_work_close(work);
    return NULL;
}

void speech_work_close(void *opaque)
{
    speech_work *work = opaque;
    decoder_close(work->decoder);
    pool_close(work->threads);
    g_free(work);
}

static void admit(speech_work *work, const hepta_feed *feed)
{
    /* Wait while clips that were let in have yet to begin. */
    for (GList *link = work->clips.head; link; link = link->next) {
        const clip *c = link->data;
        if (c->done == 0 && c->windows.head && clip_waiting(c) == c->windows.head->data)
            return;
    }
    hepta_input input;
    for (int i = 0;
         i < WAVE && (int)work->clips.length < work->most_clips && feed->next(feed->user, &input);
         i++)
        g_queue_push_nth(&work->clips, clip_open(work->model, &input), i);
}

static void read_one(void *clips, int index, int worker)
{
    clip_read(((clip **)clips)[index]);
}

static void read_all(speech_work *work)
{
    clip *hungry[MOST_CLIPS];
    int count = 0;
    for (GList *link = work->clips.head; link; link = link->next)
        if (clip_is_hungry(link->data))
            hungry[count++] = link->data;
    pool_run(work->threads, count, read_one, hungry);
}

/* Starts one window, if there is room and one is waiting. */
static bool start_window(speech_work *work)
{
    for (GList *link = work->clips.head; link && decoder_has_room(work->decoder);
         link = link->next) {
        clip *c = link->data;
        window *w = c->error.status == HEPTA_OK ? clip_waiting(c) : NULL;
        if (!w)
            continue;
        /* A clip's language is that of the first window in which someone speaks. */
        if (w->reading.language == LANGUAGE_UNKNOWN)
            w->reading.language = c->language;
        hepta_error err;
        w->started = decoder_start(work->decoder, &w->reading, w->pcm, w->samples, &err);
        if (w->started && w->reading.speech && w->halvings == 0)
            c->language = w->reading.language;
        if (!w->started && err.status == HEPTA_NO_MEMORY && decoder_shrink(work->decoder))
            return false;
        if (!w->started)
            error_set(&c->error, err.status, "%s: %s", c->input.name, err.message);
        g_queue_unlink(&work->clips, link);
        g_queue_push_tail_link(&work->clips, link);
        return true;
    }
    return false;
}

static void step(speech_work *work)
{
    hepta_error err;
    if (decoder_is_idle(work->decoder) || decoder_step(work->decoder, &err))
        return;
    for (GList *link = work->clips.head; link; link = link->next) {
        clip *c = link->data;
        error_set(&c->error, err.status, "%s: %s", c->input.name, err.message);
    }
}

/* Returns whether any clip was answered. */
static bool deliver(speech_work *work, const hepta_feed *feed)
{
    guint before = work->clips.length;
    for (GList *link = work->clips.head, *next; link; link = next) {
        clip *c = link->data;
        next = link->next;
        clip_collect(c);
        if (!clip_is_finished(c)) {
            if (feed->advance(feed->user, c->input.tag, c->done))
                continue;
            error_set(&c->error, HEPTA_CANCELLED, "%s: cancelled", c->input.name);
        }
        hepta_answer answer = clip_answer(c, work->model);
        void *tag = c->input.tag;
        g_queue_delete_link(&work->clips, link);
        clip_close(c, work->decoder);
        feed->done(feed->user, tag, &answer);
    }
    return work->clips.length < before;
}

void speech_solve(void *opaque, const hepta_feed *feed)
{
    speech_work *work = opaque;
    bool answered;
    do {
        admit(work, feed);
        read_all(work);
        if (!start_window(work))
            step(work);
        answered = deliver(work, feed);
    } while (answered || work->clips.length);
}

double speech_measure(const hepta_input *input)
{
    hepta_error ignored;
    g_autoptr(audio) sound = audio_open(input, MEL_RATE, &ignored);
    return sound ? audio_measure(sound) : 0;
}
