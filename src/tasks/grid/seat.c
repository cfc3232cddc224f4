#include "tasks/grid/seat.h"

#include "base/emit.h"
#include "tasks/grid/wire.h"

static const script *find_script(const char *name)
{
    const script *s = scripts;
    while (s->name && !g_str_equal(s->name, name))
        s++;
    return s->name ? s : NULL;
}

bool seat_check(const hepta_player *player, hepta_error *err)
{
    if (player->ask || find_script(player->name) || g_str_equal(player->name, SEAT_AGENT) ||
        g_str_equal(player->name, SEAT_RANDOM))
        return true;
    g_autoptr(GString) names = g_string_new(SEAT_AGENT ", " SEAT_RANDOM);
    for (const script *s = scripts; s->name; s++)
        g_string_append_printf(names, ", %s", s->name);
    return fail(err, HEPTA_USAGE, "'%s' is not a player; give one of %s, or an http:// address",
                player->name, names->str);
}

seat seat_open(const hepta_player *player, const agent_lore *lore)
{
    if (player->ask)
        return (seat){.outside = player};
    if (g_str_equal(player->name, SEAT_AGENT))
        return (seat){.agent = agent_open(lore)};
    const script *s = find_script(player->name);
    return (seat){.script = s, .scripted = s ? g_new0(scripted, 1) : NULL};
}

void seat_close(seat *s)
{
    agent_close(s->agent);
    g_free(s->scripted);
}

void seat_start_round(seat *s, uint64_t seed)
{
    s->random = (rng){seed};
    if (s->outside && s->outside->reset)
        s->outside->reset(s->outside->user);
    if (s->agent)
        agent_reset(s->agent);
    if (s->scripted)
        scripted_start(s->scripted, s->script, seed);
}

static bool ask_outside(const hepta_player *player, const observation *o, int *action,
                        hepta_error *err)
{
    g_autoptr(GString) instance = g_string_new("{");
    wire_emit_observation(instance, "observation", o);
    emit_close(instance, '}');
    const char *prediction = player->ask(player->user, instance->str, err);
    g_autoptr(json_doc) doc = prediction ? json_parse(prediction, strlen(prediction), err) : NULL;
    return doc && wire_read_number(json_get(json_root(doc), "action"), "the prediction's action", 0,
                                   ACTIONS - 1, action, err);
}

bool seat_act(seat *s, const observation *o, uint8_t *action, hepta_error *err)
{
    int chosen = s->outside    ? STAY
                 : s->agent    ? agent_act(s->agent, o)
                 : s->scripted ? scripted_act(s->scripted, o)
                               : (int)rng_below(&s->random, ACTIONS);
    bool ok = !s->outside || ask_outside(s->outside, o, &chosen, err);
    *action = (uint8_t)chosen;
    return ok;
}
