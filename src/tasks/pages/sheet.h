/* The text of one page, with its geometry: what the reader finds and the generator sets.
 *
 * Positions are pixels on the straightened page. Text is measured by its body, the mean of the
 * heights of "x" and "H"; a line's middle is half a body above its baseline. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    float left, top, right, bottom;
} box;

typedef struct {
    const char *text;
    box box;
    float confidence; /* 0 to 1 */
} sheet_word;

/* How a line follows the one before it. Each implies those above it. */
typedef enum {
    FOLLOWS_BESIDE, /* in the same row, as the cells of a table do */
    FOLLOWS_BELOW,
    FOLLOWS_APART, /* it starts a paragraph */
} sheet_link;

typedef struct {
    guint first, count; /* of the sheet's words */
    float left, right;
    float middle, slope, body; /* `middle` is at `left` */
    sheet_link link;
    int column; /* changes where the text moves to another column or block */
} sheet_line;

typedef struct {
    int width, height; /* of the picture */
    /* The page was straightened by turning the picture this far clockwise about its centre, which
     * then lay at (centre_x, centre_y). */
    double degrees, centre_x, centre_y;
    GArray *words; /* of sheet_word */
    GArray *lines; /* of sheet_line, in reading order */
    GStringChunk *texts;
} sheet;

sheet sheet_new(int width, int height);
void sheet_clear(sheet *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sheet, sheet_clear)

static inline sheet_line *sheet_line_at(const sheet *s, guint index)
{
    return &g_array_index(s->lines, sheet_line, index);
}

static inline const sheet_word *sheet_words(const sheet *s, const sheet_line *line)
{
    return &g_array_index(s->words, sheet_word, line->first);
}

/* Appends a line, which takes its ends from its words [count], and keeps copies of their texts. */
void sheet_add(sheet *s, sheet_line line, const sheet_word *words, guint count);

/* The box of lines [first, end) on the straightened page. */
box sheet_extent(const sheet *s, guint first, guint end);

/* The smallest box of whole pixels in the picture that holds a box on the straightened page. */
box sheet_in_picture(const sheet *s, box b);

/* Appends a paragraph a line, with words that were broken at the end of a line made whole. */
void sheet_write_text(const sheet *s, GString *out);

/* Appends an object to an open JSON list. */
void sheet_write_json(const sheet *s, GString *out);
