#include "tasks/speech/cut.h"

#include <glib.h>
#include <math.h>

/* Positions here are in frames of 10 ms. */
enum {
    SECOND = MEL_RATE / MEL_HOP,
    PAUSE = SECOND / 5,  /* longer than the closure of a stop consonant */
    SEARCH = 6 * SECOND, /* how far a cut may move to find a pause */
    OVERLAP_LEAST = 2 * SECOND,
    OVERLAP_MOST = 4 * SECOND,
    MOST_FRAMES = CUT_LOOKAHEAD / MEL_HOP,
    VOWEL_LAG = 16, /* samples: half a period of 500 Hz */
};

#define CLEAR_PAUSE 3e-3F      /* of the speech's power: 25 dB down */
#define STEADY_SWING 2.0F      /* between the loudest and the quietest tenth of a second: 3 dB */
#define ABOVE_BACKGROUND 30.0F /* 15 dB */
#define VOICE_SHARE 0.03F      /* of the mean power */
#define USUAL_PEAK 0.5F
#define FAINT_POWER 1e-3F
#define FAINTEST_POWER 1e-10F

typedef struct {
    float power[MOST_FRAMES];
    int frames;
} envelope;

/* The power in each frame, of the difference between samples `lag` apart. That leaves out offsets
 * and rumble; a lag of 1 brings up soft consonants, and VOWEL_LAG the voice. */
static void measure(envelope *e, const float *pcm, int samples, int lag)
{
    e->frames = MIN(samples / MEL_HOP, MOST_FRAMES);
    for (int f = 0; f < e->frames; f++, pcm += MEL_HOP) {
        float sum = 0;
        for (int i = lag; i < MEL_HOP; i++)
            sum += (pcm[i] - pcm[i - lag]) * (pcm[i] - pcm[i - lag]);
        e->power[f] = sum / MEL_HOP;
    }
}

static float mean_power(const envelope *e, int first, int count)
{
    float sum = 0;
    for (int f = first; f < first + count; f++)
        sum += e->power[f];
    return sum / (float)count;
}

static float power_around(const envelope *e, int frame)
{
    return mean_power(e, frame - PAUSE / 2, PAUSE);
}

static int quietest(const envelope *e, int first, int last)
{
    int best = last;
    for (int f = last; f >= first; f--)
        if (power_around(e, f) < power_around(e, best))
            best = f;
    return best;
}

/* Ends the first window between frames `first` and `last`. */
static cut cut_between(const envelope *e, int first, int last, int earliest_next)
{
    int end = quietest(e, first, last), next = end;
    if (power_around(e, end) > CLEAR_PAUSE * mean_power(e, 0, e->frames)) {
        int latest = MAX(end - OVERLAP_LEAST, earliest_next);
        next = quietest(e, CLAMP(end - OVERLAP_MOST, earliest_next, latest), latest);
    }
    return (cut){end * MEL_HOP, next * MEL_HOP};
}

cut cut_window(const float *pcm, int samples)
{
    if (samples <= WHISPER_SAMPLES)
        return (cut){samples, samples};
    envelope e;
    measure(&e, pcm, samples, 1);

    /* If two windows can hold it all, they share it, as a short last window reads poorly. */
    int earliest_next = e.frames + 1 - WHISPER_FRAMES;
    int first = MAX(e.frames / 2 - SEARCH / 2, earliest_next + OVERLAP_LEAST);
    if (first + SECOND < WHISPER_FRAMES)
        return cut_between(&e, first, MIN(e.frames / 2 + SEARCH, WHISPER_FRAMES), earliest_next);
    return cut_between(&e, WHISPER_FRAMES - SEARCH, WHISPER_FRAMES, PAUSE);
}

cut cut_in_half(const float *pcm, int samples)
{
    envelope e;
    measure(&e, pcm, samples, 1);
    return cut_between(&e, e.frames * 2 / 5, e.frames * 2 / 3, e.frames / 4);
}

static bool is_faint_and_steady(const float *pcm, int samples, int lag)
{
    enum { STEP = SECOND / 10, LEAST_STEPS = SECOND / 4 };
    envelope e;
    measure(&e, pcm, samples, lag);

    /* Digital silence around a hiss is no change in loudness, and too little sound tells nothing.
     */
    float least = INFINITY, most = 0;
    int run = 0, steps = 0, sounding = 0;
    for (int f = 0; f < e.frames; f++) {
        run = e.power[f] < FAINTEST_POWER ? 0 : run + 1;
        sounding += run > 0;
        if (run >= STEP) {
            float power = mean_power(&e, f + 1 - STEP, STEP);
            least = MIN(least, power);
            most = MAX(most, power);
            steps++;
        }
    }
    return sounding < STEP ||
           (steps >= LEAST_STEPS && most < FAINT_POWER && most < STEADY_SWING * least);
}

bool cut_is_silent(const float *pcm, int samples)
{
    return is_faint_and_steady(pcm, samples, 1) && is_faint_and_steady(pcm, samples, VOWEL_LAG);
}

float cut_voiced_seconds(const float *pcm, int samples)
{
    envelope e;
    measure(&e, pcm, samples, VOWEL_LAG);
    if (e.frames < PAUSE)
        return 0;
    float background = power_around(&e, quietest(&e, PAUSE / 2, e.frames - PAUSE / 2));
    float least = MAX(ABOVE_BACKGROUND * background, VOICE_SHARE * mean_power(&e, 0, e.frames));
    int voiced = 0;
    for (int f = 0; f < e.frames; f++)
        voiced += e.power[f] > least;
    return (float)voiced / SECOND;
}

float cut_gain(const float *pcm, int samples)
{
    float peak = 1e-6F;
    for (int i = 0; i < samples; i++)
        peak = MAX(peak, fabsf(pcm[i]));
    return USUAL_PEAK / peak;
}
