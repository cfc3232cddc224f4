#include "tasks/speech/clip.h"

#include "base/emit.h"
#include "base/text.h"
#include "tasks/speech/cut.h"
#include "tasks/speech/level.h"
#include "tasks/speech/seam.h"

enum {
    MOST_HALVINGS = 3, /* so a window's sound is heard four times at worst */
    MOST_WINDOWS = DECODER_MAX_BATCH,
};

clip *clip_open(const speech_model *m, const hepta_input *input)
{
    clip *c = g_new0(clip, 1);
    c->input = *input;
    c->text = g_string_new(NULL);
    if (!speech_language(m, input, &c->language, &c->error))
        error_prefix(&c->error, "%s", input->name);
    return c;
}

static void window_close(window *w)
{
    g_free(w->reading.text);
    g_free(w->pcm);
    g_free(w);
}

void clip_close(clip *c, decoder *d)
{
    for (window *w; (w = g_queue_pop_head(&c->windows)); window_close(w))
        decoder_drop(d, &w->reading);
    audio_close(c->sound);
    g_free(c->ahead);
    g_string_free(c->text, TRUE);
    g_free(c);
}

/* A silent window is born done, with no text. */
static window *window_open(const float *pcm, int samples, int overlap, double share)
{
    window *w = g_new(window, 1);
    *w = (window){.samples = samples,
                  .overlap = overlap,
                  .share = share,
                  .reading.language = LANGUAGE_UNKNOWN};
    if (level_is_silent(pcm, samples)) {
        w->started = true;
        w->reading.state = READING_DONE;
    } else {
        w->pcm = g_memdup2(pcm, sizeof *pcm * samples);
    }
    return w;
}

window *clip_waiting(const clip *c)
{
    for (GList *link = c->windows.head; link; link = link->next)
        if (!((window *)link->data)->started)
            return link->data;
    return NULL;
}

bool clip_is_hungry(const clip *c)
{
    return c->error.status == HEPTA_OK && !c->ended && !clip_waiting(c) &&
           c->windows.length < MOST_WINDOWS;
}

void clip_read(clip *c)
{
    if (!c->sound) {
        if (!(c->sound = audio_open(&c->input, MEL_RATE, &c->error)))
            return;
        c->ahead = g_new(float, CUT_LOOKAHEAD);
    }
    int got;
    if (!audio_read(c->sound, c->ahead + c->held, CUT_LOOKAHEAD - c->held, &got, &c->error))
        return;
    c->held += got;
    c->samples += got;
    if (c->input.limit > 0 && (double)c->samples > c->input.limit * MEL_RATE) {
        error_set(&c->error, HEPTA_TOO_LARGE,
                  "%s: longer than the limit of %s seconds; send it in parts", c->input.name,
                  text_fixed(c->input.limit, 0).text);
        return;
    }

    cut at = cut_window(c->ahead, c->held);
    double share = audio_fraction(c->sound) * (double)(c->samples - c->held + at.end) /
                   (double)MAX(c->samples, 1);
    g_queue_push_tail(&c->windows, window_open(c->ahead, at.end, c->overlap, share));
    c->overlap = at.end - at.next;
    c->held -= at.next;
    memmove(c->ahead, c->ahead + at.next, sizeof *c->ahead * c->held);
    if (c->held == 0) {
        c->ended = true;
        c->flaw = audio_flaw(c->sound);
        g_clear_pointer(&c->sound, audio_close);
        g_clear_pointer(&c->ahead, g_free);
    }
}

/* The decoder rarely loses its way in a shorter window, so two halves get the text back. */
static void halve(clip *c, GList *link)
{
    window *w = link->data;
    cut at = cut_in_half(w->pcm, w->samples);
    window *halves[] = {
        window_open(w->pcm, at.end, w->overlap, w->share),
        window_open(w->pcm + at.next, w->samples - at.next, at.end - at.next, w->share)};
    for (int i = 0; i < 2; i++) {
        halves[i]->halvings = w->halvings + 1;
        halves[i]->reading.language = w->reading.language;
    }
    link->data = halves[0];
    g_queue_insert_after(&c->windows, link, halves[1]);
    window_close(w);
}

void clip_collect(clip *c)
{
    for (GList *link = c->windows.head; link; link = link->next) {
        const window *w = link->data;
        if (w->reading.state == READING_LOST && w->halvings < MOST_HALVINGS &&
            w->samples >= CUT_HALVABLE)
            halve(c, link);
    }
    for (window *w;
         (w = g_queue_peek_head(&c->windows)) && w->reading.state != READING_UNDER_WAY;) {
        const char *text = w->reading.text ? w->reading.text : "";
        seam_join(c->text, text, c->after_text ? (double)w->overlap / MEL_RATE : 0);
        c->after_text = *text;
        c->done = w->share;
        window_close(g_queue_pop_head(&c->windows));
    }
}

bool clip_is_finished(const clip *c)
{
    return c->error.status != HEPTA_OK || (c->ended && c->windows.length == 0);
}

hepta_answer clip_answer(const clip *c, const speech_model *m)
{
    hepta_answer answer = {.error = c->error};
    if (c->error.status != HEPTA_OK)
        return answer;
    double seconds = (double)c->samples / MEL_RATE;
    g_autofree char *language = speech_language_code(m, c->language);
    GString *prediction = g_string_new(NULL), *details = g_string_new(NULL);
    emit_string(prediction, NULL, c->text->str);
    emit_open(details, NULL, '{');
    emit_string(details, "text", c->text->str);
    emit_string(details, "language", language);
    emit_number(details, "seconds", seconds);
    emit_close(details, '}');

    answer.text = g_strdup(c->text->str);
    answer.prediction = g_string_free(prediction, FALSE);
    answer.details = g_string_free(details, FALSE);
    if (c->flaw)
        answer.warning = g_strdup_printf("%s: %s; the text is of the %s seconds that are there",
                                         c->input.name, c->flaw, text_fixed(seconds, 1).text);
    return answer;
}
