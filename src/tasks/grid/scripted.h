/* Hand-written opponents, like those that teams fielded. They too know only their observations. */
#pragma once

#include "base/random.h"
#include "tasks/grid/atlas.h"

typedef enum { PATROL_CORNERS, PATROL_UNHEARD, PATROL_MIDDLE } patrol;

typedef struct {
    const char *name;
    int flee_reach, flee_steps; /* the scout runs from guards that near, heard that recently */
    patrol patrol;              /* what a guard does until it hears the scout, and charges */
} script;

/* Ends with a NULL name. */
extern const script scripts[];

typedef struct {
    const script *script;
    rng random;
    atlas atlas;
    int goal;            /* a cell, or NOWHERE */
    int corner, turning; /* of a tour: the next corner, and 1 or 3 for the way round */
    int heard[GUARDS], heard_count, heard_step; /* the opponents last heard */
    int last_pose, last_action;
    int8_t covered_at[CELLS]; /* the last step at which each cell was within hearing */
} scripted;

void scripted_start(scripted *p, const script *s, uint64_t seed);
int scripted_act(scripted *p, const observation *o);
