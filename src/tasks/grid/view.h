/* Reading one observation. */
#pragma once

#include "tasks/grid/board.h"

/* Fails, naming the field, if no game could give this viewcone at this place. The numbers are in
 * their ranges already. */
bool view_check(const observation *o, hepta_error *err);

/* Lists the cells of the other players that have the TILE_SCOUT or TILE_GUARD bit `who`. */
int view_players(const observation *o, int who, int cells[GUARDS]);
