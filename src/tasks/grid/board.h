/* The board's geometry, and the bits of a tile.
 *
 * A cell is 16 * x + y. A pose is 256 * direction + cell. Since backward is as quick as forward,
 * all that matters for getting somewhere is a stance: 256 * axis + cell. */
#pragma once

#include "hepta.h"

enum {
    SIDE = 16,
    CELLS = SIDE * SIDE,
    STANCES = 2 * CELLS,
    POSES = 4 * CELLS,
    NOWHERE = -1,

    PLAYERS = 4,
    GUARDS = PLAYERS - 1,
    ROUND_STEPS = 100,
    CAPTURE_POINTS = 50,

    VIEW_ROWS = 7, /* from two cells behind to four ahead */
    VIEW_COLS = 5, /* from two cells to the left to two to the right */
    VIEW_OWN = 2,  /* the viewer's row, and column */
    VIEW_CELLS = VIEW_ROWS * VIEW_COLS,
};

enum { FORWARD, BACKWARD, TURN_LEFT, TURN_RIGHT, STAY, ACTIONS };

enum {
    ITEM_UNSEEN,
    ITEM_EMPTY,
    ITEM_RECON,
    ITEM_MISSION,
    TILE_ITEM = 3,
    TILE_SCOUT = 4,
    TILE_GUARD = 8,
    TILE_PLAYERS = TILE_SCOUT | TILE_GUARD,
    TILE_WALL = 16, /* shifted left by the wall's direction */
};

typedef hepta_grid_observation observation;

static inline int item_points(int item)
{
    return 5 * (item == ITEM_MISSION) + (item == ITEM_RECON);
}

static inline int step_x(int direction)
{
    return (direction == 0) - (direction == 2);
}

static inline int step_y(int direction)
{
    return (direction == 1) - (direction == 3);
}

/* What a move in that direction adds to a cell. */
static inline int stride_of(int direction)
{
    return SIDE * step_x(direction) + step_y(direction);
}

static inline int cell_at(int x, int y)
{
    return x >= 0 && x < SIDE && y >= 0 && y < SIDE ? SIDE * x + y : NOWHERE;
}

static inline int cell_beside(int cell, int direction)
{
    return cell_at(cell / SIDE + step_x(direction), cell % SIDE + step_y(direction));
}

static inline int pose_at(int cell, int direction)
{
    return CELLS * (direction & 3) + cell;
}

/* Of a pose or a stance. */
static inline int cell_of(int pose)
{
    return pose & (CELLS - 1);
}

static inline int direction_of(int pose)
{
    return pose >> 8;
}

static inline int stance_of(int pose)
{
    return pose & (STANCES - 1);
}

static inline int observed_pose(const observation *o)
{
    return pose_at(cell_at(o->location[0], o->location[1]), o->direction);
}

/* The cell that viewcone[row][col] shows, or NOWHERE. */
static inline int view_cell(int pose, int row, int col)
{
    int d = direction_of(pose), ahead = row - VIEW_OWN, right = col - VIEW_OWN;
    return cell_at(cell_of(pose) / SIDE + ahead * step_x(d) - right * step_y(d),
                   cell_of(pose) % SIDE + ahead * step_y(d) + right * step_x(d));
}

/* Whether a player on `cell` is heard from `pose`. Walls do not matter. */
static inline bool within_hearing(int pose, int cell)
{
    int d = direction_of(pose);
    int x = cell / SIDE - cell_of(pose) / SIDE, y = cell % SIDE - cell_of(pose) % SIDE;
    int row = x * step_x(d) + y * step_y(d) + VIEW_OWN,
        col = y * step_x(d) - x * step_y(d) + VIEW_OWN;
    return row >= 0 && row < VIEW_ROWS && col >= 0 && col < VIEW_COLS;
}

static inline bool tile_walled(int tile, int direction)
{
    return tile & (TILE_WALL << direction);
}

/* A map's tile as someone facing `direction` sees it. Turning by -direction undoes it. */
static inline uint8_t tile_turned(int tile, int direction)
{
    int walls = tile >> 4, by = direction & 3;
    return (uint8_t)((tile & TILE_ITEM) | ((walls >> by | walls << (4 - by)) & 15) << 4);
}

enum { CELL_SET_WORDS = CELLS / 64 };

typedef struct {
    uint64_t words[CELL_SET_WORDS];
} cell_set;

static inline void cell_set_add(cell_set *set, int cell)
{
    set->words[cell >> 6] |= UINT64_C(1) << (cell & 63);
}

static inline bool cell_set_has(const cell_set *set, int cell)
{
    return set->words[cell >> 6] >> (cell & 63) & 1;
}
