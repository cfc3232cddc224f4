#include "tasks/grid/view.h"

#include "base/error.h"
#include "tasks/grid/sight.h"

static bool in_view(int row, int col)
{
    return row >= 0 && row < VIEW_ROWS && col >= 0 && col < VIEW_COLS;
}

/* What is wrong with the walls of a cell that is in sight, or NULL. */
static const char *wall_fault(const observation *o, int row, int col)
{
    int tile = o->viewcone[row][col];
    for (int side = 0; side < 4; side++) {
        int i = row + step_x(side), j = col + step_y(side);
        if (view_cell(observed_pose(o), i, j) == NOWHERE && !tile_walled(tile, side))
            return "has no wall on the board's border; check location and direction";
        if (in_view(i, j) && o->viewcone[i][j] & TILE_ITEM &&
            tile_walled(tile, side) != tile_walled(o->viewcone[i][j], side ^ 2))
            return "differs from the next cell on the wall between them";
    }
    return NULL;
}

static const char *cell_fault(const observation *o, int row, int col, bool hidden)
{
    int tile = o->viewcone[row][col], own_bit = o->scout ? TILE_SCOUT : TILE_GUARD;
    if (row == VIEW_OWN && col == VIEW_OWN &&
        (!(tile & TILE_ITEM) || (tile & TILE_PLAYERS) != own_bit))
        return o->scout ? "is the viewer's own cell, so it needs an item (1 to 3) and, as scout is "
                          "1, the scout's bit (4) alone"
                        : "is the viewer's own cell, so it needs an item (1 to 3) and, as scout is "
                          "0, the guard's bit (8) alone";
    if (tile && view_cell(observed_pose(o), row, col) == NOWHERE)
        return "is off the board, so it must be 0; check location and direction";
    if ((tile & TILE_PLAYERS) == TILE_PLAYERS)
        return "holds both the scout and a guard";
    if (!(tile & TILE_ITEM))
        return tile >= TILE_WALL ? "has walls, but its two lowest bits say that it is out of sight"
                                 : NULL;
    return hidden ? "is shown, but walls hide it" : wall_fault(o, row, col);
}

bool view_check(const observation *o, hepta_error *err)
{
    uint64_t rows[VIEW_ROWS] = {0};
    for (int row = 0; row < VIEW_ROWS; row++)
        for (int col = 0; col < VIEW_COLS; col++)
            rows[row] |= (uint64_t)o->viewcone[row][col] << 8 * col;
    sight_hide(sight_table(), rows);

    int scouts = 0, guards = 0;
    for (int i = 0; i < VIEW_CELLS; i++) {
        /* The viewer's own cell comes first, as its fault explains the others. */
        int at = (i + VIEW_OWN * (VIEW_COLS + 1)) % VIEW_CELLS;
        int row = at / VIEW_COLS, col = at % VIEW_COLS, tile = o->viewcone[row][col];
        const char *fault = cell_fault(o, row, col, !(rows[row] >> 8 * col & TILE_ITEM));
        scouts += (tile & TILE_SCOUT) != 0;
        guards += (tile & TILE_GUARD) != 0;
        if (!fault && (scouts > 1 || guards > GUARDS))
            fault = "holds a player too many; there are one scout and three guards";
        if (fault)
            return fail(err, HEPTA_BAD_INPUT, "viewcone[%d][%d] (%d) %s", row, col, tile, fault);
    }
    return true;
}

int view_players(const observation *o, int who, int cells[GUARDS])
{
    int count = 0;
    for (int row = 0; row < VIEW_ROWS; row++)
        for (int col = 0; col < VIEW_COLS; col++)
            if (o->viewcone[row][col] & who && (row != VIEW_OWN || col != VIEW_OWN))
                cells[count++] = view_cell(observed_pose(o), row, col);
    return count;
}
