/* Many games at once, written straight into a trainer's arrays. */
#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "tasks/grid/game.h"
#include "tasks/grid/maps.h"

/* About as many as stay in a core's own cache. */
enum { CACHED_GAMES = 512 };

typedef struct {
    game game;
    hepta_grid_map map;
    rng maps;
} table;

struct hepta_grid {
    size_t count;
    bool draws_maps;
    table tables[];
};

static void start_round(const hepta_grid *grid, table *t, int scout)
{
    if (scout == 0 && grid->draws_maps)
        hepta_grid_map_draw(&t->map, rng_next(&t->maps));
    game_start(&t->game, &t->map, scout);
}

hepta_grid *hepta_grid_open(size_t games, const hepta_grid_map *map, uint64_t seed,
                            hepta_error *err)
{
    if (map && !map_check(map, err)) {
        error_prefix(err, "the map");
        return NULL;
    }
    hepta_grid *grid = games <= PTRDIFF_MAX / sizeof(table) - 1
                           ? malloc(sizeof *grid + games * sizeof(table))
                           : NULL;
    if (!grid) {
        error_set(err, HEPTA_NO_MEMORY, "out of memory for %zu games; ask for fewer", games);
        return NULL;
    }
    grid->count = games;
    grid->draws_maps = !map;
    rng seeds = {seed};
    for (table *t = grid->tables; t < grid->tables + games; t++) {
        t->maps = (rng){rng_next(&seeds)};
        if (map)
            t->map = *map;
        start_round(grid, t, 0);
    }
    return grid;
}

void hepta_grid_close(hepta_grid *grid)
{
    free(grid);
}

static void observe_all(const game *g, observation *four)
{
    for (int player = 0; player < PLAYERS; player++)
        game_observe(g, player, &four[player]);
}

void hepta_grid_observe(const hepta_grid *grid, observation *observations)
{
    for (size_t i = 0; i < grid->count; i++)
        observe_all(&grid->tables[i].game, observations + i * PLAYERS);
}

bool hepta_grid_step(hepta_grid *grid, const hepta_grid_buffers *b, hepta_error *err)
{
    for (size_t i = 0; i < grid->count * PLAYERS; i++)
        if (b->actions[i] >= ACTIONS)
            return fail(err, HEPTA_BAD_INPUT, "actions[%zu][%zu] is %d; give 0 to 4", i / PLAYERS,
                        i % PLAYERS, b->actions[i]);

    for (size_t i = 0; i < grid->count; i++) {
        game *g = &grid->tables[i].game;
        if (grid->count > CACHED_GAMES && i + 4 < grid->count) {
            __builtin_prefetch(grid->tables[i + 4].game.poses);
            game_prefetch(&grid->tables[i + 2].game);
        }
        game_step(g, b->actions + i * PLAYERS);
        b->events[i] = (uint8_t)g->events;
        for (int player = 0; player < PLAYERS; player++)
            b->rewards[i * PLAYERS + player] = (float)g->rewards[player];
        if (g->events & GAME_OVER) {
            if (b->endings)
                observe_all(g, b->endings + i * PLAYERS);
            start_round(grid, &grid->tables[i], (g->scout + 1) % PLAYERS);
        }
        observe_all(g, b->observations + i * PLAYERS);
    }
    return true;
}
