#include "tasks/grid/agent.h"

#include "tasks/grid/guard.h"
#include "tasks/grid/maps.h"
#include "tasks/grid/scout.h"

struct agent_lore {
    bool remember;
    route novice_tour;
};

struct agent {
    const agent_lore *lore;
    bool playing;
    observation last;
    int last_action;
    atlas atlas;
    scout scout;
    guard guard;
};

agent_lore *agent_lore_open(bool remember)
{
    agent_lore lore = {remember, scout_tour(&map_novice)};
    return g_memdup2(&lore, sizeof lore);
}

void agent_lore_close(agent_lore *lore)
{
    g_free(lore);
}

agent *agent_open(const agent_lore *lore)
{
    agent *a = g_new0(agent, 1);
    a->lore = lore;
    a->scout.search = route_search_open(ROUTE_WIDTH);
    return a;
}

void agent_close(agent *a)
{
    if (a)
        route_search_close(a->scout.search);
    g_free(a);
}

void agent_reset(agent *a)
{
    a->playing = false;
}

/* Some observations may have been lost on the way, as happens in the finals. */
static bool follows(const observation *last, const observation *o)
{
    int cells = abs(o->location[0] - last->location[0]) + abs(o->location[1] - last->location[1]);
    return o->scout == last->scout && o->step > last->step && cells <= o->step - last->step;
}

/* The Novice map is assumed only by a player that starts where it would, and sees what it would. */
static void start_round(agent *a, const observation *o)
{
    bool novice = false;
    for (int slot = 0; slot < PLAYERS; slot++)
        novice |= o->step == 0 && (slot == 0) == o->scout &&
                  observed_pose(o) == map_start_pose(&map_novice, slot);
    atlas_start(&a->atlas, a->lore->remember);
    uint8_t remembered[CELLS];
    memcpy(remembered, a->atlas.assumed, sizeof remembered);
    if (novice) {
        atlas_assume(&a->atlas, &map_novice);
        atlas_learn(&a->atlas, o);
        novice = atlas_assumes(&a->atlas, &map_novice);
    }
    if (!novice) {
        memcpy(a->atlas.assumed, remembered, sizeof remembered);
        atlas_learn(&a->atlas, o);
    }
    if (o->scout)
        scout_start(&a->scout, novice ? &map_novice : NULL, novice ? &a->lore->novice_tour : NULL);
    else
        guard_start(&a->guard);
}

int agent_act(agent *a, const observation *o)
{
    if (o->step == ROUND_STEPS)
        return STAY;
    if (a->playing && memcmp(o, &a->last, sizeof *o) == 0)
        return a->last_action;
    if (!a->playing || !follows(&a->last, o) || !atlas_learn(&a->atlas, o))
        start_round(a, o);
    a->playing = true;
    a->last = *o;
    return a->last_action =
               o->scout ? scout_act(&a->scout, &a->atlas, o) : guard_act(&a->guard, &a->atlas, o);
}
