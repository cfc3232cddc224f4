#include "tasks/grid/scout.h"

#include <glib.h>

#include "tasks/grid/maps.h"

/* Returns the share of the cells that are unseen. */
static float price_cells(const atlas *a, float points[CELLS])
{
    int unseen = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        unseen += a->items[cell] == ITEM_UNSEEN;
        points[cell] =
            a->items[cell] == ITEM_UNSEEN ? UNSEEN_POINTS : (float)item_points(a->items[cell]);
    }
    return (float)unseen / CELLS;
}

route scout_tour(const hepta_grid_map *map)
{
    g_autofree atlas *a = g_new0(atlas, 1);
    atlas_start(a, false);
    atlas_assume(a, map);
    atlas_learn(a, &(observation){0});
    route_request request = {.start = map_start_pose(map, 0),
                             .length = ROUND_STEPS,
                             .width = TOUR_WIDTH,
                             .margin = TOUR_MARGIN,
                             .discount = 1};
    price_cells(a, request.points);
    route_search *search = route_search_open(request.width);
    route tour = route_find(search, a, &request);
    route_search_close(search);

    return tour;
}

void scout_start(scout *s, const hepta_grid_map *map, const route *tour)
{
    watch_start(&s->watch, map);
    s->plan_start = map ? stance_of(map_start_pose(map, 0)) : NOWHERE;
    if (tour)
        s->plan = *tour;
}

int scout_act(scout *s, atlas *a, const observation *o)
{
    int pose = observed_pose(o), left = ROUND_STEPS - o->step;
    watch_update(&s->watch, a, o);
    risk_assess(&s->risk, &s->watch, a, o);

    route_request request = {.start = pose,
                             .width = ROUTE_WIDTH,
                             .risk = &s->risk,
                             .favourite = s->plan_start == stance_of(pose) ? &s->plan : NULL};
    bool known = price_cells(a, request.points) < 0.1F && s->risk.chaser_count == 0;
    request.length = known ? left : MIN(left, ROUTE_STEPS);

    request.margin = known ? MARGIN_KNOWN : s->risk.chaser_count ? MARGIN_CHASED : MARGIN_UNKNOWN;
    request.discount = known ? 1 : ROUTE_DISCOUNT;
    float rate = POINTS_A_STEP - POINTS_A_HUNTER * s->risk.hunters;
    for (int step = 0; step < request.length; step++)
        request.stake[step] = CAPTURE_POINTS + rate * (float)(left - step);

    route best = route_find(s->search, a, &request);
    s->plan.length = best.length - 1;
    memcpy(s->plan.goes, best.goes + 1, (size_t)s->plan.length);
    s->plan_start = a->next[stance_of(pose)][best.goes[0]];
    return action_going(pose, best.goes[0], best.goes[1]);
}
