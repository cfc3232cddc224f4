/* Reading order and paragraphs. */
#pragma once

#include "tasks/pages/sheet.h"

/* Sorts a sheet's lines, and sets their links and columns. Its text runs at `slope`. */
void sheet_order(sheet *s, float slope);
