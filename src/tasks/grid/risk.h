/* What the guards are expected to cost the scout, as chances of being caught. */
#pragma once

#include "tasks/grid/traps.h"
#include "tasks/grid/watch.h"

enum { RISK_STEPS = 8, CHASERS = 4 };

typedef struct {
    traps traps;
    /* Of taking a stance so many steps from now, the last row standing for all later ones. */
    float field[RISK_STEPS][STANCES];
    /* Hunters whose place is known well enough to follow them along each route. */
    int chaser_count;
    uint16_t chasers[CHASERS]; /* stances */
    float chances[CHASERS];
    float hunters; /* how many there are expected to be */
} risk;

void risk_assess(risk *r, const watch *w, atlas *a, const observation *o);

/* The chasers, as they would be after following the scout along a route. */
typedef struct {
    uint16_t stances[CHASERS];
    uint8_t dooms[CHASERS]; /* how many grades of trap each has had the scout in */
} chase;

chase chase_start(const risk *r);

/* The scout goes from one stance to another, `step` steps from now. Returns the risk added. */
float chase_step(const risk *r, atlas *a, chase *c, int from, int go, int step);
