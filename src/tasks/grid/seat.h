/* One of the four players, of whatever kind. */
#pragma once

#include "tasks/grid/agent.h"
#include "tasks/grid/scripted.h"

#define SEAT_AGENT "hepta"
#define SEAT_RANDOM "random"

typedef struct {
    const hepta_player *outside; /* at most one of these three; with none it plays at random */
    agent *agent;
    scripted *scripted;
    const script *script;
    rng random;
} seat;

/* Fails unless the player is the caller's own or has one of our names. */
bool seat_check(const hepta_player *player, hepta_error *err);

/* For one match. `lore` is needed only by SEAT_AGENT. */
seat seat_open(const hepta_player *player, const agent_lore *lore);
void seat_close(seat *s);

void seat_start_round(seat *s, uint64_t seed);

/* Only the caller's own player can fail, and its action is then STAY. */
bool seat_act(seat *s, const observation *o, uint8_t *action, hepta_error *err);
