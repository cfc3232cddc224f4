/* Items tell of the past: the scout has never been on a cell that still has its item, and has been
 * on one that is empty. So while it is not heard, the belief is worked out again from step 0 with
 * all that is known now. The first fact only strikes out poses. The second needs the belief kept in
 * two parts, by whether the scout has been on that cell yet, and so is used for one cell only. */
#include "tasks/grid/trail.h"

#include <math.h>
#include <string.h>

#include "tasks/grid/view.h"

typedef float kinds_belief[SCOUT_KINDS][POSES];

static const motion *motion_of(const trail *t, int kind)
{
    return kind == SCOUT_RANDOM ? &t->random : &t->roaming;
}

static temper temper_of(int kind)
{
    return kind == SCOUT_WARY ? FLEEING : HEEDLESS;
}

void trail_spread(const trail *t, atlas *a, int kind, int guard, float belief[POSES])
{
    motion_spread(motion_of(t, kind), temper_of(kind), a, guard, belief);
}

enum { ONCE = 16 };

/* As it looks from outside, where GO_TURN stands for any action that keeps the cell. */
static int go_of(int pose, int move)
{
    return move > MOVE_BACK ? GO_TURN : (pose >= STANCES) != (move == MOVE_BACK);
}

float trail_visits(const trail *t, int pose, int guard)
{
    const uint8_t *counts = t->habits[stance_of(pose)][cell_of(guard)];
    return (float)(counts[GO_ON] + counts[GO_BACK] + counts[GO_TURN]) / ONCE;
}

/* Most scouts do the same whenever they are in the same fix. Expecting that keeps the guard from
 * chasing one round in circles, and lets it plan on the mistakes that it has seen. */
static void apply_habits(const trail *t, int pose, int guard, float odds[MOVES])
{
    const uint8_t *counts = t->habits[stance_of(pose)][cell_of(guard)];
    if (trail_visits(t, pose, guard) == 0)
        return;
    float usual[GO_TURN + 1] = {0}, sum = 0;
    for (int move = 0; move < MOVES; move++)
        usual[go_of(pose, move)] += odds[move];
    for (int move = 0; move < MOVES; move++) {
        int go = go_of(pose, move);
        odds[move] *= usual[go] > 0 ? ONCE * HABIT_DOUBT + (float)counts[go] / usual[go] : 0;
        sum += odds[move];
    }
    for (int move = 0; move < MOVES; move++)
        odds[move] /= sum;
}

/* The scout was heard at this step and the last, of which the belief still is. */
static void note_habit(trail *t, atlas *a)
{
    int from = t->heard[t->step - 1], to = t->heard[t->step],
        guard = stance_of(t->own[t->step - 1]);
    float shares[2][GO_TURN + 1] = {{0}}, sum = 0;
    for (int kind = 0; kind < SCOUT_KINDS; kind++)
        for (int pose = from; pose < POSES; pose += CELLS) {
            float odds[MOVES];
            motion_odds(motion_of(t, kind), temper_of(kind), a, pose, guard, odds);
            for (int move = 0; move < MOVES; move++) {
                float share = cell_of(motion_after(pose, move)) == to
                                  ? t->belief[kind][pose] * odds[move]
                                  : 0;
                shares[direction_of(pose) & 1][go_of(pose, move)] +=
                    kind == SCOUT_RANDOM ? 0 : share;
                sum += share;
            }
        }
    for (int axis = 0; sum > 0 && axis < 2; axis++)
        for (int go = 0; go <= GO_TURN; go++) {
            uint8_t *count = &t->habits[pose_at(from, axis)][cell_of(guard)][go];
            if (*count <= UINT8_MAX - ONCE)
                *count += (uint8_t)lroundf(ONCE * shares[axis][go] / sum);
        }
}

void trail_odds(const trail *t, atlas *a, int pose, int guard, float odds[MOVES])
{
    memset(odds, 0, MOVES * sizeof *odds);
    for (int kind = 0; kind < SCOUT_KINDS; kind++) {
        float own[MOVES];
        if (t->kinds[kind] < 1e-3F)
            continue;
        motion_odds(motion_of(t, kind), temper_of(kind), a, pose, guard, own);
        for (int move = 0; move < MOVES; move++)
            odds[move] += t->kinds[kind] * own[move];
    }
    apply_habits(t, pose, guard, odds);
}

void trail_start(trail *t)
{
    for (int step = 0; step <= ROUND_STEPS; step++)
        t->own[step] = t->heard[step] = NOWHERE;
    t->step = NOWHERE;
    memset(t->habits, 0, sizeof t->habits);
}

/* The likelihood, for each cell, of what is known about the scout's place at `step`. */
static void weigh_cells(const trail *t, const atlas *a, int step, float weights[CELLS])
{
    for (int cell = 0; cell < CELLS; cell++)
        weights[cell] = (float)(a->full_at[cell] == NEVER || a->full_at[cell] < step);
    weights[0] = 1; /* a scout that has not moved has not collected */
    for (int i = 0; t->own[step] != NOWHERE && i < VIEW_CELLS; i++) {
        int cell = view_cell(t->own[step], i / VIEW_COLS, i % VIEW_COLS);
        if (cell != NOWHERE)
            weights[cell] = 0;
    }
    if (t->heard[step] != NOWHERE) {
        memset(weights, 0, CELLS * sizeof *weights);
        weights[t->heard[step]] = 1;
    }
}

