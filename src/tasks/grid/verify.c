#include "tasks/grid/verify.h"

#include "base/emit.h"
#include "base/lines.h"
#include "tasks/grid/record.h"
#include "tasks/grid/wire.h"

enum { MISMATCHES_SHOWN = 10 };

typedef struct {
    int64_t rounds, steps, mismatches;
    GString *listed, *text; /* the first mismatches, as JSON and for people */
} comparison;

static void expect(comparison *c, const game *g, const char *field, bool same)
{
    if (same || c->mismatches++ >= MISMATCHES_SHOWN)
        return;
    emit_open(c->listed, NULL, '{');
    emit_integer(c->listed, "round", c->rounds);
    emit_integer(c->listed, "step", g->step);
    emit_string(c->listed, "field", field);
    emit_close(c->listed, '}');
    g_string_append_printf(c->text, "  round %" G_GINT64_FORMAT ", step %d: %s\n", c->rounds,
                           g->step, field);
}

static void expect_event(comparison *c, const game *g, json step, const char *field, unsigned event)
{
    bool happened = g->events & event;
    expect(c, g, field, json_bool(json_get(step, field), !happened) == happened);
}

static void expect_observations(comparison *c, const game *g, json holder, const char *field)
{
    json list = json_get(holder, field);
    bool same = json_count(list) == PLAYERS;
    json_each (recorded, list) {
        observation ours, theirs;
        hepta_error ignored;
        game_observe(g, (int)(recorded.index % PLAYERS), &ours);
        same = same && wire_read_observation(recorded.value, &theirs, &ignored) &&
               memcmp(&ours, &theirs, sizeof ours) == 0;
    }
    expect(c, g, field, same);
}

static void expect_ending(comparison *c, const game *g, const record *r, json trace)
{
    uint8_t tiles[SIDE][SIDE];
    hepta_error ignored;
    bool same = wire_read_tiles(json_get(trace, "final_tiles"), "final_tiles", tiles, &ignored);
    for (int cell = 0; same && cell < CELLS; cell++)
        same = tiles[cell / SIDE][cell % SIDE] == game_tile(g, cell);
    expect(c, g, "final_tiles", same);
    expect(c, g, "totals", wire_numbers_equal(json_get(trace, "totals"), r->totals, PLAYERS));
    expect(c, g, "the round's length",
           g->events & GAME_OVER && json_count(json_get(trace, "steps")) == (size_t)g->step);
}

static bool compare_trace(void *user, json trace, hepta_error *err)
{
    comparison *c = user;
    record r = {0};
    if (json_get(trace, "steps").kind != JSON_ARRAY)
        return fail(err, HEPTA_BAD_INPUT,
                    "not a recorded round, as it has no list of steps; for a replay, use 'hepta "
                    "score grid'");
    if (!wire_read_map(json_get(trace, "map"), &r.map, err) ||
        !wire_read_number(json_get(trace, "scout"), "scout", 0, PLAYERS - 1, &r.scout, err))
        return false;
    game g;
    game_start(&g, &r.map, r.scout);
    c->rounds++;
    expect_observations(c, &g, trace, "initial");
    json_each (step, json_get(trace, "steps")) {
        uint8_t actions[PLAYERS];
        if (g.events & GAME_OVER)
            break;
        if (!wire_read_bytes(json_get(step.value, "actions"), "actions", PLAYERS, ACTIONS - 1,
                             actions, err))
            return fail_within(err, "steps[%zu]", step.index);
        record_step(&r, &g, actions);
        c->steps++;
        expect_observations(c, &g, step.value, "observations");
        expect(c, &g, "rewards",
               wire_numbers_equal(json_get(step.value, "rewards"), g.rewards, PLAYERS));
        expect_event(c, &g, step.value, "terminated", HEPTA_GRID_CAPTURED);
        expect_event(c, &g, step.value, "truncated", HEPTA_GRID_TIME_UP);
        expect_event(c, &g, step.value, "add_mission", HEPTA_GRID_MISSION);
    }
    expect_ending(c, &g, &r, trace);
    return true;
}

bool verify_traces(const char *path, hepta_report *report, hepta_error *err)
{
    g_autoptr(GString) listed = g_string_new("[");
    g_autoptr(GString) lines = g_string_new(NULL);
    comparison c = {.listed = listed, .text = lines};
    if (!lines_read(path, compare_trace, &c, err))
        return false;
    if (c.rounds == 0)
        return fail(err, HEPTA_BAD_INPUT, "%s: holds no rounds; check that it is the right file",
                    path);
    GString *data = g_string_new("{");
    emit_integer(data, "rounds", c.rounds);
    emit_integer(data, "steps", c.steps);
    emit_integer(data, "mismatches", c.mismatches);
    emit_close(listed, ']');
    emit_raw(data, "first_mismatches", listed->str);
    emit_close(data, '}');
    *report = (hepta_report){c.mismatches == 0, g_string_free(data, FALSE),
                             g_strdup_printf("%" G_GINT64_FORMAT " mismatches in %" G_GINT64_FORMAT
                                             " steps of %" G_GINT64_FORMAT " rounds\n%s",
                                             c.mismatches, c.steps, c.rounds, lines->str)};
    return true;
}
