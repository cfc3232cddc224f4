/* How another player is expected to move, and spreading a belief about it by that.
 * A belief is a chance for each pose. */
#pragma once

#include "tasks/grid/atlas.h"

enum { MOVE_AHEAD, MOVE_BACK, MOVE_LEFT, MOVE_RIGHT, MOVE_NONE, MOVES };

/* The pose after a move that meets no wall. */
static inline int motion_after(int pose, int move)
{
    if (move <= MOVE_BACK)
        return pose + stride_of(direction_of(pose ^ move * STANCES));
    return move == MOVE_NONE ? pose : (pose + (move == MOVE_LEFT ? 3 : 1) * CELLS) & (POSES - 1);
}

/* A move that meets a wall counts as MOVE_NONE. */
typedef struct {
    float odds[MOVES][POSES];
} motion;

/* A player that picks among the five actions alike. */
void motion_random(motion *m, const atlas *a);

/* One that is going somewhere: it keeps its heading, and prefers cells by their `appeal`. */
void motion_roaming(motion *m, const atlas *a, const float appeal[CELLS]);

/* How a player reacts to an opponent that it hears. */
typedef enum { HEEDLESS, CHASING, FLEEING } temper;

/* The odds of each move for a player at `pose`, with its opponent in the stance `other`. */
void motion_odds(const motion *m, temper t, atlas *a, int pose, int other, float odds[MOVES]);

/* One step of a belief. `other` may be NOWHERE. */
void motion_spread(const motion *m, temper t, atlas *a, int other, float belief[POSES]);

float belief_sum(const float belief[POSES]);
void belief_scale(float belief[POSES], float factor);

static inline float belief_at(const float belief[POSES], int cell)
{
    return belief[cell] + belief[CELLS + cell] + belief[2 * CELLS + cell] +
           belief[3 * CELLS + cell];
}

/* Multiplies the poses of each cell by its weight. */
void belief_weigh(float belief[POSES], const float weights[CELLS]);
