/* Which cells of a viewcone its walls hide.
 *
 * The line from the viewer to a cell is blocked by a wall that it crosses, or by a corner that it
 * meets exactly if both ways round are shut. So each wall and corner of the viewcone casts a fixed
 * shadow. The lines are walked once to find those, and a view then costs a few look-ups. */
#pragma once

#include "tasks/grid/board.h"

/* Each belongs to the cell that is behind it and on its left. The first kind of corner blocks
 * lines that run ahead and to the right, or back and to the left; the second, the others. */
enum { WALL_AHEAD, WALL_RIGHT, CORNER_RISING, CORNER_FALLING, OBSTACLES };

enum { ROW_SETS = 1 << VIEW_ROWS };

/* A set of a viewcone's cells is a word with the bit 8 * column + row. */
typedef struct {
    uint64_t shadow[OBSTACLES][VIEW_COLS][ROW_SETS]; /* of such obstacles in one column */
} sight;

/* Constant, and built on the first call. */
const sight *sight_table(void);

/* Rows of a viewcone as words: the tile of column j is byte j, counted from the lowest. Clears all
 * but the players from tiles that are out of sight, and clears the bytes past the last column. */
static inline void sight_hide(const sight *s, uint64_t rows[VIEW_ROWS])
{
    const uint64_t row_0 = 0x0101010101U;
    uint64_t ahead = 0, right = 0, hidden = 0;
    for (int i = 0; i < VIEW_ROWS; i++) {
        ahead |= (rows[i] / TILE_WALL & row_0) << i;
        right |= (rows[i] / TILE_WALL / 2 & row_0) << i;
    }
    uint64_t beside = ahead >> 8, beyond = right >> 1;
    const uint64_t found[OBSTACLES] = {ahead, right, (ahead | beyond) & (right | beside),
                                       (ahead | right) & (beside | beyond)};
#pragma GCC unroll 4
    for (int kind = 0; kind < OBSTACLES; kind++)
        for (int col = 0; col < VIEW_COLS - (kind != WALL_AHEAD); col++)
            hidden |= s->shadow[kind][col][(uint8_t)(found[kind] >> 8 * col)];
    for (int i = 0; i < VIEW_ROWS; i++)
        rows[i] &= (~hidden >> i & row_0) * UINT8_MAX | row_0 * TILE_PLAYERS;
}
