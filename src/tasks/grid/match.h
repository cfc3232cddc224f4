/* Playing matches: four rounds on one map, with each player the scout in turn. */
#pragma once

#include "base/options.h"

bool match_play(const hepta_game *asked, const options *settings, const hepta_progress *progress,
                hepta_report *report, hepta_error *err);
