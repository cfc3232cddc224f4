#include "tasks/pages/press.h"

#include <cairo.h>
#include <math.h>

#include "kit/fonts.h"
#include "tasks/pages/prose.h"

enum { TOP = 265, BOTTOM = 3280, MOST_WORDS = 64, CONTEST_FONTS = 3 };

/* Where one is not installed, fontconfig gives the nearest that is. */
static const char *const fonts[] = {
    "DejaVu Serif",
    "DejaVu Sans",
    "DejaVu Sans Mono",
    "Liberation Serif",
    "Liberation Sans",
    "Liberation Mono",
    "Carlito",
    "Caladea",
    "P052",
    "C059",
    "URW Bookman",
    "Nimbus Roman",
    "Nimbus Mono PS",
    "EB Garamond",
    "Open Sans",
};

typedef enum { RAGGED, JUSTIFIED, CENTRED } alignment;

typedef struct {
    rng *r;
    cairo_t *pen;
    sheet *truth;
    const char *font;
    double size, leading; /* of the running text: in pixels, and in sizes */
    bool bold;
    alignment align;

    /* Text flows down `columns` columns from `top` to `bottom`. */
    int columns, column, first_column;
    double top, bottom, gutter, y;
    double pitch, body, space; /* of the type in use */
} press;

static cairo_text_extents_t measure(const press *p, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(p->pen, text, &extents);
    return extents;
}

static void use_type(press *p, double scale, bool bold)
{
    cairo_select_font_face(p->pen, p->font, CAIRO_FONT_SLANT_NORMAL,
                           bold || p->bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(p->pen, p->size * scale);
    p->pitch = p->size * scale * p->leading;
    p->body = -(measure(p, "x").y_bearing + measure(p, "H").y_bearing) / 2;
    p->space = measure(p, " ").x_advance;
}

static void start_columns(press *p, int columns, double depth)
{
    p->first_column += p->columns;
    p->columns = columns;
    p->column = 0;
    p->top = p->y;
    p->bottom = MIN(p->y + depth, BOTTOM);
}

static double column_width(const press *p)
{
    return (PRESS_RIGHT - PRESS_LEFT + p->gutter) / p->columns - p->gutter;
}

/* Moves down to the next line's baseline. False when the last column is full. */
static bool next_line(press *p)
{
    if (p->y + p->pitch > p->bottom) {
        if (p->column + 1 == p->columns)
            return false;
        p->column++;
        p->y = p->top;
    }
    p->y += p->pitch;
    return true;
}

static void draw_line(press *p, char **texts, int count, double x, double space, sheet_link link)
{
    sheet_word words[MOST_WORDS];
    x += PRESS_LEFT + p->column * (column_width(p) + p->gutter);
    for (int i = 0; i < count; i++) {
        cairo_text_extents_t e = measure(p, texts[i]);
        double left = x + e.x_bearing, top = p->y + e.y_bearing;
        words[i] = (sheet_word){texts[i], {left, top, left + e.width, top + e.height}, 1};
        cairo_move_to(p->pen, x, p->y);
        cairo_show_text(p->pen, texts[i]);
        x += e.x_advance + space;
    }
    sheet_line line = {.middle = p->y - p->body / 2,
                       .body = p->body,
                       .link = link,
                       .column = p->first_column + p->column};
    sheet_add(p->truth, line, words, (guint)count);
}

/* The longest start of a plain word that fits with a hyphen, or NULL. */
static char *hyphenate(const press *p, const char *word, double room)
{
    for (int cut = (int)strspn(word, "abcdefghijklmnopqrstuvwxyz") - 3; cut >= 2; cut--) {
        g_autofree char *start = g_strdup_printf("%.*s-", cut, word);
        bool syllable = !strchr("aeiouy", word[cut]) && strchr("aeiouy", word[cut + 1]);
        if (syllable && measure(p, start).x_advance <= room)
            return g_steal_pointer(&start);
    }
    return NULL;
}

/* Sets and frees `text`. False if the page ended before it did. */
static bool flow(press *p, char *text, alignment align, double indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_free(text);
    for (char **rest = words; *rest; indent = 0) {
        if (!next_line(p))
            return false;
        char *line[MOST_WORDS];
        int count = 0;
        double room = column_width(p) - indent + p->space;
        for (; rest[count] && count < MOST_WORDS - 1; count++) {
            double needed = p->space + measure(p, rest[count]).x_advance;
            if (count && needed > room)
                break;
            line[count] = rest[count];
            room -= needed;
        }
        sheet_link link = rest == words ? FOLLOWS_APART : FOLLOWS_BELOW;
        rest += count;
        bool last_on_page = p->column + 1 == p->columns && p->y + p->pitch > p->bottom;
        g_autofree char *start = *rest && align != CENTRED && !last_on_page
                                     ? hyphenate(p, *rest, room - p->space)
                                     : NULL;
        if (start) {
            line[count++] = start;
            room -= p->space + measure(p, start).x_advance;
            char *end = *rest + strlen(start) - 1;
            memmove(*rest, end, strlen(end) + 1);
        }
        double spread = align == JUSTIFIED && *rest && count > 1 ? room / (count - 1) : 0;
        draw_line(p, line, count, align == CENTRED ? room / 2 : indent, p->space + spread, link);
    }
    return true;
}

static bool set_heading(press *p, char *text, double scale, bool bold, alignment align)
{
    use_type(p, scale, bold);
    bool fitted = flow(p, text, align, 0);
    use_type(p, 1, false);
    return fitted;
}

static bool set_paragraph(press *p, const char *number, int words, double indent)
{
    g_autofree char *text = prose_paragraph(p->r, (int)(words * rng_between(p->r, 0.6, 1.3)));
    return flow(p, g_strconcat(number, text, NULL), p->align, indent);
}

static void set_paper(press *p, int columns)
{
    set_heading(p, prose_title(p->r), 1.25, true, CENTRED);
    p->y += p->pitch;
    set_heading(p, g_strdup("Abstract"), 1.1, true, CENTRED);
    p->y += p->pitch / 3;
    flow(p, prose_paragraph(p->r, 65), JUSTIFIED, 0);
    p->y += rng_chance(p->r, 0.5) ? p->pitch : 0;
    start_columns(p, columns, rng_between(p->r, 28, 52) * p->pitch);
    bool bold = rng_chance(p->r, 0.5);
    while (set_paragraph(p, "", 55, 0)) {
        p->y += p->pitch;
        if (!set_heading(p, prose_heading(p->r), 1, bold, RAGGED))
            break;
        p->y += p->pitch;
    }
}

static void set_report(press *p)
{
    bool numbered = rng_chance(p->r, 0.4);
    if (rng_chance(p->r, 0.6))
        set_heading(p, prose_title(p->r), 1, true, RAGGED);
    for (int i = 1; i <= 4; i++) {
        p->y += p->pitch * 0.8;
        set_paragraph(p, numbered ? (char[]){(char)('0' + i), '.', ' ', 0} : "", 105, 0);
    }
}

static void set_book(press *p)
{
    p->y += rng_between(p->r, 0, 400);
    set_heading(p, prose_heading(p->r), 1.6, false, CENTRED);
    p->y += 2 * p->pitch;
    while (set_paragraph(p, "", 80, 1.5 * p->size))
        continue;
}

static void set_bill(press *p)
{
    static const double places[] = {0, 0.17, 0.72, 0.86};
    set_heading(p, prose_heading(p->r), 1.5, true, RAGGED);
    p->y += p->pitch;
    set_paragraph(p, "", 30, 0);
    p->y += p->pitch;
    for (uint64_t rows = 8 + rng_below(p->r, 20); rows && next_line(p); rows--) {
        g_autofree char *row = prose_bill_row(p->r);
        char *rest = row;
        for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
            g_auto(GStrv) words = g_strsplit(strsep(&rest, "\t"), " ", -1);
            draw_line(p, words, (int)g_strv_length(words), places[i] * column_width(p), p->space,
                      i ? FOLLOWS_BESIDE : FOLLOWS_APART);
        }
        p->y += p->pitch / 3;
    }
}

