/* A beam search that keeps the best few routes to each stance at each step. Sharing the beam out by
 * stance keeps it varied, and needs no sorting. */
#include "tasks/grid/route.h"

#include <glib.h>
#include <math.h>

typedef struct {
    cell_set taken;
    uint32_t hash; /* of `taken` */
    float value;
    uint16_t pose;
    bool favourite, turned;
    chase chase;
} node;

/* A node of the next step, before it is sure to be kept. */
typedef struct {
    float value;
    uint32_t hash;
    uint32_t link; /* GOES * its parent's index + how it went */
} bid;

struct route_search {
    size_t capacity; /* nodes in one step */
    node *nodes[2];  /* [capacity]: of even steps, and of odd ones */
    bid *bids;       /* [STANCES, width], the best first */
    uint32_t *links; /* [ROUND_STEPS, capacity] */
    int counts[STANCES];

    atlas *atlas;
    const route_request *request;
    int step;
    float discount, fading; /* of points and of the chase, at this step */
    float moving[POSES];    /* what a move costs besides its step */
};

route_search *route_search_open(int most_width)
{
    size_t capacity = (size_t)STANCES * most_width + 1;
    route_search *s = g_new(route_search, 1);
    *s = (route_search){.capacity = capacity,
                        .nodes = {g_new(node, capacity), g_new(node, capacity)},
                        .bids = g_new(bid, capacity),
                        .links = g_new(uint32_t, ROUND_STEPS * capacity)};
    return s;
}

void route_search_close(route_search *s)
{
    if (!s)
        return;
    g_free(s->nodes[0]);
    g_free(s->nodes[1]);
    g_free(s->bids);
    g_free(s->links);
    g_free(s);
}

static uint32_t cell_hash(int cell)
{
    uint32_t x = (uint32_t)(cell + 1) * 0x9e3779b1U;
    return (x ^ x >> 15) * 0x85ebca6bU;
}

/* Values one step from `from`. `c` is its chase, and is moved on. */
static inline bid try_going(const route_search *s, const node *from, int go, chase *c)
{
    const route_request *q = s->request;
    int stance = stance_of(from->pose), to = s->atlas->next[stance][go];
    bid b = {from->value, from->hash};
    if (go <= GO_BACK) {
        bool fresh = !cell_set_has(&from->taken, cell_of(to)) && q->points[cell_of(to)] > 0;
        bool backward = !from->turned && from->pose != pose_going(stance, go);
        b.hash ^= fresh ? cell_hash(cell_of(to)) : 0;
        b.value +=
            s->discount * ((fresh ? q->points[cell_of(to)] : 0) -
                           s->moving[pose_going(stance, go)] - (backward ? BACKWARD_COST : 0));
    }
    if (q->risk) {
        float chance = s->discount * q->risk->field[MIN(s->step, RISK_STEPS - 1)][to];
        if (q->risk->chaser_count && s->step < CHASE_STEPS)
            chance += s->fading * chase_step(q->risk, s->atlas, c, stance, go, s->step);
        b.value -= q->stake[s->step] * chance;
    }
    return b;
}

static node make_node(const route_search *s, const node *from, int go)
{
    node n = *from;
    bid b = try_going(s, from, go, &n.chase);
    int to = s->atlas->next[stance_of(from->pose)][go];
    n.value = b.value;
    n.hash = b.hash;
    n.favourite = false;
    /* After a turn, the first move settles which way the scout faces. */
    n.pose = (uint16_t)(go <= GO_BACK && from->turned ? pose_going(to, go)
                                                      : to | (from->pose & STANCES));
    n.turned = go == GO_TURN || (go == GO_NOWHERE && from->turned);
    if (go <= GO_BACK)
        cell_set_add(&n.taken, cell_of(to));
    return n;
}

/* Of two routes that have taken the same items, only the better is kept. */
static void place_bid(route_search *s, int stance, bid b)
{
    int width = s->request->width, *count = &s->counts[stance];
    bid *bids = s->bids + stance * width;
    if (*count == width && bids[width - 1].value >= b.value)
        return;
    int at = 0;
    while (at < *count && bids[at].hash != b.hash)
        at++;
    if (at < *count && bids[at].value >= b.value)
        return;
    if (at == width)
        at--;
    else if (at == *count)
        ++*count;
    for (; at > 0 && bids[at - 1].value < b.value; at--)
        bids[at] = bids[at - 1];
    bids[at] = b;
}

/* Returns the number of nodes of the next step. */
static int extend(route_search *s, const node *nodes, int count, node *next)
{
    const route_request *q = s->request;
    uint32_t *links = s->links + s->step * s->capacity;
    int kept = 0;
    float best = -INFINITY;
    memset(s->counts, 0, sizeof s->counts);
    for (int i = 0; i < count; i++) {
        int stance = stance_of(nodes[i].pose);
        for (int go = 0; go < (s->step < WAIT_STEPS ? GOES : GO_NOWHERE); go++) {
            int to = s->atlas->next[stance][go];
            if (to == stance && go != GO_NOWHERE && s->step > 0)
                continue;
            chase c = nodes[i].chase;
            bid b = try_going(s, &nodes[i], go, &c);
            b.link = (uint32_t)(GOES * i + go);
            best = MAX(best, b.value);
            if (b.value >= best - q->margin)
                place_bid(s, to, b);
        }
        if (nodes[i].favourite && s->step < q->favourite->length) {
            int go = q->favourite->goes[s->step];
            links[kept] = (uint32_t)(GOES * i + go);
            next[kept] = make_node(s, &nodes[i], go);
            next[kept++].favourite = true;
        }
    }
    for (int stance = 0; stance < STANCES; stance++)
        for (int i = 0; i < s->counts[stance]; i++) {
            const bid *b = &s->bids[stance * q->width + i];
            if (b->value < best - q->margin)
                break;
            links[kept] = b->link;
            next[kept++] = make_node(s, &nodes[b->link / GOES], (int)(b->link % GOES));
        }
    return kept;
}

route route_find(route_search *s, atlas *a, const route_request *request)
{
    s->atlas = a;
    s->request = request;
    s->discount = s->fading = 1;
    for (int pose = 0; pose < POSES; pose++) {
        float passable = atlas_passable(a, pose);
        s->moving[pose] = passable > 0 && passable < 1 ? UNSEEN_EDGE_COST : 0;
    }
    node *nodes = s->nodes[0];
    nodes[0] = (node){.pose = (uint16_t)request->start, .favourite = request->favourite};
    if (request->risk)
        nodes[0].chase = chase_start(request->risk);
    int count = 1;
    for (s->step = 0; s->step < request->length; s->step++) {
        count = extend(s, nodes, count, s->nodes[~s->step & 1]);
        nodes = s->nodes[~s->step & 1];
        s->discount *= request->discount;
        s->fading *= CHASE_FADE;
    }

    uint32_t best = 0;
    for (int i = 1; i < count; i++)
        best = nodes[i].value > nodes[best].value ? (uint32_t)i : best;
    route found = {.length = request->length};
    for (int step = request->length - 1; step >= 0; step--) {
        uint32_t link = s->links[step * s->capacity + best];
        found.goes[step] = link % GOES;
        best = link / GOES;
    }
    return found;
}
