/* Self-contained HTML pages. Whatever came from a user is escaped, and so stays text. */
#pragma once

#include <glib.h>

#include "hepta.h"

GString *page_open(const char *title);

/* A task's section: each item with its input, truth and answer. The inputs are linked as
 * `folder`/NAME, relative to the page. */
void page_add_answers(GString *page, const hepta_dataset *set, const char *folder,
                      const hepta_answer *answers, const char *summary);

/* A game's section, with its viewer, which is the page `link`, inside it. */
void page_add_game(GString *page, const hepta_task *task, const char *link, const char *summary);

void page_finish(GString *page);
