/* Writing a searchable PDF: each page is its picture, with the words hidden beneath it. */
#pragma once

#include "media/picture.h"
#include "tasks/pages/sheet.h"

typedef struct pdf pdf;

/* The file is appended to `out`, and is whole after pdf_finish. */
pdf *pdf_open(GString *out);
void pdf_close(pdf *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pdf, pdf_close)

/* `page` has three channels. */
bool pdf_add_page(pdf *p, const picture *page, const sheet *s, hepta_error *err);
bool pdf_finish(pdf *p, hepta_error *err);
