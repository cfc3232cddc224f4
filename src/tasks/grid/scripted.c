#include "tasks/grid/scripted.h"

#include <glib.h>

#include "tasks/grid/view.h"

const script scripts[] = {
    {"rival", .flee_reach = 4, .flee_steps = 2, .patrol = PATROL_CORNERS},
    {"reckless", .flee_reach = 0, .flee_steps = 0, .patrol = PATROL_UNHEARD},
    {"timid", .flee_reach = 7, .flee_steps = 5, .patrol = PATROL_MIDDLE},
    {0},
};

void scripted_start(scripted *p, const script *s, uint64_t seed)
{
    p->script = s;
    p->random = (rng){seed};
    p->goal = p->corner = p->last_pose = NOWHERE;
    p->turning = rng_below(&p->random, 2) ? 1 : 3;
    p->heard_count = p->heard_step = 0;
    memset(p->covered_at, -ROUND_STEPS, sizeof p->covered_at);
    atlas_start(&p->atlas, false);
}

/* The way out of a stance with the least cost; of equals, a move before a turn. */
static int cheapest_go(const atlas *a, int stance, const int costs[STANCES])
{
    int best = GO_TURN;
    for (int go = GO_ON; go <= GO_BACK; go++)
        if (a->next[stance][go] != stance &&
            costs[a->next[stance][go]] <= costs[a->next[stance][best]])
            best = go;
    return best;
}

static int descend(const atlas *a, int pose, const int costs[STANCES])
{
    int stance = stance_of(pose);
    return action_going(pose, cheapest_go(a, stance, costs), cheapest_go(a, stance ^ CELLS, costs));
}

static int head_for(atlas *a, int pose, int cell)
{
    int costs[STANCES];
    for (int stance = 0; stance < STANCES; stance++)
        costs[stance] = atlas_reach(a, cell)[stance];
    return descend(a, pose, costs);
}

/* The fewest actions that a guard last heard needs to get to a cell, however it faces. */
static int lead_at(scripted *p, int cell)
{
    int lead = UNREACHABLE;
    for (int i = 0; i < p->heard_count; i++)
        lead = MIN(lead, reach_either_way(atlas_reach(&p->atlas, p->heard[i]), cell));
    return lead;
}

/* Looks two actions ahead for the greatest lead. */
static int flee(scripted *p, int pose)
{
    int costs[STANCES] = {0};
    for (int first = 0; first < GO_NOWHERE; first++)
        for (int second = 0; second < GOES; second++) {
            int stance = p->atlas.next[p->atlas.next[stance_of(pose)][first]][second], best = 0;
            for (int go = 0; go < GOES; go++)
                best = MAX(best, lead_at(p, cell_of(p->atlas.next[stance][go])));
            costs[stance] = -(lead_at(p, cell_of(stance)) + best);
        }
    return descend(&p->atlas, pose, costs);
}

static int points_at(const scripted *p, int cell)
{
    return p->atlas.items[cell] == ITEM_UNSEEN ? 2 : item_points(p->atlas.items[cell]);
}

/* Goes for the most points an action, counting a little of what lies next to a cell. */
static int collect(scripted *p, int pose, bool wary)
{
    int best = cell_of(pose);
    float most = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        int points = points_at(p, cell) * 8;
        for (int d = 0; points && d < 4; d++)
            points += p->atlas.open[cell] >> d & 1 ? points_at(p, cell + stride_of(d)) : 0;
        int near = abs(cell / SIDE - cell_of(pose) / SIDE) + abs(cell % SIDE - pose % SIDE);
        if (near == 0 || (float)points <= most * (float)near || (wary && lead_at(p, cell) <= near))
            continue;
        float rate = (float)points / (float)atlas_reach(&p->atlas, cell)[stance_of(pose)];
        best = rate > most ? cell : best;
        most = MAX(most, rate);
    }
    return head_for(&p->atlas, pose, best);
}

static int act_as_scout(scripted *p, const observation *o)
{
    int pose = observed_pose(o);
    bool wary = p->heard_count > 0 && o->step - p->heard_step < p->script->flee_steps;
    return wary && lead_at(p, cell_of(pose)) <= p->script->flee_reach ? flee(p, pose)
                                                                      : collect(p, pose, wary);
}

/* The scout's corner first, and then round the board. */
static int next_corner(scripted *p)
{
    static const int corners[] = {2 * SIDE + 2, 13 * SIDE + 2, 13 * SIDE + 13, 2 * SIDE + 13};
    p->corner = p->corner == NOWHERE ? 0 : (p->corner + p->turning) % 4;
    return corners[p->corner];
}

static int longest_unheard(scripted *p, int pose)
{
    int best = 0, least = INT16_MAX;
    for (int cell = 0; cell < CELLS; cell++) {
        int far = abs(cell / SIDE - cell_of(pose) / SIDE) + abs(cell % SIDE - pose % SIDE);
        int cost = p->covered_at[cell] + far + (int)rng_below(&p->random, SIDE);
        best = cost < least ? cell : best;
        least = MIN(least, cost);
    }
    return best;
}

static int act_as_guard(scripted *p, const observation *o)
{
    int pose = observed_pose(o);
    for (int cell = 0; cell < CELLS; cell++)
        if (within_hearing(pose, cell))
            p->covered_at[cell] = (int8_t)o->step;
    if (p->heard_count > 0 && p->heard_step == o->step)
        p->goal = p->heard[0];
    else if (p->goal == NOWHERE || p->goal == cell_of(pose))
        p->goal = p->script->patrol == PATROL_CORNERS ? next_corner(p)
                  : p->script->patrol == PATROL_UNHEARD
                      ? longest_unheard(p, pose)
                      : cell_at(5 + (int)rng_below(&p->random, 2), 6);
    /* Two guards that block each other part by chance. */
    if (pose == p->last_pose && p->last_action <= BACKWARD && rng_below(&p->random, 2))
        return (int)rng_below(&p->random, ACTIONS);
    return head_for(&p->atlas, pose, p->goal);
}

int scripted_act(scripted *p, const observation *o)
{
    atlas_learn(&p->atlas, o);
    int cells[GUARDS], count = view_players(o, o->scout ? TILE_GUARD : TILE_SCOUT, cells);
    if (count > 0) {
        memcpy(p->heard, cells, (size_t)count * sizeof *cells);
        p->heard_count = count;
        p->heard_step = o->step;
    }
    p->last_action = o->scout ? act_as_scout(p, o) : act_as_guard(p, o);
    p->last_pose = observed_pose(o);
    return p->last_action;
}
