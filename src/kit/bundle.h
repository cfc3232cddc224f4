/* The files that come with hepta: its own models, and the recipes that train them. */
#pragma once

#include "base/error.h"

/* The path of share/hepta/`name`, beside the program or library or one folder up. g_free it. */
char *bundle_path(const char *name, hepta_error *err);
