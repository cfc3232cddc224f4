/* Games in which some players are servers. */
#pragma once

#include "contest/result.h"

/* `seat` makes a server one of hepta_game's players, for as long as it is open. */
typedef struct {
    hepta_player seat;
    entrant *entrant;
    char *prediction; /* the last */
    size_t asked;
} remote_player;

remote_player *remote_player_open(const hepta_task *task, const char *url, const client *c,
                                  hepta_error *err);
void remote_player_close(remote_player *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(remote_player, remote_player_close)

/* Times and scores a server as the first player, with the game's usual opponents. `game` gives the
 * settings and files. As with a data set, what goes wrong once play has begun is recorded. */
bool referee_judge(const hepta_task *task, const char *url, const client *c, hepta_game game,
                   judge_result *result, hepta_error *err);
