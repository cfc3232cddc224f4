/* The agent as the scout. */
#pragma once

#include "tasks/grid/route.h"

typedef struct {
    watch watch;
    risk risk;
    route_search *search;
    route plan;     /* what is left of the last one */
    int plan_start; /* the stance that it starts from, or NOWHERE */
} scout;

/* The best route that a long search finds on a known map, with no guards. */
route scout_tour(const hepta_grid_map *map);

/* `map` and its `tour` are both NULL unless the map is known. */
void scout_start(scout *s, const hepta_grid_map *map, const route *tour);
int scout_act(scout *s, atlas *a, const observation *o);
