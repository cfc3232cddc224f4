/* Greedy decoding of several windows at once. A step costs little more for several windows than for
 * one, since its time goes on reading the weights; windows join and leave between steps. */
#pragma once

#include "tasks/speech/model.h"

enum { DECODER_MAX_BATCH = 64 };

typedef enum {
    READING_UNDER_WAY,
    READING_DONE,
    READING_LOST, /* it looped or stopped early; the text goes up to there */
} reading_state;

/* The decoding of one window. */
typedef struct {
    reading_state state;
    int language; /* set by the caller; detected at the start if LANGUAGE_UNKNOWN */
    bool speech;  /* whether the model believes that anyone speaks */
    char *text;   /* once it has ended; the caller frees it */
} reading;

typedef struct decoder decoder;

decoder *decoder_open(const speech_model *m, pool *threads, int batch, hepta_error *err);
void decoder_close(decoder *d);

bool decoder_has_room(const decoder *d);
bool decoder_is_idle(const decoder *d);

/* Encodes pcm [samples] and adds it to the batch. `r` must stay put until it ends or is dropped. */
bool decoder_start(decoder *d, reading *r, const float *pcm, int samples, hepta_error *err);

/* After a start that found no memory: gives back what it can, and makes do with the readings under
 * way until all have ended. False if that leaves no hope for another try. */
bool decoder_shrink(decoder *d);

/* Advances every reading by a token. After a failure, drop them all. */
bool decoder_step(decoder *d, hepta_error *err);

void decoder_drop(decoder *d, const reading *r);
