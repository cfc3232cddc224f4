/* The agent as a guard. */
#pragma once

#include "tasks/grid/pursuit.h"

typedef struct {
    trail trail;
    pursuit pursuit;
    uint8_t delays[CELLS]; /* expected there from other guards */
} guard;

void guard_start(guard *g);
int guard_act(guard *g, atlas *a, const observation *o);
