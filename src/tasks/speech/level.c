#include "tasks/speech/level.h"

#include <glib.h>
#include <math.h>

enum { VOWEL_LAG = 16 }; /* samples: half a period of 500 Hz */

#define STEADY_SWING 2.0F      /* between the loudest and the quietest tenth of a second: 3 dB */
#define ABOVE_BACKGROUND 30.0F /* 15 dB */
#define VOICE_SHARE 0.03F      /* of the mean power */
#define USUAL_PEAK 0.5F
#define FAINT_POWER 1e-3F
#define FAINTEST_POWER 1e-10F

void level_measure(envelope *e, const float *pcm, int samples, int lag)
{
    e->frames = MIN(samples / MEL_HOP, LEVEL_FRAMES);
    for (int f = 0; f < e->frames; f++, pcm += MEL_HOP) {
        float sum = 0;
        for (int i = lag; i < MEL_HOP; i++)
            sum += (pcm[i] - pcm[i - lag]) * (pcm[i] - pcm[i - lag]);
        e->power[f] = sum / MEL_HOP;
    }
}

float level_mean(const envelope *e, int first, int count)
{
    float sum = 0;
    for (int f = first; f < first + count; f++)
        sum += e->power[f];
    return sum / (float)count;
}

float level_around(const envelope *e, int frame)
{
    return level_mean(e, frame - LEVEL_PAUSE / 2, LEVEL_PAUSE);
}

int level_quietest(const envelope *e, int first, int last)
{
    int best = last;
    for (int f = last; f >= first; f--)
        if (level_around(e, f) < level_around(e, best))
            best = f;
    return best;
}

static bool is_faint_and_steady(const float *pcm, int samples, int lag)
{
    enum { STEP = LEVEL_SECOND / 10, LEAST_STEPS = LEVEL_SECOND / 4 };
    envelope e;
    level_measure(&e, pcm, samples, lag);

    /* Digital silence around a hiss is no change, and too little sound tells nothing. */
    float least = INFINITY, most = 0;
    int run = 0, steps = 0, sounding = 0;
    for (int f = 0; f < e.frames; f++) {
        run = e.power[f] < FAINTEST_POWER ? 0 : run + 1;
        sounding += run > 0;
        if (run >= STEP) {
            float power = level_mean(&e, f + 1 - STEP, STEP);
            least = MIN(least, power);
            most = MAX(most, power);
            steps++;
        }
    }
    return sounding < STEP ||
           (steps >= LEAST_STEPS && most < FAINT_POWER && most < STEADY_SWING * least);
}

bool level_is_silent(const float *pcm, int samples)
{
    return is_faint_and_steady(pcm, samples, 1) && is_faint_and_steady(pcm, samples, VOWEL_LAG);
}

float level_voiced_seconds(const float *pcm, int samples)
{
    envelope e;
    level_measure(&e, pcm, samples, VOWEL_LAG);
    if (e.frames < LEVEL_PAUSE)
        return 0;
    float background =
        level_around(&e, level_quietest(&e, LEVEL_PAUSE / 2, e.frames - LEVEL_PAUSE / 2));
    float least = MAX(ABOVE_BACKGROUND * background, VOICE_SHARE * level_mean(&e, 0, e.frames));
    int voiced = 0;
    for (int f = 0; f < e.frames; f++)
        voiced += e.power[f] > least;
    return (float)voiced / LEVEL_SECOND;
}

float level_gain(const float *pcm, int samples)
{
    float peak = 1e-6F;
    for (int i = 0; i < samples; i++)
        peak = MAX(peak, fabsf(pcm[i]));
    return USUAL_PEAK / peak;
}
