/* The chase is a decision process whose chance moves are the scout's. The states that it is likely
 * to pass through are gathered breadth first, up to a fixed number, and solved by value iteration.
 * A scout that flees by rule is nearly predictable, so they reach dozens of steps ahead. A state
 * outside them gets a hopeful guess, which draws the guard out of chases that only go round. */
#include "tasks/grid/pursuit.h"

enum { SUSPECTS = 12 };

void pursuit_prepare(pursuit *p, atlas *a, const trail *t)
{
    p->atlas = a;
    p->trail = t;
    p->worth[0] = WORTH_NEAR + WORTH_RANDOM * t->kinds[SCOUT_RANDOM];
    for (int i = 1; i <= UINT8_MAX; i++)
        p->worth[i] = p->worth[i - 1] * WORTH_FADE;
}

static float guess(pursuit *p, int own, int scout, int reach)
{
    const uint16_t *next = p->atlas->next[stance_of(scout)];
    for (int go = 0; go < GOES; go++)
        if (!stance_set_has(&p->traps.doom[next[go]][TRAP_LATER], own))
            return p->worth[reach];
    return WORTH_TRAPPED;
}

/* The state's index, or 0 if it is new and may not be added. */
static int find_state(pursuit *p, int own, int scout, bool may_add)
{
    uint16_t *at = &p->index[scout][own];
    if (*at == 0 && may_add && p->count < PURSUIT_STATES) {
        p->states[p->count] = (pursuit_state){.own = (uint16_t)own, .scout = (uint16_t)scout};
        *at = (uint16_t)p->count++;
    }
    return *at;
}

/* One of the scout's moves from a state, after which the chase goes on with the chance `onward`. */
static void add_branch(pursuit *p, pursuit_state *s, int branch, int scout, float chance,
                       float onward)
{
    const uint8_t *reach = atlas_reach(p->atlas, cell_of(scout));
    /* Unseen ground may hold a dead end. */
    bool blind = p->atlas->items[cell_of(scout)] == ITEM_UNSEEN &&
                 cell_of(scout) != cell_of(s->scout) && reach[s->own] <= ALARM_LEAD + 1;
    float trapped = blind ? chance * DEAD_END_CHANCE : 0;
    onward *= chance - trapped;
    if (branch < PURSUIT_BRANCHES)
        s->chances[branch] = onward;
    for (int go = 0; go < GOES; go++) {
        int own = p->atlas->next[s->own][go];
        if (reach[own] == 0 || reach[s->own] == 0) {
            s->constants[go] += chance;
            continue;
        }
        bool likely = chance > PURSUIT_LEAST && reach[own] <= PURSUIT_REACH;
        int next = branch < PURSUIT_BRANCHES ? find_state(p, own, scout, likely) : 0;
        s->constants[go] += trapped + (next ? 0 : onward * guess(p, own, scout, reach[own]));
        if (next)
            s->follow[go][branch] = (uint16_t)next;
    }
}

static void expand(pursuit *p, int index)
{
    pursuit_state *s = &p->states[index];
    int reach = atlas_reach(p->atlas, cell_of(s->scout))[s->own];
    p->values[index] = p->worth[reach];
    float odds[MOVES];
    trail_odds(p->trail, p->atlas, s->scout, s->own, odds);
    if (reach <= PURSUIT_CLOSE) {
        int lesser = odds[MOVE_LEFT] < odds[MOVE_RIGHT] ? MOVE_LEFT : MOVE_RIGHT;
        odds[MOVE_LEFT + MOVE_RIGHT - lesser] += odds[lesser];
        odds[lesser] = 0;
    }
    float onward =
        PURSUIT_DISCOUNT / (1 + PURSUIT_STALE * trail_visits(p->trail, s->scout, s->own));
    for (int branch = 0; branch < MOVES; branch++) {
        int move = 0;
        for (int other = 1; other < MOVES; other++)
            move = odds[other] > odds[move] ? other : move;
        if (odds[move] > 0)
            add_branch(p, s, branch, motion_after(s->scout, move), odds[move], onward);
        odds[move] = 0;
    }
}

static float value_going(const pursuit *p, const pursuit_state *s, int go)
{
    float value = s->constants[go];
    for (int branch = 0; branch < PURSUIT_BRANCHES; branch++)
        value += s->chances[branch] * p->values[s->follow[go][branch]];
    return value;
}

/* From the far states inwards, so that one sweep carries a value all the way. */
static void sweep(pursuit *p)
{
    for (int i = p->count - 1; i > 0; i--) {
        float best = 0;
        for (int go = 0; go < GOES; go++) {
            float value = value_going(p, &p->states[i], go);
            best = value > best ? value : best;
        }
        p->values[i] = best;
    }
}

bool pursuit_plan(pursuit *p, int own, int steps_left, float belief[POSES], float values[GOES])
{
    for (int i = 1; i < p->count; i++)
        p->index[p->states[i].scout][p->states[i].own] = 0;
    float chances[1 + SUSPECTS];
    for (p->count = 1; p->count <= SUSPECTS;) {
        int best = NOWHERE;
        float most = SUSPECT_LEAST;
        for (int pose = 0; pose < POSES; pose++)
            if (belief[pose] > most &&
                atlas_reach(p->atlas, cell_of(pose))[own] <= PURSUIT_REACH + 1)
                most = belief[best = pose];
        if (best == NOWHERE)
            break;
        chances[find_state(p, own, best, true)] = most;
        belief[best] = 0;
    }
    int suspects = p->count;
    if (suspects == 1)
        return false;

    traps_solve(&p->traps, p->atlas, steps_left);
    for (int i = 1; i < p->count; i++)
        expand(p, i);
    for (int i = 0; i < PURSUIT_SWEEPS; i++)
        sweep(p);
    for (int i = 1; i < suspects; i++)
        for (int go = 0; go < GOES; go++)
            values[go] += chances[i] * value_going(p, &p->states[i], go);
    return true;
}
