/* Writing hOCR 1.2: a start, any number of pages, and an end. */
#pragma once

#include "tasks/pages/sheet.h"

void hocr_start(GString *out);
/* `image` names the picture's file, and `number` counts from 0. */
void hocr_add_page(GString *out, const sheet *s, const char *image, int number);
void hocr_end(GString *out);
