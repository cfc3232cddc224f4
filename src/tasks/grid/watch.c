#include "tasks/grid/watch.h"

#include <string.h>

#include "tasks/grid/maps.h"
#include "tasks/grid/view.h"

/* The chance, for each pose, that a guard is there against all expectation. */
#define SURPRISE 1e-8F

void watch_start(watch *w, const hepta_grid_map *map)
{
    w->step = 0;
    w->own = NOWHERE;
    for (int guard = 0; guard < GUARDS; guard++) {
        int corner = map_start_corner(guard + 1);
        for (int pose = 0; pose < POSES; pose++) {
            unsigned x = cell_of(pose) / SIDE - corner / SIDE, y = pose % SIDE - corner % SIDE;
            float chance = x < MAP_START_SPAN && y < MAP_START_SPAN ? 1.0F / CELLS : 0;
            if (map)
                chance = pose == map_start_pose(map, guard + 1) ? 1 : chance / 1000;
            for (int kind = 0; kind < GUARD_KINDS; kind++)
                w->belief[guard][kind][pose] = chance / GUARD_KINDS;
        }
    }
}

static float chance_at(const watch *w, int guard, int cell)
{
    return belief_at(w->belief[guard][GUARD_RANDOM], cell) +
           belief_at(w->belief[guard][GUARD_HUNTER], cell);
}

/* Guards are not told apart, so every way to match them with the `count` that are heard is
 * weighed. likely[guard][i] is a guard's chance to be the ith, or out of hearing for i = count.
 * shares gets the same, given all that is heard. */
static void match_guards(float likely[GUARDS][GUARDS + 1], int count,
                         float shares[GUARDS][GUARDS + 1])
{
    double sums[GUARDS][GUARDS + 1] = {{0}}, total = 0;
    for (int way = 0, ways = (count + 1) * (count + 1) * (count + 1); way < ways; way++) {
        int is[GUARDS], matched = 0, heard = 0;
        double weight = 1;
        for (int guard = 0, rest = way; guard < GUARDS; guard++, rest /= count + 1) {
            is[guard] = rest % (count + 1);
            weight *= likely[guard][is[guard]];
            heard += is[guard] < count;
            matched |= 1 << is[guard];
        }
        if (heard != count || (matched | 1 << count) != (2 << count) - 1)
            continue;
        total += weight;
        for (int guard = 0; guard < GUARDS; guard++)
            sums[guard][is[guard]] += weight;
    }
    for (int guard = 0; guard < GUARDS; guard++)
        for (int i = 0; i <= count; i++)
            shares[guard][i] = (float)(sums[guard][i] / total);
}

static void hear(watch *w, const observation *o)
{
    int heard[GUARDS], count = view_players(o, TILE_GUARD, heard), pose = observed_pose(o);
    float likely[GUARDS][GUARDS + 1] = {{0}}, shares[GUARDS][GUARDS + 1];
    for (int guard = 0; guard < GUARDS; guard++) {
        for (int i = 0; i < count; i++)
            likely[guard][i] = chance_at(w, guard, heard[i]);
        for (int cell = 0; cell < CELLS; cell++)
            likely[guard][count] += within_hearing(pose, cell) ? 0 : chance_at(w, guard, cell);
    }
    match_guards(likely, count, shares);
    for (int guard = 0; guard < GUARDS; guard++) {
        float weights[CELLS];
        for (int cell = 0; cell < CELLS; cell++)
            weights[cell] =
                within_hearing(pose, cell) ? 0 : shares[guard][count] / likely[guard][count];
        for (int i = 0; i < count; i++)
            weights[heard[i]] = shares[guard][i] / likely[guard][i];
        for (int kind = 0; kind < GUARD_KINDS; kind++)
            belief_weigh(w->belief[guard][kind], weights);
    }
}

void watch_update(watch *w, atlas *a, const observation *o)
{
    /* Early on, hunters head for the scout's start. They seldom stand still. */
    float appeal[CELLS] = {50}, fade = o->step < RUSH_STEPS ? RUSH_FADE : 1;
    for (int cell = 1; cell < CELLS; cell++)
        appeal[cell] = fade * appeal[cell % SIDE ? cell - 1 : cell - SIDE];
    motion_random(&w->motions[GUARD_RANDOM], a);
    motion_roaming(&w->motions[GUARD_HUNTER], a, appeal);

    for (int guard = 0; guard < GUARDS; guard++)
        for (int kind = 0; kind < GUARD_KINDS; kind++) {
            float *belief = w->belief[guard][kind];
            for (int step = w->step; step < o->step; step++)
                motion_spread(&w->motions[kind], kind == GUARD_HUNTER ? CHASING : HEEDLESS, a,
                              w->own, belief);
            for (int pose = 0; pose < POSES; pose++)
                belief[pose] += SURPRISE;
        }
    hear(w, o);
    w->step = o->step;
    w->own = stance_of(observed_pose(o));
}

/* Guards tend to be all of one kind: random in the qualifiers, hunters in the finals. */
void watch_expect(const watch *w, float expected[GUARD_KINDS][POSES])
{
    const float prior_by_hunters[GUARDS + 1] = {PRIOR_NO_HUNTER, PRIOR_ONE_HUNTER,
                                                PRIOR_TWO_HUNTERS, PRIOR_ALL_HUNTERS};
    float alone[GUARDS][GUARD_KINDS], together[GUARDS][GUARD_KINDS] = {{0}}, total = 0;
    for (int guard = 0; guard < GUARDS; guard++)
        for (int kind = 0; kind < GUARD_KINDS; kind++)
            alone[guard][kind] = belief_sum(w->belief[guard][kind]) + SURPRISE;
    for (unsigned hunters = 0; hunters < 1 << GUARDS; hunters++) {
        float weight = prior_by_hunters[__builtin_popcount(hunters)];
        for (int guard = 0; guard < GUARDS; guard++)
            weight *= alone[guard][hunters >> guard & 1];
        for (int guard = 0; guard < GUARDS; guard++)
            together[guard][hunters >> guard & 1] += weight;
        total += weight;
    }
    memset(expected, 0, GUARD_KINDS * sizeof *expected);
    for (int guard = 0; guard < GUARDS; guard++)
        for (int kind = 0; kind < GUARD_KINDS; kind++) {
            float scale = together[guard][kind] / total / alone[guard][kind];
            for (int pose = 0; pose < POSES; pose++)
                expected[kind][pose] += scale * w->belief[guard][kind][pose];
        }
}
