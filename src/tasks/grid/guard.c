/* Each action is valued by the chance of a capture, discounted by its delay, and averaged over
 * where the scout may be: by a plan of pursuit where that is near, and elsewhere by distance. */
#include "tasks/grid/guard.h"

#include <string.h>

/* Times of travel are in quarters of a step, so that a delay can fade slowly. */
enum { STEP = 4, LONGEST = STEP * UNREACHABLE };

/* Another guard can block a corridor for a long time, so a way round is better. The delay
 * expected at its cell fades once it is out of hearing. */
static void note_guards(guard *g, const observation *o)
{
    for (int cell = 0; cell < CELLS; cell++)
        g->delays[cell] -= g->delays[cell] > 0;
    for (int i = 0; i < VIEW_CELLS; i++) {
        int row = i / VIEW_COLS, col = i % VIEW_COLS, cell = view_cell(observed_pose(o), row, col);
        bool other = o->viewcone[row][col] & TILE_GUARD && (row != VIEW_OWN || col != VIEW_OWN);
        if (cell != NOWHERE)
            g->delays[cell] = other ? STEP * GUARD_DELAY : 0;
    }
}

static int time_going(const guard *g, const atlas *a, int stance, int go)
{
    int to = a->next[stance][go];
    if (cell_of(to) == cell_of(stance))
        return STEP;
    return STEP + g->delays[cell_of(to)];
}

/* The worth of taking one way out of a stance, and then the quickest way to the scout. */
static float value_far(const guard *g, const atlas *a, int stance, int go,
                       const float belief[POSES])
{
    int times[STANCES], queue[STANCES] = {a->next[stance][go]};
    bool queued[STANCES] = {0};
    for (int i = 0; i < STANCES; i++)
        times[i] = LONGEST;
    times[queue[0]] = time_going(g, a, stance, go) - STEP;
    for (unsigned first = 0, end = 1; first < end; first++) {
        int from = queue[first % STANCES];
        queued[from] = false;
        for (int way = 0; way < GO_NOWHERE; way++) {
            int to = a->next[from][way], time = times[from] + time_going(g, a, from, way);
            if (time >= times[to])
                continue;
            times[to] = time;
            if (!queued[to])
                queue[end++ % STANCES] = to;
            queued[to] = true;
        }
    }
    float value = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        int time = times[cell] < times[CELLS + cell] ? times[cell] : times[CELLS + cell];
        const float *worth = &g->pursuit.worth[time / STEP];
        value += belief_at(belief, cell) *
                 (worth[0] + (worth[1] - worth[0]) * (float)(time % STEP) / STEP);
    }
    return value;
}

void guard_start(guard *g)
{
    trail_start(&g->trail);
    memset(g->delays, 0, sizeof g->delays);
}

int guard_act(guard *g, atlas *a, const observation *o)
{
    int pose = observed_pose(o), own = stance_of(pose);
    trail_update(&g->trail, a, o);
    note_guards(g, o);
    float belief[POSES] = {0}, far[POSES], values[GOES] = {0};
    for (int kind = 0; kind < SCOUT_KINDS; kind++)
        for (int at = 0; at < POSES; at++)
            belief[at] += g->trail.belief[kind][at];
    memcpy(far, belief, sizeof far);

    pursuit_prepare(&g->pursuit, a, &g->trail);
    bool near = pursuit_plan(&g->pursuit, own, ROUND_STEPS - o->step, far, values);
    bool random = g->trail.kinds[SCOUT_RANDOM] > 0.5F;
    for (int i = 0; i < LOOK_AHEAD; i++)
        trail_spread(&g->trail, a, random ? SCOUT_RANDOM : SCOUT_GREEDY, NOWHERE, far);

    int best = GO_TURN;
    for (int go = 0; go < GOES; go++) {
        if (go <= GO_BACK && g->delays[cell_of(a->next[own][go])] && a->next[own][go] != own)
            values[go] *= GUARD_BUMP;
        values[go] += value_far(g, a, own, go, far);
    }
    for (int go = 0; go < (near ? GOES : GO_NOWHERE); go++)
        if (values[go] > values[best] && (go == GO_NOWHERE || a->next[own][go] != own))
            best = go;
    bool back = best == GO_TURN && value_far(g, a, own ^ CELLS, GO_BACK, belief) >
                                       value_far(g, a, own ^ CELLS, GO_ON, belief);
    return action_going(pose, best, back ? GO_BACK : GO_ON);
}
