/* The chase of the scout by one guard, solved for every pair of stances. */
#pragma once

#include "tasks/grid/atlas.h"

/* [axis, x], with a bit for each y. */
typedef struct {
    uint16_t rows[2][SIDE];
} stance_set;

/* Grades of doom: a guard can force a capture in this very step; within a few; within many. */
enum { TRAP_NOW, TRAP_SOON, TRAP_LATER, TRAP_GRADES };

/* For the stance that the scout has just taken, the guards' stances that doom it. Each grade
 * includes those before it. */
typedef struct {
    stance_set doom[STANCES][TRAP_GRADES];
} traps;

/* The guard is taken to see each of the scout's moves before it chooses its own. */
void traps_solve(traps *t, const atlas *a, int steps_left);

static inline bool stance_set_has(const stance_set *set, int stance)
{
    return set->rows[stance / CELLS][cell_of(stance) / SIDE] >> stance % SIDE & 1;
}
