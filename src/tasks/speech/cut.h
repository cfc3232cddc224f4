/* Where to cut sound into the 30-second windows that Whisper takes. All sound is at MEL_RATE. */
#pragma once

#include "nets/whisper.h"

/* How much sound cut_window wants to see, unless the clip ends sooner. */
enum { CUT_LOOKAHEAD = 2 * WHISPER_SAMPLES };

/* The first window is [0, end) and the rest begins at `next`. Where no clear pause is found,
 * next < end: both windows hear the words between, and seam_join keeps one copy. */
typedef struct {
    int end, next;
} cut;

cut cut_window(const float *pcm, int samples);

/* Cuts a window near its middle, for a second try. It must last at least CUT_HALVABLE. */
enum { CUT_HALVABLE = 6 * MEL_RATE };
cut cut_in_half(const float *pcm, int samples);
