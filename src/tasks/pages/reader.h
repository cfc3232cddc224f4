/* Reading a whole page: setting it straight, then finding, reading and ordering its lines. */
#pragma once

#include "media/picture.h"
#include "tasks/pages/model.h"
#include "tasks/pages/sheet.h"

/* One caller's threads and scratch memory. */
typedef struct reader reader;

reader *reader_open(const pages_model *model, hepta_error *err);
void reader_close(reader *r);
const pages_model *reader_model(const reader *r);

/* `page` is grey. Clear `out` even after a failure. */
bool reader_read(reader *r, const picture *page, sheet *out, hepta_error *err);
