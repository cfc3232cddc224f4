/* The grid game's simulator and maps against plain versions of the rules, and the agent's nerves.
 */
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "check.h"
#include "metric/interval.h"
#include "tasks/grid/agent.h"
#include "tasks/grid/game.h"
#include "tasks/grid/maps.h"
#include "tasks/grid/traps.h"
#include "tasks/grid/view.h"

static bool wall(const game *g, int x, int y, int direction)
{
    return tile_walled(game_tile(g, cell_at(x, y)), direction);
}

static bool in_sight(const game *g, int from, int to)
{
    int x = from / SIDE, y = from % SIDE, nx = abs(to / SIDE - x), ny = abs(to % SIDE - y);
    int h = to / SIDE > x ? 0 : 2, v = to % SIDE > y ? 1 : 3;
    for (int ix = 0, iy = 0; ix < nx || iy < ny;) {
        int a = (1 + 2 * ix) * ny, b = (1 + 2 * iy) * nx;
        if (a < b   ? wall(g, x, y, h)
            : a > b ? wall(g, x, y, v)
                    : (wall(g, x, y, h) || wall(g, x + step_x(h), y, v)) &&
                          (wall(g, x, y, v) || wall(g, x, y + step_y(v), h)))
            return false;
        x += a <= b ? step_x(h) : 0;
        y += a >= b ? step_y(v) : 0;
        ix += a <= b;
        iy += a >= b;
    }
    return true;
}

static void check_view(const game *g, int player)
{
    observation o;
    hepta_error err;
    game_observe(g, player, &o);
    CHECK(view_check(&o, &err), "%s", err.message);
    int pose = g->poses[player];
    for (int i = 0; i < VIEW_CELLS; i++) {
        int cell = view_cell(pose, i / VIEW_COLS, i % VIEW_COLS), tile = 0;
        if (cell != NOWHERE && in_sight(g, cell_of(pose), cell))
            tile = tile_turned(game_tile(g, cell), direction_of(pose));
        for (int other = 0; other < PLAYERS; other++)
            if (cell_of(g->poses[other]) == cell)
                tile |= other == g->scout ? TILE_SCOUT : TILE_GUARD;
        CHECK(o.viewcone[i / VIEW_COLS][i % VIEW_COLS] == tile, "pose %d, entry %d", pose, i);
        CHECK(cell == NOWHERE || within_hearing(pose, cell), "pose %d, cell %d", pose, cell);
    }
}

static void draw_actions(rng *random, uint8_t *actions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        actions[i] = (uint8_t)rng_below(random, ACTIONS);
}

static void test_views_follow_the_line_of_sight(void)
{
    rng random = {1};
    for (int seed = 0; seed < 300; seed++) {
        hepta_grid_map map;
        game g;
        hepta_grid_map_draw(&map, (uint64_t)seed);
        for (game_start(&g, &map, seed % PLAYERS); !(g.events & GAME_OVER);) {
            uint8_t actions[PLAYERS];
            draw_actions(&random, actions, PLAYERS);
            game_step(&g, actions);
            for (int player = 0; player < PLAYERS; player++)
                check_view(&g, player);
        }
    }
}

enum {
    INNER,
    WALLS_0,
    WALLS_1,
    WALLS_2,
    WALLS_3,
    MISSIONS,
    MEAN,
    ACROSS,
    FURTHEST,
    DOORS,
    FIGURES
};

static void measure_map(const hepta_grid_map *map, double figures[FIGURES])
{
    const uint8_t *tiles = (const uint8_t *)map->tiles;
    int queue[CELLS] = {0}, distance[CELLS] = {0}, end = 1;
    figures[INNER] = -2 * SIDE;
    for (int at = 0; at < end; at++) {
        int cell = queue[at], walls = __builtin_popcount(tiles[cell] >> 4);
        figures[INNER] += walls / 2.0;
        figures[WALLS_0 + walls]++;
        figures[MISSIONS] += (tiles[cell] & TILE_ITEM) == ITEM_MISSION;
        figures[MEAN] += (double)distance[cell] / CELLS;
        figures[FURTHEST] = distance[cell];
        for (int d = 0; d < 4; d++) {
            int to = cell + stride_of(d);
            if (!tile_walled(tiles[cell], d) && to != 0 && !distance[to])
                distance[queue[end++] = to] = distance[cell] + 1;
        }
    }
    CHECK(end == CELLS, "only %d cells can be reached", end);
    figures[ACROSS] = distance[CELLS - 1];
    for (int i = 0; i < 3; i++)
        figures[DOORS] += !tile_walled(map->tiles[2][i], 0) + !tile_walled(map->tiles[i][2], 1);
}

