/* A guard's belief about the scout: where it is, and what kind of player it is. */
#pragma once

#include "tasks/grid/motion.h"

enum { SCOUT_RANDOM, SCOUT_GREEDY, SCOUT_WARY, SCOUT_KINDS };

typedef struct {
    /* At each step so far: the guard's pose, and the cell where it heard the scout; or NOWHERE. */
    int16_t own[ROUND_STEPS + 1], heard[ROUND_STEPS + 1];
    int step;
    motion random, roaming;

    float belief[SCOUT_KINDS][POSES]; /* sums to 1 over all kinds */
    float kinds[SCOUT_KINDS];         /* the chance of each */
    /* How often the scout has gone on, gone back or kept its cell, by its stance and the guard's
     * cell; in sixteenths, as its stance is never certain. */
    uint8_t habits[STANCES][CELLS][GO_TURN + 1];
} trail;

void trail_start(trail *t);

/* The atlas has learnt from the observation already. */
void trail_update(trail *t, atlas *a, const observation *o);

/* The odds of the scout's next move. */
void trail_odds(const trail *t, atlas *a, int pose, int guard, float odds[MOVES]);

/* How often the two have stood so before. */
float trail_visits(const trail *t, int pose, int guard);

/* One step of a belief about one kind of scout. */
void trail_spread(const trail *t, atlas *a, int kind, int guard, float belief[POSES]);
