/* What a player knows of the maze: what it has seen this round, and what it assumes besides. */
#pragma once

#include "tasks/grid/board.h"
#include "tasks/grid/tuning.h"

/* What can be done in a stance: move along its axis, one way or the other; turn; stay. */
enum { GO_ON, GO_BACK, GO_TURN, GO_NOWHERE, GOES };

enum { UNREACHABLE = 250, NEVER = 255 };

typedef struct {
    /* Tiles as on a map, 0 where unknown. A cell keeps the item that it was first seen with. */
    uint8_t seen[CELLS], assumed[CELLS];
    /* The last step at which a cell was seen with its item, and the first without; or NEVER. */
    uint8_t full_at[CELLS], empty_at[CELLS];

    /* What follows comes from those. An edge that is not known to be a wall counts as open. */
    uint8_t items[CELLS];              /* ITEM_EMPTY once it is gone */
    uint8_t walls[CELLS], open[CELLS]; /* bit d: known to be a wall, or open, in direction d */
    uint16_t next[STANCES][GOES];
    cell_set measured; /* the rows of `reach` that are up to date */
    uint8_t reach[CELLS][STANCES];
} atlas;

/* Forgets everything. With `remember`, the maze is assumed to be as it was. */
void atlas_start(atlas *a, bool remember);

/* Assumes this map until something else is seen. */
void atlas_assume(atlas *a, const hepta_grid_map *map);
bool atlas_assumes(const atlas *a, const hepta_grid_map *map);

/* False if it contradicts what was seen this round; the atlas must then be started again. */
bool atlas_learn(atlas *a, const observation *o);

/* For each stance, the fewest actions that end on `cell`. It lasts until the next atlas_learn. */
const uint8_t *atlas_reach(atlas *a, int cell);

/* The same for a cell: nobody learns which way another player faces, so take the quicker. */
static inline int reach_either_way(const uint8_t *reach, int cell)
{
    return reach[cell] < reach[CELLS + cell] ? reach[cell] : reach[CELLS + cell];
}

/* The chance that a move from a pose's cell, in its direction, meets no wall. */
static inline float atlas_passable(const atlas *a, int pose)
{
    const float share_open = 0.72F; /* of the inner edges of a drawn map */
    int bit = 1 << direction_of(pose), cell = cell_of(pose);
    return a->walls[cell] & bit ? 0 : a->open[cell] & bit ? 1 : share_open;
}

/* The pose that faces the way of a move. */
static inline int pose_going(int stance, int go)
{
    return stance + go * STANCES;
}

/* The action for `go`. A turn is made so as to face the way of the move `then`. */
static inline int action_going(int pose, int go, int then)
{
    if (go == GO_TURN) {
        int facing = direction_of(pose_going(stance_of(pose) ^ CELLS, then == GO_BACK));
        return facing == ((direction_of(pose) + 1) & 3) ? TURN_RIGHT : TURN_LEFT;
    }
    return go == GO_NOWHERE ? STAY : pose_going(stance_of(pose), go) == pose ? FORWARD : BACKWARD;
}