/* The means and deviations of 4,000 maps from the contest's generator. */
static void test_maps_are_like_the_contests(void)
{
    static const double means[] = {133.1, 53.2, 86.9, 104.5, 11.4, 51.1, 17.8, 31.4, 33.5, 3.5};
    static const double deviations[] = {9.6, 10.6, 7.2, 9.3, 2.6, 6.6, 1.5, 2.1, 3.2, 1.5};
    const int maps = 8000;
    double sums[FIGURES] = {0}, squares[FIGURES] = {0};
    for (int seed = 0; seed < maps; seed++) {
        hepta_grid_map map;
        hepta_error err;
        double figures[FIGURES] = {0};
        hepta_grid_map_draw(&map, (uint64_t)seed);
        CHECK(map_check(&map, &err), "%s", err.message);
        measure_map(&map, figures);
        for (int i = 0; i < FIGURES; i++) {
            sums[i] += figures[i];
            squares[i] += figures[i] * figures[i];
        }
    }
    for (int i = 0; i < FIGURES; i++) {
        double mean = sums[i] / maps, deviation = sqrt(squares[i] / maps - mean * mean);
        printf("figure %d: %.2f (%.1f), deviation %.2f (%.1f)\n", i, mean, means[i], deviation,
               deviations[i]);
        /* The table's rounding, and three standard errors of the difference. */
        CHECK(fabs(mean - means[i]) < 0.05 + 0.06 * deviations[i], "figure %d", i);
        CHECK(fabs(deviation - deviations[i]) < 0.05 + 0.1 * deviations[i], "figure %d", i);
    }
}

enum { GAMES = 600 };

typedef struct {
    uint8_t actions[GAMES * PLAYERS], events[GAMES];
    observation observations[GAMES * PLAYERS], endings[GAMES * PLAYERS];
    float rewards[GAMES * PLAYERS];
} arrays;

static void test_a_batch_plays_round_after_round(void)
{
    static arrays a;
    hepta_grid_buffers buffers = {a.actions, a.observations, a.rewards, a.events, a.endings};
    hepta_error err;
    hepta_grid *grid = hepta_grid_open(GAMES, NULL, 7, &err);
    hepta_grid_observe(grid, a.observations);
    rng random = {2}, hash = {0};
    int rounds[GAMES] = {0}, captures = 0;
    for (int step = 0; step < 450; step++) {
        draw_actions(&random, a.actions, sizeof a.actions);
        CHECK(hepta_grid_step(grid, &buffers, &err), "%s", err.message);
        for (int i = 0; i < GAMES; i++) {
            int scout = PLAYERS * i + rounds[i] % PLAYERS;
            bool over = a.events[i] & GAME_OVER, captured = a.events[i] & HEPTA_GRID_CAPTURED;
            CHECK(captured == (a.rewards[scout] < 0), "game %d", i);
            CHECK(!over || (a.endings[scout].scout && (captured || a.endings[scout].step == 100)),
                  "game %d", i);
            rounds[i] += over;
            captures += captured;
            const observation *next = &a.observations[PLAYERS * i + rounds[i] % PLAYERS];
            CHECK(next->scout && (next->step == 0) == over, "game %d", i);
            for (size_t byte = 0; byte < sizeof *next; byte++)
                hash.state = rng_next(&hash) + ((const uint8_t *)next)[byte];
        }
    }
    CHECK(captures > 10, "%d", captures);
    /* It changes only when the rules or the maps of a seed do. */
    CHECK(hash.state == UINT64_C(0x9c46a721bf65831e), "%#" G_GINT64_MODIFIER "x", hash.state);

    a.actions[4 * PLAYERS + 2] = ACTIONS;
    CHECK(!hepta_grid_step(grid, &buffers, &err) && strstr(err.message, "actions[4][2]"), "taken");
    hepta_grid_observe(grid, a.endings);
    CHECK(memcmp(a.endings, a.observations, sizeof a.endings) == 0, "a game moved");
    hepta_grid_close(grid);

    hepta_grid_map open_border = *hepta_grid_map_novice();
    open_border.tiles[15][3] &= ~TILE_WALL;
    CHECK(!hepta_grid_open(1, &open_border, 0, &err) && strstr(err.message, "tiles[15][3]"),
          "taken");
    CHECK(!hepta_grid_open(SIZE_MAX, NULL, 0, &err) && err.status == HEPTA_NO_MEMORY, "taken");
}

