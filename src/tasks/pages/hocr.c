#include "tasks/pages/hocr.h"

#include <math.h>

#include "base/text.h"

void hocr_start(GString *out)
{
    g_string_append(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE html>\n"
                         "<html xmlns=\"http://www.w3.org/1999/xhtml\">\n<head>\n<title></title>\n"
                         "<meta http-equiv=\"Content-Type\" content=\"text/html;charset=utf-8\"/>\n"
                         "<meta name=\"ocr-system\" content=\"hepta " HEPTA_VERSION "\"/>\n"
                         "<meta name=\"ocr-capabilities\" content=\"ocr_page ocr_carea ocr_par "
                         "ocr_line ocrx_word ocrp_wconf\"/>\n</head>\n<body>\n");
}

void hocr_end(GString *out)
{
    g_string_append(out, "</body>\n</html>\n");
}

typedef struct {
    GString *out;
    const sheet *sheet;
    int page, elements;
} writer;

/* Leaves the title open for more properties. */
static void open_element(writer *w, const char *tag, const char *class, box extent)
{
    box b = sheet_in_picture(w->sheet, extent);
    g_string_append_printf(w->out, "<%s class=\"%s\" id=\"%s_%d_%d\" title=\"bbox %d %d %d %d", tag,
                           class, strchr(class, '_') + 1, w->page + 1, ++w->elements, (int)b.left,
                           (int)b.top, (int)b.right, (int)b.bottom);
}

static void write_line(writer *w, guint index)
{
    const sheet_line *line = sheet_line_at(w->sheet, index);
    box extent = sheet_extent(w->sheet, index, index + 1);
    open_element(w, "span", "ocr_line", extent);
    if (w->sheet->degrees != 0)
        g_string_append_printf(w->out, "; textangle %s",
                               text_fixed(fmod(w->sheet->degrees + 360, 360), 1).text);
    else
        g_string_append_printf(w->out, "; baseline %s %ld", text_fixed(line->slope, 4).text,
                               lroundf(line->middle + line->body / 2 - extent.bottom));
    g_string_append(w->out, "\">\n");
    for (guint i = 0; i < line->count; i++) {
        const sheet_word *word = &sheet_words(w->sheet, line)[i];
        g_autofree char *text = g_markup_escape_text(word->text, -1);
        open_element(w, "span", "ocrx_word", word->box);
        g_string_append_printf(w->out, "; x_wconf %ld\">%s</span>\n",
                               lroundf(100 * word->confidence), text);
    }
    g_string_append(w->out, "</span>\n");
}

static void write_paragraphs(writer *w, guint first, guint limit)
{
    for (guint end; first < limit; first = end) {
        for (end = first + 1; end < limit && sheet_line_at(w->sheet, end)->link != FOLLOWS_APART;)
            end++;
        open_element(w, "p", "ocr_par", sheet_extent(w->sheet, first, end));
        g_string_append(w->out, "\">\n");
        for (guint i = first; i < end; i++)
            write_line(w, i);
        g_string_append(w->out, "</p>\n");
    }
}

void hocr_add_page(GString *out, const sheet *s, const char *image, int number)
{
    /* A quote or a semicolon would end the property. */
    g_autoptr(GString) name = g_string_new(NULL);
    text_append_line(name, image);
    g_autofree char *escaped = g_markup_escape_text(g_strdelimit(name->str, "\";", '_'), -1);
    g_string_append_printf(out,
                           "<div class=\"ocr_page\" id=\"page_%d\" title=\"image &quot;%s&quot;; "
                           "bbox 0 0 %d %d; ppageno %d\">\n",
                           number + 1, escaped, s->width, s->height, number);
    writer w = {out, s, number};
    for (guint first = 0, end; first < s->lines->len; first = end) {
        int column = sheet_line_at(s, first)->column;
        for (end = first + 1; end < s->lines->len && sheet_line_at(s, end)->column == column;)
            end++;
        open_element(&w, "div", "ocr_carea", sheet_extent(s, first, end));
        g_string_append(out, "\">\n");
        write_paragraphs(&w, first, end);
        g_string_append(out, "</div>\n");
    }
    g_string_append(out, "</div>\n");
}
