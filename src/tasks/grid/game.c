/* Players often act at random, so a step does not branch on an action or on what is in the way. */
#include "tasks/grid/game.h"

#include <endian.h>
#include <string.h>

#include "tasks/grid/maps.h"

/* Where a cell's viewcone begins on the board that faces `direction`. */
static inline int view_start(int cell, int direction)
{
    enum { LAST = (SIDE - 1) * GAME_ROW + SIDE - 1 };
    static const int16_t first[] = {0, SIDE - 1, LAST, LAST - (SIDE - 1)};
    static const int16_t by_x[] = {GAME_ROW, -1, -GAME_ROW, 1},
                         by_y[] = {1, GAME_ROW, -1, -GAME_ROW};
    return first[direction] + by_x[direction] * (cell >> 4) + by_y[direction] * (cell & 15);
}

static inline int place_of(int cell, int direction)
{
    return view_start(cell, direction) + VIEW_OWN * (GAME_ROW + 1);
}

/* For items and players, whose bits are the same from every side. */
static inline void add_to_tile(game *g, int cell, int change)
{
    for (int d = 0; d < 4; d++)
        g->facing[d][place_of(cell, d)] += change;
}

uint8_t game_tile(const game *g, int cell)
{
    return g->facing[0][place_of(cell, 0)] & ~TILE_PLAYERS;
}

void game_start(game *g, const hepta_grid_map *map, int scout)
{
    *g = (game){.sight = sight_table(), .scout = scout};
#pragma GCC unroll 4
    for (int d = 0; d < 4; d++)
        for (int x = 0; x < SIDE; x++) {
            uint8_t column[SIDE];
            for (int y = 0; y < SIDE; y++)
                column[y] = tile_turned(map->tiles[x][y], d);
            for (int y = 0; y < SIDE; y++)
                g->facing[d][place_of(SIDE * x + y, d)] = column[y];
        }
    for (int slot = 0; slot < PLAYERS; slot++) {
        int pose = g->poses[(scout + slot) % PLAYERS] = map_start_pose(map, slot);
        add_to_tile(g, cell_of(pose), slot == 0 ? TILE_SCOUT : TILE_GUARD);
    }
}

/* The scout has walked into the guard on `cell`, or that guard into the scout. */
static void capture(game *g, int cell)
{
    for (int player = 0; player < PLAYERS; player++)
        if (cell_of(g->poses[player]) == cell)
            g->rewards[player] = CAPTURE_POINTS;
    g->events |= HEPTA_GRID_CAPTURED;
}

/* `who` is the player's bit in a tile. */
static inline void act(game *g, int player, int who, int action)
{
    static const int strides[] = {SIDE, 1, -SIDE, -1}, turns[ACTIONS] = {0, 0, 3, 1, 0};
    int pose = g->poses[player], cell = cell_of(pose);
    int way = direction_of(pose) ^ 2 * (action == BACKWARD);
    int stride = strides[way] * ((action <= BACKWARD) & !tile_walled(game_tile(g, cell), way));
    int met = g->facing[0][place_of(cell + stride, 0)] & TILE_PLAYERS;
    if (met == (who ^ TILE_PLAYERS))
        capture(g, who == TILE_SCOUT ? cell + stride : cell);
    stride *= !met;
    add_to_tile(g, cell, -who);
    add_to_tile(g, cell + stride, who);
    g->poses[player] = (pose + stride + CELLS * turns[action]) & (POSES - 1);
    /* Anyone's turn clears the mission flag, as it does in the contest's environment. */
    g->events &= ~(HEPTA_GRID_MISSION * (turns[action] != 0));
}

/* A scout that tries to move collects where it ends up, even if it was stopped. */
static void collect(game *g, bool tried)
{
    int cell = cell_of(g->poses[g->scout]), item = game_tile(g, cell) & TILE_ITEM;
    g->rewards[g->scout] = item_points(item) * tried;
    g->events = (g->events & ~(HEPTA_GRID_MISSION * tried)) |
                HEPTA_GRID_MISSION * (tried & (item == ITEM_MISSION));
    add_to_tile(g, cell, (ITEM_EMPTY - item) * tried);
}

void game_step(game *g, const uint8_t actions[PLAYERS])
{
    memset(g->rewards, 0, sizeof g->rewards);
    act(g, g->scout, TILE_SCOUT, actions[g->scout]);
    collect(g, actions[g->scout] <= BACKWARD);
    for (int guard = 0; guard < GUARDS; guard++) {
        int player = guard + (guard >= g->scout);
        act(g, player, TILE_GUARD, actions[player]);
    }
    if (g->events & HEPTA_GRID_CAPTURED)
        g->rewards[g->scout] -= CAPTURE_POINTS;
    if (++g->step == ROUND_STEPS)
        g->events |= HEPTA_GRID_TIME_UP;
}

void game_prefetch(const game *g)
{
    for (int player = 0; player < PLAYERS; player++)
        for (int d = 0; d < 4; d++) {
            const uint8_t *own = &g->facing[d][place_of(cell_of(g->poses[player]), d)];
            __builtin_prefetch(own - GAME_ROW);
            __builtin_prefetch(own + 2 * GAME_ROW);
        }
}

void game_observe(const game *g, int player, observation *o)
{
    int cell = cell_of(g->poses[player]), d = direction_of(g->poses[player]);
    const uint8_t *start = &g->facing[d][view_start(cell, d)];
    uint64_t rows[VIEW_ROWS];
    for (int i = 0; i < VIEW_ROWS; i++) {
        memcpy(&rows[i], start + i * GAME_ROW, sizeof *rows);
        rows[i] = le64toh(rows[i]);
    }
    sight_hide(g->sight, rows);
    /* Each word spills zeros over what follows, which is written next. */
    for (int i = 0; i < VIEW_ROWS; i++)
        memcpy((char *)o + i * VIEW_COLS, &(uint64_t){htole64(rows[i])}, sizeof *rows);
    o->direction = (uint8_t)d;
    o->location[0] = (uint8_t)(cell / SIDE);
    o->location[1] = (uint8_t)(cell % SIDE);
    o->scout = player == g->scout;
    o->step = (uint8_t)g->step;
}
