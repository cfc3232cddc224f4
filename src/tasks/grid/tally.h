/* The scores over many rounds, in constant memory. */
#pragma once

#include "metric/interval.h"
#include "tasks/grid/record.h"

typedef struct {
    int64_t rounds, points;
    int64_t caught; /* rounds in which the scout was caught, by whichever guard */
} role_tally;

typedef struct {
    int64_t rounds, steps;
    struct {
        role_tally scout, guard;
        int match_points;
        interval score; /* over whole matches, as rounds on one map are not independent */
    } players[PLAYERS];
    int match, match_rounds;
} tally;

void tally_add(tally *t, const record *r);

/* Ends the tally. `setup` is a JSON object that says what was played. */
hepta_report tally_report(tally *t, const char *const names[PLAYERS], const char *setup);
