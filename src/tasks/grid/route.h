/* The scout's search for its most rewarding route. */
#pragma once

#include "tasks/grid/risk.h"

typedef struct {
    int length;
    uint8_t goes[ROUND_STEPS];
} route;

typedef struct {
    int start;         /* the scout's pose */
    int length, width; /* steps; routes kept for each stance and step */
    float margin;      /* routes this far behind the best are dropped */
    float discount;    /* for each step of delay */
    float points[CELLS];
    float stake[ROUND_STEPS]; /* what being caught costs, at each step from now */
    const risk *risk;         /* may be NULL */
    const route *favourite;   /* a route that is kept in the search; may be NULL */
} route_request;

typedef struct route_search route_search;

route_search *route_search_open(int most_width);
void route_search_close(route_search *s);

route route_find(route_search *s, atlas *a, const route_request *request);
