/* Reading JSON Lines, plain or gzipped. */
#pragma once

#include "base/json.h"

typedef bool lines_visitor(void *user, json value, hepta_error *err);

/* Visits each line that is not blank. A failure's message gets the file and line in front. */
bool lines_read(const char *path, lines_visitor *visit, void *user, hepta_error *err);
