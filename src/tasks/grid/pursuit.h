/* A guard's plan for a scout that is near: how to herd it into a capture. */
#pragma once

#include "tasks/grid/trail.h"
#include "tasks/grid/traps.h"

enum { PURSUIT_BRANCHES = 3 };

/* The guard's stance and the scout's pose. */
typedef struct {
    uint16_t own, scout;
    /* The value of each way to go is its constant, plus the values of a few states that follow. */
    float constants[GOES], chances[PURSUIT_BRANCHES];
    uint16_t follow[GOES][PURSUIT_BRANCHES];
} pursuit_state;

typedef struct {
    atlas *atlas;
    const trail *trail;
    traps traps;
    float worth[UINT8_MAX + 1]; /* of needing so many actions to get to the scout's cell */

    /* State 0 stands for none, and has the value 0. */
    int count;
    pursuit_state states[PURSUIT_STATES];
    float values[PURSUIT_STATES];
    uint16_t index[POSES][STANCES];
} pursuit;

/* `p` is all zeros before its first use. */
void pursuit_prepare(pursuit *p, atlas *a, const trail *t);

/* Adds to values[go] the chance of a capture, discounted by its delay, from the likeliest poses
 * near the guard's stance, and takes those out of `belief`. False if there are none. */
bool pursuit_plan(pursuit *p, int own, int steps_left, float belief[POSES], float values[GOES]);
