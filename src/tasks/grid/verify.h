/* Checking the simulator against recordings of the contest's environment. */
#pragma once

#include "hepta.h"

bool verify_traces(const char *path, hepta_report *report, hepta_error *err);
