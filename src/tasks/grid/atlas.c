#include "tasks/grid/atlas.h"

#include <string.h>

/* Works out the known edges from the tiles. False if they contradict one another. */
static bool survey(atlas *a)
{
    uint8_t walls[CELLS] = {0}, clash = 0;
    memset(a->open, 0, sizeof a->open);
    for (int cell = 0; cell < CELLS; cell++) {
        int seen = a->seen[cell], assumed = a->assumed[cell], tile = seen ? seen : assumed;
        bool both_full = item_points(seen & TILE_ITEM) && item_points(assumed & TILE_ITEM);
        clash |= seen && assumed && (seen ^ assumed) & (both_full ? 0xff : 0xf0);
        a->items[cell] = a->empty_at[cell] != NEVER         ? ITEM_EMPTY
                         : (tile & TILE_ITEM) == ITEM_EMPTY ? ITEM_UNSEEN
                                                            : tile & TILE_ITEM;
        for (int d = 0; d < 4; d++) {
            int other = cell_beside(cell, d);
            uint8_t *side = tile_walled(tile, d) ? walls : a->open;
            if (other == NOWHERE) {
                walls[cell] |= 1 << d;
            } else if (tile) {
                side[cell] |= 1 << d;
                side[other] |= 1 << (d ^ 2);
            }
        }
    }
    for (int cell = 0; cell < CELLS; cell++)
        clash |= walls[cell] & a->open[cell];
    if (memcmp(walls, a->walls, sizeof walls) == 0)
        return !clash;

    memcpy(a->walls, walls, sizeof walls);
    a->measured = (cell_set){0};
    for (int stance = 0; stance < STANCES; stance++) {
        for (int go = GO_ON; go <= GO_BACK; go++) {
            int d = direction_of(pose_going(stance, go));
            a->next[stance][go] = stance + (walls[cell_of(stance)] >> d & 1 ? 0 : stride_of(d));
        }
        a->next[stance][GO_TURN] = stance ^ CELLS;
        a->next[stance][GO_NOWHERE] = stance;
    }
    return !clash;
}

void atlas_start(atlas *a, bool remember)
{
    for (int cell = 0; cell < CELLS; cell++) {
        bool better = item_points(a->seen[cell] & TILE_ITEM) || !a->assumed[cell];
        a->assumed[cell] = !remember ? 0 : better ? a->seen[cell] : a->assumed[cell];
    }
    memset(a->seen, 0, sizeof a->seen);
    memset(a->full_at, NEVER, sizeof a->full_at);
    memset(a->empty_at, NEVER, sizeof a->empty_at);
    memset(a->walls, 0, sizeof a->walls);
}

void atlas_assume(atlas *a, const hepta_grid_map *map)
{
    memcpy(a->assumed, map->tiles, sizeof a->assumed);
}

bool atlas_assumes(const atlas *a, const hepta_grid_map *map)
{
    return memcmp(a->assumed, map->tiles, sizeof a->assumed) == 0;
}

bool atlas_learn(atlas *a, const observation *o)
{
    for (int row = 0; row < VIEW_ROWS; row++)
        for (int col = 0; col < VIEW_COLS; col++) {
            int tile = tile_turned(o->viewcone[row][col], -o->direction);
            int cell = view_cell(observed_pose(o), row, col);
            if (!(tile & TILE_ITEM))
                continue;
            bool empty = (tile & TILE_ITEM) == ITEM_EMPTY;
            if (!a->seen[cell])
                a->seen[cell] = (uint8_t)tile;
            if ((a->seen[cell] ^ tile) & (empty ? 0xf0 : 0xff))
                return false;
            if (!empty)
                a->full_at[cell] = o->step;
            else if (a->empty_at[cell] == NEVER)
                a->empty_at[cell] = o->step;
        }
    if (survey(a))
        return true;
    memset(a->assumed, 0, sizeof a->assumed);
    return survey(a);
}

/* Every action can be undone by one, so the search may run outwards from the cell. */
const uint8_t *atlas_reach(atlas *a, int cell)
{
    uint8_t *reach = a->reach[cell];
    if (cell_set_has(&a->measured, cell))
        return reach;
    cell_set_add(&a->measured, cell);
    memset(reach, UNREACHABLE, STANCES);
    uint16_t queue[STANCES + 1] = {cell, cell + CELLS};
    reach[cell] = reach[cell + CELLS] = 0;
    for (int at = 0, end = 2; at < end; at++) {
        int further = reach[queue[at]] + 1;
        for (int go = 0; go < GO_NOWHERE; go++) {
            int to = queue[end] = a->next[queue[at]][go];
            bool closer = further < reach[to];
            reach[to] = closer ? (uint8_t)further : reach[to];
            end += closer;
        }
    }
    return reach;
}
