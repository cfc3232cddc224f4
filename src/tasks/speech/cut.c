#include "tasks/speech/cut.h"

#include <glib.h>

#include "tasks/speech/level.h"

/* Positions here are in frames of 10 ms. */
enum {

    SEARCH = 6 * LEVEL_SECOND, /* how far a cut may move to find a pause */
    OVERLAP_LEAST = 2 * LEVEL_SECOND,
    OVERLAP_MOST = 4 * LEVEL_SECOND,

};

#define CLEAR_PAUSE 3e-3F /* of the speech's power: 25 dB down */

/* Ends the first window between frames `first` and `last`. */
static cut cut_between(const envelope *e, int first, int last, int earliest_next)
{
    int end = level_quietest(e, first, last), next = end;
    if (level_around(e, end) > CLEAR_PAUSE * level_mean(e, 0, e->frames)) {
        int latest = MAX(end - OVERLAP_LEAST, earliest_next);
        next = level_quietest(e, CLAMP(end - OVERLAP_MOST, earliest_next, latest), latest);
    }
    return (cut){end * MEL_HOP, next * MEL_HOP};
}

cut cut_window(const float *pcm, int samples)
{
    if (samples <= WHISPER_SAMPLES)
        return (cut){samples, samples};
    envelope e;
    level_measure(&e, pcm, samples, 1);

    /* If two windows can hold it all, they share it, as a short last window reads poorly. */
    int earliest_next = e.frames + 1 - WHISPER_FRAMES;
    int first = MAX(e.frames / 2 - SEARCH / 2, earliest_next + OVERLAP_LEAST);
    if (first + LEVEL_SECOND < WHISPER_FRAMES)
        return cut_between(&e, first, MIN(e.frames / 2 + SEARCH, WHISPER_FRAMES), earliest_next);
    return cut_between(&e, WHISPER_FRAMES - SEARCH, WHISPER_FRAMES, LEVEL_PAUSE);
}

cut cut_in_half(const float *pcm, int samples)
{
    envelope e;
    level_measure(&e, pcm, samples, 1);
    return cut_between(&e, e.frames * 2 / 5, e.frames * 2 / 3, e.frames / 4);
}