static void set_page(press *p, press_layout layout, bool any_font)
{
    p->font = fonts[rng_below(p->r, any_font ? G_N_ELEMENTS(fonts) : CONTEST_FONTS)];
    p->size = rng_between(p->r, 32, layout == BULLETIN ? 38 : 44);
    p->leading = rng_between(p->r, 1.13, 1.4);
    p->bold = rng_chance(p->r, 0.12);
    p->align = rng_chance(p->r, 0.5) ? JUSTIFIED : RAGGED;
    p->gutter = rng_between(p->r, 80, 125);
    p->y = TOP;
    start_columns(p, 1, PRESS_HEIGHT);
    use_type(p, 1, false);
    if (layout == REPORT)
        set_report(p);
    else if (layout == BOOK)
        set_book(p);
    else if (layout == BILL)
        set_bill(p);
    else
        set_paper(p, layout == PAPER ? 2 : 3);
}

bool press_page(rng *r, press_layout layout, bool any_font, double degrees, picture *page,
                sheet *truth, hepta_error *err)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = fonts_lock();
    *page = (picture){0};
    *truth = sheet_new(PRESS_WIDTH, PRESS_HEIGHT);
    truth->degrees = degrees;
    cairo_surface_t *ink = cairo_image_surface_create(CAIRO_FORMAT_A8, PRESS_WIDTH, PRESS_HEIGHT);
    press p = {r, cairo_create(ink), truth};
    cairo_font_options_t *unhinted = cairo_font_options_create();
    cairo_font_options_set_hint_style(unhinted, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(unhinted, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(unhinted, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(p.pen, unhinted);
    cairo_font_options_destroy(unhinted);
    cairo_translate(p.pen, truth->centre_x, truth->centre_y);
    cairo_rotate(p.pen, -degrees * G_PI / 180);
    cairo_translate(p.pen, -truth->centre_x, -truth->centre_y);
    set_page(&p, layout, any_font);

    cairo_surface_flush(ink);
    bool ok = (cairo_status(p.pen) == CAIRO_STATUS_SUCCESS && p.body > 0) ||
              fail(err, HEPTA_IO, "cannot draw text (%s); install fonts-dejavu-core",
                   cairo_status_to_string(cairo_status(p.pen)));
    ok = ok && picture_make(page, PRESS_WIDTH, PRESS_HEIGHT, 1, err);
    for (int y = 0; ok && y < PRESS_HEIGHT; y++) {
        const uint8_t *from =
            cairo_image_surface_get_data(ink) + y * cairo_image_surface_get_stride(ink);
        uint8_t *to = picture_row(page, y);
        for (int x = 0; x < PRESS_WIDTH; x++)
            to[x] = 255 - from[x];
    }
    cairo_destroy(p.pen);
    cairo_surface_destroy(ink);
    return ok;
}
