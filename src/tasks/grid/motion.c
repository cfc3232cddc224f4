#include "tasks/grid/motion.h"

/* Smaller chances are dropped, before they become slow denormal numbers. */
#define NEGLIGIBLE 1e-20F

void motion_random(motion *m, const atlas *a)
{
    const float each = 1.0F / ACTIONS;
    for (int pose = 0; pose < POSES; pose++) {
        float ahead = each * atlas_passable(a, pose),
              back = each * atlas_passable(a, pose ^ STANCES);
        m->odds[MOVE_AHEAD][pose] = ahead;
        m->odds[MOVE_BACK][pose] = back;
        m->odds[MOVE_LEFT][pose] = m->odds[MOVE_RIGHT][pose] = each;
        m->odds[MOVE_NONE][pose] = 3 * each - ahead - back;
    }
}

void motion_roaming(motion *m, const atlas *a, const float appeal[CELLS])
{

    float lure[POSES]; /* of the cell in front */
    for (int pose = 0; pose < POSES; pose++) {
        float passable = atlas_passable(a, pose);
        lure[pose] = passable > 0 ? passable * appeal[cell_of(motion_after(pose, MOVE_AHEAD))] : 0;
    }
    for (int pose = 0; pose < POSES; pose++) {
        float weights[MOVES] = {lure[pose], ROAM_BACK * lure[pose ^ STANCES],
                                ROAM_TURN * lure[motion_after(pose, MOVE_LEFT)],
                                ROAM_TURN * lure[motion_after(pose, MOVE_RIGHT)], ROAM_STAY};
        float scale = 1 / (weights[0] + weights[1] + weights[2] + weights[3] + weights[4]);
        for (int move = 0; move < MOVES; move++)
            m->odds[move][pose] = weights[move] * scale;
    }
}

/* How good a stance is. A chaser counts the actions that it still needs. One that flees counts its
 * lead there, and the best after one more move. */
static int merit(temper t, const atlas *a, const uint8_t *reach, int stance)
{
    if (t == CHASING)
        return -2 * reach[stance];
    int here = reach_either_way(reach, cell_of(stance)), best = here;
    for (int go = GO_ON; go <= GO_BACK; go++) {
        int lead = reach_either_way(reach, cell_of(a->next[stance][go]));
        best = lead > best ? lead : best;
    }
    return here + best;
}

void motion_odds(const motion *m, temper t, atlas *a, int pose, int other, float odds[MOVES])
{
    for (int move = 0; move < MOVES; move++)
        odds[move] = m->odds[move][pose];
    if (t == HEEDLESS || other == NOWHERE || !within_hearing(pose, cell_of(other)))
        return;
    const uint8_t *reach = atlas_reach(a, cell_of(other));
    if (t == FLEEING && reach_either_way(reach, cell_of(pose)) > ALARM_LEAD)
        return;

    /* Its usual leanings count for less now, and each unit that a move falls short of the best
     * makes that move rarer. */
    const float evening[MOVES] = {ALARM_AHEAD, ALARM_BACK, ALARM_TURN, ALARM_TURN, ALARM_STAY};
    const float slip = t == CHASING ? SLIP_CHASING : SLIP_FLEEING;
    const float rarity[] = {1, slip, slip * slip, slip * slip * slip};
    int merits[MOVES], best = INT16_MIN;
    for (int move = 0; move < MOVES; move++) {
        merits[move] =
            odds[move] > 0 ? merit(t, a, reach, stance_of(motion_after(pose, move))) : INT16_MIN;
        best = merits[move] > best ? merits[move] : best;
    }
    float sum = 0;
    for (int move = 0; move < MOVES; move++)
        if (odds[move] > 0)
            sum += odds[move] = (odds[move] + evening[move]) *
                                rarity[best - merits[move] < 3 ? best - merits[move] : 3];
    for (int move = 0; move < MOVES; move++)
        odds[move] /= sum;
}

void motion_spread(const motion *m, temper t, atlas *a, int other, float belief[POSES])
{
    /* The margins take the zeros that would step off the board. */
    float padded[SIDE + POSES + SIDE] = {0}, *after = padded + SIDE;
    for (int d = 0; t != HEEDLESS && other != NOWHERE && d < 4; d++)
        for (int i = 0; i < VIEW_CELLS; i++) {
            /* Those who hear a cell are those whom it would hear when facing the other way. */
            int cell = view_cell(pose_at(cell_of(other), d + 2), i / VIEW_COLS, i % VIEW_COLS);
            int pose = pose_at(cell, d);
            if (cell == NOWHERE || belief[pose] == 0)
                continue;
            float odds[MOVES];
            motion_odds(m, t, a, pose, other, odds);
            for (int move = 0; move < MOVES; move++)
                after[motion_after(pose, move)] += belief[pose] * odds[move];
            belief[pose] = 0;
        }
    for (int move = 0; move < MOVES; move++)
        for (int first = 0; first < POSES; first += CELLS) {
            float *to = after + motion_after(first, move);
            for (int cell = 0; cell < CELLS; cell++)
                to[cell] += belief[first + cell] * m->odds[move][first + cell];
        }
    for (int pose = 0; pose < POSES; pose++)
        belief[pose] = after[pose] > NEGLIGIBLE ? after[pose] : 0;
}

float belief_sum(const float belief[POSES])
{
    float lanes[SIDE] = {0}, sum = 0;
    for (int first = 0; first < POSES; first += SIDE)
        for (int i = 0; i < SIDE; i++)
            lanes[i] += belief[first + i];
    for (int i = 0; i < SIDE; i++)
        sum += lanes[i];
    return sum;
}

void belief_scale(float belief[POSES], float factor)
{
    for (int pose = 0; pose < POSES; pose++)
        belief[pose] *= factor;
}

void belief_weigh(float belief[POSES], const float weights[CELLS])
{
    for (int first = 0; first < POSES; first += CELLS)
        for (int cell = 0; cell < CELLS; cell++)
            belief[first + cell] *= weights[cell];
}
