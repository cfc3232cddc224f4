/* Typesetting a clean page of the contest's size. */
#pragma once

#include "base/random.h"
#include "media/picture.h"
#include "tasks/pages/sheet.h"

enum { PRESS_WIDTH = 2481, PRESS_HEIGHT = 3544, PRESS_LEFT = 261, PRESS_RIGHT = 2222 };

/* The contest has the first two. */
typedef enum { PAPER, REPORT, BULLETIN, BOOK, BILL, LAYOUTS } press_layout;

/* The print is tilted anticlockwise by `degrees`. `any_font` goes beyond the contest's three.
 * Clear `page` and `truth` even after a failure. */
bool press_page(rng *r, press_layout layout, bool any_font, double degrees, picture *page,
                sheet *truth, hepta_error *err);

static inline double rng_between(rng *r, double low, double high)
{
    return low + (high - low) * rng_unit(r);
}

static inline bool rng_chance(rng *r, double probability)
{
    return rng_unit(r) < probability;
}
