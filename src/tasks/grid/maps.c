#include "tasks/grid/maps.h"

#include "base/error.h"

/* What the contest's environment (til-25-environment, MIT licence) draws from its seed 19. */
const hepta_grid_map map_novice = {
    .tiles =
        {
            {194, 66, 98, 194, 114, 194, 66, 66, 83, 82, 98, 194, 98, 194, 66, 98},
            {131, 2, 35, 146, 83, 34, 130, 51, 195, 114, 146, 50, 130, 2, 34, 162},
            {146, 2, 19, 67, 66, 2, 3, 98, 146, 82, 98, 195, 3, 3, 34, 162},
            {194, 34, 194, 2, 2, 2, 2, 2, 98, 194, 35, 131, 50, 178, 146, 34},
            {131, 18, 51, 130, 3, 3, 3, 2, 2, 34, 178, 146, 98, 194, 83, 50},
            {146, 98, 194, 2, 2, 2, 2, 3, 34, 130, 66, 82, 18, 50, 210, 98},
            {194, 18, 50, 130, 2, 2, 2, 3, 34, 130, 2, 83, 82, 82, 66, 34},
            {162, 194, 98, 130, 2, 2, 3, 2, 2, 2, 2, 66, 66, 66, 2, 34},
            {162, 131, 34, 130, 3, 2, 3, 2, 3, 3, 2, 3, 2, 2, 35, 163},
            {130, 50, 162, 130, 2, 2, 3, 34, 162, 130, 2, 2, 2, 34, 130, 50},
            {162, 210, 34, 146, 18, 18, 18, 19, 50, 130, 2, 18, 18, 51, 146, 98},
            {146, 67, 2, 67, 82, 82, 66, 82, 82, 18, 18, 82, 99, 194, 67, 50},
            {195, 50, 163, 130, 66, 82, 34, 210, 82, 82, 83, 67, 18, 34, 130, 98},
            {162, 226, 162, 147, 50, 194, 2, 83, 66, 82, 66, 18, 82, 18, 2, 35},
            {162, 162, 162, 210, 98, 162, 162, 227, 130, 99, 163, 194, 83, 83, 18, 50},
            {146, 18, 19, 82, 18, 50, 147, 51, 178, 146, 18, 18, 82, 82, 82, 114},
        },
    .start_locations = {{0, 0}, {1, 8}, {9, 0}, {12, 9}},
    .start_directions = {2, 1, 2, 3},
};

const hepta_grid_map *hepta_grid_map_novice(void)
{
    return &map_novice;
}

static bool check_tile(const hepta_grid_map *map, int x, int y, hepta_error *err)
{
    int tile = map->tiles[x][y];
    if ((tile & TILE_ITEM) == ITEM_UNSEEN || tile & TILE_PLAYERS)
        return fail(err, HEPTA_BAD_INPUT,
                    "tiles[%d][%d]: %d is not a tile; give 1, 2 or 3, plus 16, 32, 64 and 128 for "
                    "its walls",
                    x, y, tile);
    for (int d = 0; d < 4; d++) {
        int other = cell_beside(SIDE * x + y, d);
        if (other == NOWHERE && !tile_walled(tile, d))
            return fail(err, HEPTA_BAD_INPUT,
                        "tiles[%d][%d]: the border has no wall; add %d (the order is tiles[x][y])",
                        x, y, TILE_WALL << d);
        if (other != NOWHERE &&
            tile_walled(tile, d) != tile_walled(map->tiles[other / SIDE][other % SIDE], d ^ 2))
            return fail(err, HEPTA_BAD_INPUT,
                        "tiles[%d][%d] and tiles[%d][%d] differ on the wall between them; set it "
                        "in both or in neither",
                        x, y, other / SIDE, other % SIDE);
    }
    return true;
}

bool map_check(const hepta_grid_map *map, hepta_error *err)
{
    for (int cell = 0; cell < CELLS; cell++)
        if (!check_tile(map, cell / SIDE, cell % SIDE, err))
            return false;
    cell_set taken = {0};
    for (int slot = 0; slot < PLAYERS; slot++) {
        int cell = cell_at(map->start_locations[slot][0], map->start_locations[slot][1]);
        if (cell == NOWHERE || cell_set_has(&taken, cell))
            return fail(err, HEPTA_BAD_INPUT,
                        "start_locations[%d]: give each slot a cell of its own, from 0 to 15",
                        slot);
        if (map->start_directions[slot] > 3)
            return fail(err, HEPTA_BAD_INPUT, "start_directions[%d]: give 0, 1, 2 or 3", slot);
        cell_set_add(&taken, cell);
    }
    return true;
}