/* Whether a guard that moves after the scout can force a capture within so many steps. */
static bool doomed(const atlas *a, int scout, int guard, int steps)
{
    for (int go = 0; go < GOES; go++) {
        int to = a->next[guard][go];
        bool cornered = steps > 1;
        for (int escape = 0; cornered && escape < GOES; escape++)
            cornered = doomed(a, a->next[scout][escape], to, steps - 1);
        if (cell_of(to) == cell_of(scout) || cornered)
            return true;
    }
    return false;
}

static void test_traps_agree_with_a_plain_search(void)
{
    static atlas a;
    static traps t;
    atlas_start(&a, false);
    atlas_assume(&a, &map_novice);
    atlas_learn(&a, &(observation){0});
    traps_solve(&t, &a, 4);
    for (int scout = 0; scout < STANCES; scout += 3)
        for (int guard = 0; guard < STANCES; guard++)
            CHECK(stance_set_has(&t.doom[scout][TRAP_LATER], guard) == doomed(&a, scout, guard, 4),
                  "%d, %d", scout, guard);
}

/* Each observation is possible, but they come late, twice, or from another game or player. */
static void test_the_agent_takes_observations_in_any_order(void)
{
    g_autoptr(agent_lore) lore = agent_lore_open(true);
    agent *a = agent_open(lore);
    rng random = {3};
    for (int round = 0; round < 24; round++) {
        hepta_grid_map map = map_novice;
        if (round % 3)
            hepta_grid_map_draw(&map, (uint64_t)round);
        game g;
        int player = round % 2;
        for (game_start(&g, &map, 0); !(g.events & GAME_OVER);) {
            observation o;
            uint8_t actions[PLAYERS];
            draw_actions(&random, actions, PLAYERS);
            player = rng_below(&random, 40) ? player : (int)rng_below(&random, PLAYERS);
            game_observe(&g, player, &o);
            o.step = rng_below(&random, 30) ? o.step : (uint8_t)rng_below(&random, 101);
            if (rng_below(&random, 3)) {
                actions[player] = (uint8_t)agent_act(a, &o);
                CHECK(actions[player] < ACTIONS && agent_act(a, &o) == actions[player], "%d",
                      round);
            }
            game_step(&g, actions);
        }
    }
    agent_close(a);
}

static void test_an_interval_holds_the_mean_as_often_as_it_says(void)
{
    rng random = {4};
    for (int groups = 2; groups <= 50; groups += groups < 8 ? 1 : 21) {
        int held = 0;
        for (int trial = 0; trial < 10000; trial++) {
            interval i = {0};
            for (int group = 0; group < groups; group++)
                interval_add(&i,
                             4 + sqrt(-2 * log(1 - rng_unit(&random))) *
                                     cos(2 * M_PI * rng_unit(&random)),
                             4);
            held += fabs(i.sum / i.size - 1) < interval_margin(&i);
        }
        CHECK(held > 9420 && held < 9580, "%d of 10,000, with %d groups", held, groups);
    }
}

int main(void)
{
    test_views_follow_the_line_of_sight();
    test_maps_are_like_the_contests();
    test_traps_agree_with_a_plain_search();
    test_the_agent_takes_observations_in_any_order();
    test_an_interval_holds_the_mean_as_often_as_it_says();
    test_a_batch_plays_round_after_round();
    return 0;
}
