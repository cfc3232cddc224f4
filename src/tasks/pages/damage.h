/* Spoiling a clean grey page. `strength` runs from 0 to 1. */
#pragma once

#include "base/random.h"
#include "media/picture.h"

/* Some of the contest's steps, in any order: heavier or lighter strokes, white and dark specks,
 * blur, and the page's mirror image showing through. */
bool damage_as_contest(picture *page, rng *r, double strength, hepta_error *err);

/* Soft focus, show-through, uneven light, grain and dust; at times in black and white. */
bool damage_as_scanner(picture *page, rng *r, double strength, hepta_error *err);
