/* The scout's belief about the three guards: where each is, and whether it hunts. */
#pragma once

#include "tasks/grid/motion.h"

enum { GUARD_RANDOM, GUARD_HUNTER, GUARD_KINDS };

typedef struct {
    motion motions[GUARD_KINDS];
    float belief[GUARDS][GUARD_KINDS][POSES]; /* each guard's sums to 1, as if it were alone */
    int step, own;                            /* of the last update: the step, the scout's stance */
} watch;

/* `map` gives the guards' starts; NULL if it is not known. */
void watch_start(watch *w, const hepta_grid_map *map);

/* The atlas has learnt from the observation already. */
void watch_update(watch *w, atlas *a, const observation *o);

/* How many guards of each kind are expected at each pose. */
void watch_expect(const watch *w, float expected[GUARD_KINDS][POSES]);
