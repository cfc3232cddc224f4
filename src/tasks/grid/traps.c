#include "tasks/grid/traps.h"

/* The stances from which one action leads into `set`. `open` has those that can GO_ON. */
static stance_set leading_into(const stance_set *set, const stance_set *open)
{
    uint16_t along[SIDE + 2] = {0}, through[SIDE + 2] = {0};
    for (int x = 0; x < SIDE; x++) {
        along[x + 1] = set->rows[0][x];
        through[x + 1] = set->rows[0][x] & open->rows[0][x];
    }
    stance_set from;
    for (int x = 0; x < SIDE; x++) {
        uint16_t here = set->rows[0][x] | set->rows[1][x], across = set->rows[1][x];
        from.rows[0][x] = here | (along[x + 2] & open->rows[0][x]) | through[x];
        from.rows[1][x] =
            here | (across >> 1 & open->rows[1][x]) | (across & open->rows[1][x]) << 1;
    }
    return from;
}

static void add_stance(stance_set *set, int stance)
{
    set->rows[stance / CELLS][cell_of(stance) / SIDE] |= 1 << stance % SIDE;
}

void traps_solve(traps *t, const atlas *a, int steps_left)
{
    const int grade_steps[TRAP_GRADES] = {1, TRAP_SOON_STEPS, TRAP_LATER_STEPS};
    stance_set open = {0};
    for (int stance = 0; stance < STANCES; stance++)
        if (a->next[stance][GO_ON] != stance)
            add_stance(&open, stance);

    stance_set doom[2][STANCES] = {0};
    for (int steps = 0, grade = 0; grade < TRAP_GRADES; grade++) {
        for (; steps < grade_steps[grade] && steps < steps_left; steps++)
            for (int own = 0; own < STANCES; own++) {
                const stance_set *before = doom[steps & 1];
                const uint16_t *next = a->next[own];
                stance_set lost; /* whatever the scout does next */
                for (int axis = 0; axis < 2; axis++)
                    for (int x = 0; x < SIDE; x++)
                        lost.rows[axis][x] =
                            before[next[0]].rows[axis][x] & before[next[1]].rows[axis][x] &
                            before[next[2]].rows[axis][x] & before[next[3]].rows[axis][x];
                add_stance(&lost, own);
                add_stance(&lost, own ^ CELLS);
                doom[~steps & 1][own] = leading_into(&lost, &open);
            }
        for (int own = 0; own < STANCES; own++)
            t->doom[own][grade] = doom[steps & 1][own];
    }
}
