#include "tasks/grid/risk.h"

#include <string.h>

static float doom_chance(int grades)
{
    const float chances[TRAP_GRADES + 1] = {0, TRAP_LATER_CHANCE, TRAP_SOON_CHANCE, 1};
    return chances[grades];
}

static int grades_of_doom(const risk *r, int own, int guard)
{
    int grades = 0;
    for (int grade = 0; grade < TRAP_GRADES; grade++)
        grades += stance_set_has(&r->traps.doom[own][grade], guard);
    return grades;
}

/* A later danger will be heard in time, and then costs only a detour. */
static void add_random_guards(risk *r, const watch *w, atlas *a, float belief[POSES])
{
    const motion *m = &w->motions[GUARD_RANDOM];
    float weight = 1;
    for (int step = 0; step < RISK_STEPS; step++) {
        for (int cell = 0; cell < CELLS; cell++) {
            float meeting = belief_at(belief, cell);
            for (int d = 0; d < 4; d++) {
                if (a->walls[cell] >> d & 1)
                    continue;
                int facing_in = pose_at(cell + stride_of(d), d + 2);
                meeting += m->odds[MOVE_AHEAD][facing_in] *
                           (belief[facing_in] + belief[facing_in ^ STANCES]);
            }
            r->field[step][cell] = r->field[step][CELLS + cell] = weight * meeting;
        }
        weight = MEETING_FLOOR + (weight - MEETING_FLOOR) * MEETING_FADE;
        motion_spread(m, HEEDLESS, a, NOWHERE, belief);
    }
}

/* The expected doom of taking a stance, from hunters spread as in `belief`. */
static float exposure(const risk *r, int own, const float belief[POSES])
{
    float sum = 0;
    for (int row = 0; row < 2 * SIDE; row++)
        for (unsigned bits = r->traps.doom[own][TRAP_LATER].rows[row / SIDE][row % SIDE]; bits;
             bits &= bits - 1) {
            int guard = SIDE * row + __builtin_ctz(bits);
            sum += (belief[guard] + belief[guard + STANCES]) *
                   doom_chance(grades_of_doom(r, own, guard));
        }
    return sum;
}

/* Moves the likeliest nearby stances out of `belief`. */
static void pick_chasers(risk *r, atlas *a, int own, float belief[POSES])
{
    const uint8_t *reach = atlas_reach(a, cell_of(own));
    for (r->chaser_count = 0; r->chaser_count < CHASERS; r->chaser_count++) {
        int best = NOWHERE;
        float most = CHASER_LEAST;
        for (int guard = 0; guard < STANCES; guard++)
            if (belief[guard] + belief[guard + STANCES] > most && reach[guard] <= CHASER_REACH) {
                most = belief[guard] + belief[guard + STANCES];
                best = guard;
            }
        if (best == NOWHERE)
            return;
        belief[best] = belief[best + STANCES] = 0;
        r->chasers[r->chaser_count] = (uint16_t)best;
        r->chances[r->chaser_count] = most;
    }
}

static void add_hunters(risk *r, const watch *w, atlas *a, int own, float belief[POSES])
{
    pick_chasers(r, a, own, belief);
    for (int stance = 0; stance < STANCES; stance++)
        if (atlas_reach(a, cell_of(own))[stance] <= 1)
            r->field[0][stance] += EXPOSURE_NOW * exposure(r, stance, belief);
    /* Two later moments stand for the steps round them. */
    const struct {
        int spreads, towards, first, end;
        float weight;
    } moments[] = {{2, own, 1, 4, EXPOSURE_EARLY}, {5, NOWHERE, 4, RISK_STEPS, EXPOSURE_LATE}};
    for (int i = 0; i < 2; i++) {
        for (int n = 0; n < moments[i].spreads; n++)
            motion_spread(&w->motions[GUARD_HUNTER], CHASING, a, moments[i].towards, belief);
        for (int stance = 0; stance < STANCES; stance++) {
            float chance = moments[i].weight * exposure(r, stance, belief);
            for (int step = moments[i].first; step < moments[i].end; step++)
                r->field[step][stance] += chance;
        }
    }
}

void risk_assess(risk *r, const watch *w, atlas *a, const observation *o)
{
    float expected[GUARD_KINDS][POSES];
    watch_expect(w, expected);
    r->hunters = belief_sum(expected[GUARD_HUNTER]);
    r->chaser_count = 0;
    add_random_guards(r, w, a, expected[GUARD_RANDOM]);
    if (r->hunters > 0.01F) {
        traps_solve(&r->traps, a, ROUND_STEPS - o->step);
        add_hunters(r, w, a, stance_of(observed_pose(o)), expected[GUARD_HUNTER]);
    }
}

chase chase_start(const risk *r)
{
    chase c = {0};
    memcpy(c.stances, r->chasers, sizeof c.stances);
    return c;
}

float chase_step(const risk *r, atlas *a, chase *c, int from, int go, int step)
{
    int to = a->next[from][go];
    const uint8_t *to_old = atlas_reach(a, cell_of(from)), *to_new = atlas_reach(a, cell_of(to));
    float unsure = to != from && go <= GO_BACK ? 1 - atlas_passable(a, pose_going(from, go)) : 0;
    float added = 0;
    for (int i = 0; i < r->chaser_count; i++) {
        int guard = c->stances[i], grades = grades_of_doom(r, to, guard);
        if (c->dooms[i] == TRAP_GRADES)
            continue;
        if (grades > c->dooms[i]) {
            added += r->chances[i] * (doom_chance(grades) - doom_chance(c->dooms[i]));
            c->dooms[i] = (uint8_t)grades;
        }
        int closeness = ALARM_LEAD + 1 - to_old[guard];
        if (closeness > 0)
            added += r->chances[i] * (unsure * CHASE_UNSURE + CHASE_CLOSE * (float)closeness);
        /* It takes a shortest way to where the scout was; of those, the worst for the scout. */
        int best = guard, least = INT16_MAX;
        for (int way = 0; way < GO_NOWHERE; way++) {
            int then = a->next[guard][way], cost = 2 * to_old[then] + to_new[then];
            best = cost < least ? then : best;
            least = cost < least ? cost : least;
        }
        c->stances[i] = (uint16_t)best;
    }
    return added;
}
