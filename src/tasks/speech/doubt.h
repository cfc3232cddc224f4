/* Telling what Whisper heard from what it made up: text for mere noise, loops, and early ends. */
#pragma once

#include <stdbool.h>

/* From this probability of no speech upwards, a window is suspect. */
#define DOUBT_NO_SPEECH 0.25F

typedef struct {
    const int *tokens; /* [count] */
    const float *logs; /* [count + 1]: the log probability of each token, then of what came next */
    int count;
    int samples;     /* of sound */
    float no_speech; /* the model's own probability */
    bool overran;    /* it went on past what so much sound could hold */
    float voiced_s;  /* seconds that sound like speech */
} hearing;

typedef struct {
    int keep;  /* tokens, from the start */
    bool lost; /* it looped or stopped early, so some of the window went unheard */
} verdict;

verdict doubt(const hearing *h);
