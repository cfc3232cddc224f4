/* hepta's own player, in either role. It knows only what its observations have told it, and does a
 * fixed amount of work for each, so the same observations always give the same actions. */
#pragma once

#include <glib.h>

#include "tasks/grid/board.h"

/* What agents share: constant once it is open. */
typedef struct agent_lore agent_lore;
typedef struct agent agent;

/* With `remember`, an agent assumes that a new round is on the last one's map until it sees
 * otherwise. */
agent_lore *agent_lore_open(bool remember);
void agent_lore_close(agent_lore *lore);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(agent_lore, agent_lore_close)

agent *agent_open(const agent_lore *lore);
void agent_close(agent *a);

/* Ends the round. An observation of step 0, or one that does not follow from the last, does too. */
void agent_reset(agent *a);

/* The observation has passed view_check. */
int agent_act(agent *a, const observation *o);
