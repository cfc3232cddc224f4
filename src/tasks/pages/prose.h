/* Made-up English for generated pages: sentences that parse, and say nothing. */
#pragma once

#include <glib.h>

#include "base/random.h"

/* Each is to be freed with g_free. A paragraph has about `words` words. */
char *prose_paragraph(rng *r, int words);
char *prose_title(rng *r);
char *prose_heading(rng *r);
/* A row of a bill: its cells, parted by tabs. */
char *prose_bill_row(rng *r);
