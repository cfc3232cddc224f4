#include "tasks/grid/sight.h"

#include <pthread.h>
#include <stdlib.h>

static sight table;

static void cast(int obstacle, int row, int col, uint64_t target)
{
    for (int rows = 0; rows < ROW_SETS; rows++)
        if (rows >> row & 1)
            table.shadow[obstacle][col][rows] |= target;
}

static void walk_line(int to_row, int to_col)
{
    uint64_t target = UINT64_C(1) << (8 * to_col + to_row);
    int rows = abs(to_row - VIEW_OWN), cols = abs(to_col - VIEW_OWN);
    bool back = to_row < VIEW_OWN, left = to_col < VIEW_OWN;
    for (int i = 0, j = 0; i < rows || j < cols;) {
        int row = VIEW_OWN + (back ? -i : i), col = VIEW_OWN + (left ? -j : j);
        int to_next_row = (1 + 2 * i) * cols, to_next_col = (1 + 2 * j) * rows;
        if (to_next_row < to_next_col)
            cast(WALL_AHEAD, row - back, col, target);
        else if (to_next_row > to_next_col)
            cast(WALL_RIGHT, row, col - left, target);
        else
            cast(back == left ? CORNER_RISING : CORNER_FALLING, row - back, col - left, target);
        i += to_next_row <= to_next_col;
        j += to_next_row >= to_next_col;
    }
}

static void build_table(void)
{
    for (int i = 0; i < VIEW_CELLS; i++)
        walk_line(i / VIEW_COLS, i % VIEW_COLS);
}

const sight *sight_table(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_table);
    return &table;
}
