/* Reading one line. */
#pragma once

#include "media/picture.h"
#include "tasks/pages/model.h"
#include "tasks/pages/sheet.h"
#include "tasks/pages/trace.h"

/* A GArray of sheet_word that owns their texts. It is empty if the line is no text, or if the
 * stream has failed. */
GArray *read_line(const pages_model *m, nn_stream *s, const picture *page, const trace *line);
