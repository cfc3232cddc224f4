/* Looking at examples: from files to the vectors of their views and words. */
#pragma once

#include "kit/embedder.h"
#include "tasks/words/example.h"

/* The whole picture, and then each corner's part of it. */
enum { LOOK_VIEWS = 5, LOOK_THEMES = 7, LOOK_BATCH = 4 };

typedef struct {
    hepta_input input;
    hepta_error error; /* after a failure, the other calls leave it alone */
    example example;
    picture picture;
    float *pixels; /* [views, side, side, 3] */
    float *views;  /* [views, width] */
    float *words;  /* [example.words->len, width] */
} look;

void look_clear(look *l);

/* One caller's threads and scratch memory. */
typedef struct {
    const embedder *embedder;
    const options *settings; /* with "max-picture", and perhaps "words" */
    pool *threads;
    embedder_work *work;
    int views, width;
    float *themes; /* [LOOK_THEMES, width], once look_at_words has succeeded */
} eye;

eye *eye_open(embedder *e, const options *settings, hepta_error *err);
void eye_close(eye *y);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(eye, eye_close)

/* How many looks are worth reading at once; at most LOOK_BATCH. */
int eye_batch(const eye *y);

/* Reads their inputs into pixels, on all threads. */
void looks_read(eye *y, look *looks, int count);

/* New words take a while, so `progress`, which may be NULL, hears of each. */
bool look_at_words(eye *y, look *l, const hepta_progress *progress);

/* Turns the pixels into views, and frees them. */
bool look_at_picture(eye *y, look *l);