static void advance(const trail *t, atlas *a, int step, const float weights[CELLS], kinds_belief b)
{
    int guard = t->own[step - 1] == NOWHERE ? NOWHERE : stance_of(t->own[step - 1]);
    for (int kind = 0; kind < SCOUT_KINDS; kind++) {
        trail_spread(t, a, kind, guard, b[kind]);
        belief_weigh(b[kind], weights);
    }
}

static float total(kinds_belief b)
{
    float sum = 0;
    for (int kind = 0; kind < SCOUT_KINDS; kind++)
        sum += belief_sum(b[kind]);
    return sum;
}

/* Also leaves every kind a little chance on each allowed cell, lest a surprise leave nothing. */
static void normalise(kinds_belief b, float sum, const float weights[CELLS], float least)
{
    for (int kind = 0; kind < SCOUT_KINDS; kind++)
        for (int first = 0; first < POSES; first += CELLS)
            for (int cell = 0; cell < CELLS; cell++)
                b[kind][first + cell] =
                    (b[kind][first + cell] + least * weights[cell]) * (1 / (sum + least));
}

/* The emptied cell that was found last, of those where the scout was not heard; or NOWHERE. Of
 * cells found together, the one furthest from the scout's start says most. */
static int choose_clue(const trail *t, atlas *a)
{
    cell_set explained = {0};
    for (int step = 0; step <= t->step; step++)
        if (t->heard[step] != NOWHERE)
            cell_set_add(&explained, t->heard[step]);
    int clue = NOWHERE, best = 0;
    for (int cell = 1; cell < CELLS; cell++) {
        int worth = CLUE_RECENCY * a->empty_at[cell] + atlas_reach(a, 0)[cell];
        if (a->empty_at[cell] != NEVER && !cell_set_has(&explained, cell) && worth > best) {
            best = worth;
            clue = cell;
        }
    }
    return clue;
}

#define SURPRISE 1e-12F

static void retrace(trail *t, atlas *a)
{
    const float prior[SCOUT_KINDS] = {PRIOR_RANDOM, PRIOR_GREEDY, PRIOR_WARY};
    kinds_belief been = {0};
    memset(t->belief, 0, sizeof t->belief);
    for (int kind = 0; kind < SCOUT_KINDS; kind++)
        for (int d = 0; d < 4; d++)
            t->belief[kind][pose_at(0, d)] = prior[kind] / 4;

    int clue = choose_clue(t, a);
    int from = clue == NOWHERE || a->full_at[clue] == NEVER ? 0 : a->full_at[clue];
    int until = clue == NOWHERE ? 0 : a->empty_at[clue];
    for (int step = 1; step <= t->step; step++) {
        float weights[CELLS];
        weigh_cells(t, a, step, weights);
        advance(t, a, step, weights, t->belief);
        bool split = step > from && step <= until;
        if (split)
            advance(t, a, step, weights, been);
        for (int kind = 0; split && kind < SCOUT_KINDS; kind++) {
            float *not_yet = t->belief[kind];
            for (int pose = clue; pose < POSES; pose += CELLS) {
                been[kind][pose] += not_yet[pose];
                not_yet[pose] = 0;
            }
            for (int pose = 0; step == until && pose < POSES; pose++)
                not_yet[pose] = been[kind][pose] + 1e-9F * not_yet[pose];
        }
        split &= step < until;
        float sum = total(t->belief) + (split ? total(been) : 0);
        normalise(t->belief, sum, weights, SURPRISE);
        if (split)
            normalise(been, sum, weights, SURPRISE);
    }
}

void trail_update(trail *t, atlas *a, const observation *o)
{
    int cells[GUARDS], last = t->step;
    t->step = o->step;
    t->own[t->step] = (int16_t)observed_pose(o);
    t->heard[t->step] = (int16_t)(view_players(o, TILE_SCOUT, cells) ? cells[0] : NOWHERE);

    float appeal[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        appeal[cell] = a->items[cell] == ITEM_MISSION ? LURE_MISSION
                       : a->items[cell] == ITEM_RECON ? 1
                       : a->items[cell] == ITEM_EMPTY ? LURE_EMPTY
                                                      : LURE_UNSEEN;
    motion_random(&t->random, a);
    motion_roaming(&t->roaming, a, appeal);

    if (t->heard[t->step] == NOWHERE || t->step == 0 || last != t->step - 1) {
        retrace(t, a);
    } else {
        if (t->heard[last] != NOWHERE)
            note_habit(t, a);
        float weights[CELLS];
        weigh_cells(t, a, t->step, weights);
        advance(t, a, t->step, weights, t->belief);
        normalise(t->belief, total(t->belief), weights, SURPRISE);
    }
    float sum = total(t->belief);
    for (int kind = 0; kind < SCOUT_KINDS; kind++) {
        belief_scale(t->belief[kind], 1 / sum);
        t->kinds[kind] = belief_sum(t->belief[kind]);
    }
}
