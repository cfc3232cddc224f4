/* The Advanced track's maps: rooms, corridors between them, and a fifth of the walls knocked out.
 * The steps follow the contest's generator, slips included, so that the maps are alike in kind. */
#include <string.h>

#include "base/random.h"
#include "tasks/grid/maps.h"

enum { HOME_SIDE = 3, ROOM_SIDE_MOST = 5, WALKS = 1089, ALL_WALLS = 0xf0 };

typedef struct {
    rng random;
    uint8_t tiles[CELLS];
    bool dug[CELLS];
} maze;

static int pick(maze *m, int least, int most)
{
    return least + (int)rng_below(&m->random, (uint64_t)most - least + 1);
}

static void open_wall(maze *m, int cell, int direction)
{
    int other = cell + stride_of(direction);
    m->tiles[cell] &= ~(TILE_WALL << direction);
    m->tiles[other] &= ~(TILE_WALL << (direction ^ 2));
}

/* The contest mixes up the axes here: a door in a side wall takes its y from the room's x, and the
 * other way round. So it often opens far from its room. */
static void dig_door(maze *m, int x0, int y0, int x1, int y1)
{
    int doors[4 * ROOM_SIDE_MOST], count = 0;
    for (int k = x0; k <= x1; k++) {
        if (x0 > 0)
            doors[count++] = pose_at(SIDE * x0 + k, 2);
        doors[count++] = pose_at(SIDE * x1 + k, 0);
    }
    for (int k = y0; k <= y1; k++) {
        if (y0 > 0)
            doors[count++] = pose_at(SIDE * k + y0, 3);
        doors[count++] = pose_at(SIDE * k + y1, 1);
    }
    int door = doors[pick(m, 0, count - 1)];
    open_wall(m, cell_of(door), direction_of(door));
}

static void dig_room(maze *m, int x0, int y0, int x1, int y1)
{
    for (int x = x0; x <= x1; x++)
        for (int y = y0; y <= y1; y++) {
            m->dug[SIDE * x + y] = true;
            if (x < x1)
                open_wall(m, SIDE * x + y, 0);
            if (y < y1)
                open_wall(m, SIDE * x + y, 1);
        }
    dig_door(m, x0, y0, x1, y1);
}

/* Returns how many cells it dug. */
static int dig_corridor(maze *m, int cell)
{
    for (int length = 0;; length++) {
        int ways[4], count = 0;
        for (int d = 0; d < 4; d++)
            if (cell_beside(cell, d) != NOWHERE && !m->dug[cell + stride_of(d)])
                ways[count++] = d;
        if (count == 0)
            return length;
        int d = ways[pick(m, 0, count - 1)];
        open_wall(m, cell, d);
        m->dug[cell += stride_of(d)] = true;
    }
}

/* False if some cell is left solid, which is rare. */
static bool dig(maze *m)
{
    memset(m->tiles, ALL_WALLS, sizeof m->tiles);
    memset(m->dug, false, sizeof m->dug);
    dig_room(m, 0, 0, HOME_SIDE - 1, HOME_SIDE - 1);
    for (int rooms = pick(m, 5, 9); rooms > 0; rooms--) {
        int x = pick(m, 0, 10), y = pick(m, 0, 10), width = pick(m, 3, ROOM_SIDE_MOST),
            height = pick(m, 3, ROOM_SIDE_MOST);
        dig_room(m, x, y, x + width - 1, y + height - 1);
    }

    int first, solid = -1;
    do
        first = pick(m, 0, CELLS - 1);
    while (m->dug[first]);
    for (int cell = 0; cell < CELLS; cell++)
        solid += !m->dug[cell];
    m->dug[first] = true;
    solid -= dig_corridor(m, first);
    for (int walk = 0; walk < WALKS && solid > 0; walk++) {
        int cell = pick(m, 0, CELLS - 1);
        if (m->dug[cell])
            solid -= dig_corridor(m, cell);
    }
    return solid == 0;
}

static bool overlap(const cell_set *a, const cell_set *b)
{
    uint64_t shared = 0;
    for (int i = 0; i < CELL_SET_WORDS; i++)
        shared |= a->words[i] & b->words[i];
    return shared != 0;
}

static void absorb(cell_set *into, cell_set *group)
{
    for (int i = 0; i < CELL_SET_WORDS; i++)
        into->words[i] |= group->words[i];
    *group = (cell_set){0};
}

/* Groups of joined cells, of which some are then empty. With one pass of merging, a connected area
 * can stay several groups, and the contest's maps have the extra openings that this gives. */
static int find_groups(const maze *m, cell_set groups[CELLS])
{
    int count = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        cell_set near = {0};
        cell_set_add(&near, cell);
        for (int d = 0; d < 4; d++)
            if (!tile_walled(m->tiles[cell], d))
                cell_set_add(&near, cell + stride_of(d));
        int at = 0;
        while (at < count && !overlap(&groups[at], &near))
            at++;
        if (at == count)
            groups[count++] = (cell_set){0};
        absorb(&groups[at], &near);
    }
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count; j++)
            if (overlap(&groups[i], &groups[j]))
                absorb(&groups[i], &groups[j]);
    return count;
}

static void join_areas(maze *m)
{
    cell_set groups[CELLS];
    int count = find_groups(m, groups), left = 0;
    for (int i = 1; i < count; i++)
        if (overlap(&groups[i], &groups[i]))
            groups[++left] = groups[i];

    while (left > 0) {
        int cell = pick(m, 0, CELLS - 1), ways[4], found = 0, at = 0;
        if (!cell_set_has(groups, cell))
            continue;
        while (found == 0 && ++at <= left)
            for (int d = 0; d < 4; d++)
                if (cell_beside(cell, d) != NOWHERE &&
                    cell_set_has(&groups[at], cell + stride_of(d)))
                    ways[found++] = d;
        if (found == 0)
            continue;
        open_wall(m, cell, ways[pick(m, 0, found - 1)]);
        absorb(groups, &groups[at]);
        memmove(&groups[at], &groups[at + 1], (size_t)(left-- - at) * sizeof *groups);
    }
}

static void thin_out(maze *m)
{
    int walls[STANCES], count = 0;
    for (int wall = 0; wall < STANCES; wall++)
        if (tile_walled(m->tiles[cell_of(wall)], direction_of(wall)) &&
            cell_beside(cell_of(wall), direction_of(wall)) != NOWHERE)
            walls[count++] = wall;
    for (int kept = count - count / 5; count > kept;) {
        int at = pick(m, 0, --count);
        open_wall(m, cell_of(walls[at]), direction_of(walls[at]));
        walls[at] = walls[count];
    }
}

void hepta_grid_map_draw(hepta_grid_map *map, uint64_t seed)
{
    maze m = {.random = {rng_next(&(rng){seed})}};
    while (!dig(&m))
        continue;
    join_areas(&m);
    thin_out(&m);
    for (int cell = 0; cell < CELLS; cell++)
        map->tiles[cell / SIDE][cell % SIDE] =
            m.tiles[cell] | (pick(&m, 0, 4) == 0 ? ITEM_MISSION : ITEM_RECON);
    for (int slot = 0; slot < PLAYERS; slot++) {
        int corner = map_start_corner(slot), span = slot ? MAP_START_SPAN : 1;
        map->start_locations[slot][0] = (uint8_t)(corner / SIDE + pick(&m, 0, span - 1));
        map->start_locations[slot][1] = (uint8_t)(corner % SIDE + pick(&m, 0, span - 1));
        map->start_directions[slot] = (uint8_t)pick(&m, 0, 3);
    }
}
