/* A gutter is an upright stripe of paper with prose on both sides. The best one cuts a region into
 * what is above, left, right and below it, and each of those is cut again. What has no gutter, a
 * table or a form too, is read row by row. A caption or a quotation that the columns flow round
 * does not end their gutter, and is read after them. */
#include "tasks/pages/order.h"

#include <math.h>

/* In bodies. */
static const float PROSE_WIDTH = 11, FULL_WIDTH = 18;

/* A line, on a page with no slope. */
typedef struct {
    float left, right, middle, body;
    const sheet_line *line;
    bool flanked; /* by prose on both sides */
} slab;

/* Lines side by side. */
typedef struct {
    float left, right, middle, body;
    const slab *slabs;
    int count;
} row;

typedef struct {
    const sheet *sheet;
    GArray *ordered; /* of sheet_line */
    int column;
    bool open; /* the last column's last row was full, so its paragraph may go on */
    float open_body;
} orderer;

static int compare(float a, float b)
{
    return (a > b) - (a < b);
}

static int by_middle(const void *a, const void *b)
{
    return compare(((const slab *)a)->middle, ((const slab *)b)->middle);
}

static int by_left(const void *a, const void *b)
{
    return compare(((const slab *)a)->left, ((const slab *)b)->left);
}

static int by_value(const void *a, const void *b)
{
    return compare(*(const float *)a, *(const float *)b);
}

static bool level(const slab *a, const slab *b)
{
    return fabsf(a->middle - b->middle) < 0.65f * MAX(a->body, b->body);
}

static const sheet_word *first_word(const orderer *o, const slab *s)
{
    return sheet_words(o->sheet, s->line);
}

static const sheet_word *last_word(const orderer *o, const slab *s)
{
    return first_word(o, s) + s->line->count - 1;
}

static bool starts_small(const orderer *o, const slab *s)
{
    return g_unichar_islower(g_utf8_get_char(first_word(o, s)->text));
}

/* ---- Rows and paragraphs ------------------------------------------------------------------ */

static int make_rows(slab *slabs, int count, row *rows)
{
    int made = 0;
    for (int i = 0, end; i < count; i = end) {
        const slab *widest = &slabs[i];
        for (end = i + 1; end < count && level(widest, &slabs[end]); end++)
            if (slabs[end].right - slabs[end].left > widest->right - widest->left)
                widest = &slabs[end];
        row r = {0, 0, widest->middle, widest->body, slabs + i, end - i};
        qsort(slabs + i, (size_t)r.count, sizeof(slab), by_left);
        r.left = slabs[i].left;
        r.right = slabs[end - 1].right;
        rows[made++] = r;
    }
    return made;
}

/* Whether a row is one stretch of text, and not cells of a table. */
static bool is_running(const row *r)
{
    for (int i = 1; i < r->count; i++)
        if (r->slabs[i].left - r->slabs[i - 1].right > 4 * r->body)
            return false;
    return r->right - r->left > FULL_WIDTH * r->body;
}

static bool ends_in(const char *text, const char *marks)
{
    return strchr(marks, text[strlen(text) - 1]) != NULL;
}

static bool alike(float body, float other)
{
    return MAX(body, other) < 1.2f * MIN(body, other);
}

/* Whether rows[i] carries on the paragraph of the row before it. */
static bool carries_on(const orderer *o, const row *rows, int count, int i)
{
    const row *above = &rows[i - 1], *here = &rows[i];
    const sheet_word *first = first_word(o, here->slabs);
    const char *last = last_word(o, &above->slabs[above->count - 1])->text;
    float body = above->body, gap = here->middle - above->middle;
    float pitch = gap, margin = above->right;
    for (int j = MAX(i - 3, 0); j < MIN(i + 3, count); j++)
        if (alike(rows[j].body, body)) {
            margin = MAX(margin, rows[j].right);
            if (j > 0 && alike(rows[j - 1].body, body))
                pitch = MIN(pitch, rows[j].middle - rows[j - 1].middle);
        }
    bool lower_case = starts_small(o, here->slabs);
    if (gap > 1.3f * pitch || gap > 4.5f * body || g_str_has_prefix(first->text, "•"))
        return false;
    if (lower_case && ends_in(last, "-"))
        return true;
    if (!is_running(above) || (here->count > 1 && !is_running(here)))
        return false;
    /* A line ends early only if the next word would not have fitted. */
    float room = margin - above->right - (first->box.right - first->box.left);
    if (lower_case && !ends_in(last, ".!?"))
        return room < 0.3f * (margin - above->left);
    bool indented = fabsf(here->left - above->left) > 1.2f * body && i > 1 &&
                    fabsf(above->left - rows[i - 2].left) < 0.6f * body;
    return room < 2 * body && alike(here->body, body) && !indented;
}

static void read_rows(orderer *o, slab *slabs, int count)
{
    g_autofree row *rows = g_new(row, count);
    count = make_rows(slabs, count, rows);
    float margin = -INFINITY;
    for (int i = 0; i < count; i++) {
        bool lower_case = starts_small(o, rows[i].slabs);
        bool goes_on = i ? carries_on(o, rows, count, i)
                         : o->open && lower_case && alike(o->open_body, rows[i].body);
        for (int j = 0; j < rows[i].count; j++) {
            sheet_line line = *rows[i].slabs[j].line;
            line.link = j ? FOLLOWS_BESIDE : goes_on ? FOLLOWS_BELOW : FOLLOWS_APART;
            line.column = o->column;
            g_array_append_val(o->ordered, line);
        }
        margin = MAX(margin, rows[i].right);
        o->open = is_running(&rows[i]) && margin - rows[i].right < 10 * rows[i].body;
        o->open_body = rows[i].body;
    }
    o->column++;
}

/* ---- Columns ------------------------------------------------------------------------------ */

typedef struct {
    float x;
    int first, end; /* the slabs beside it */
    int worth;
} gutter;

static bool is_prose(const slab *s)
{
    return s->line->count >= 2 && s->right - s->left > PROSE_WIDTH * s->body;
}

typedef enum { LEFT, RIGHT, ACROSS } side;

static side side_of(const slab *s, float x)
{
    return s->left > x ? RIGHT : s->right < x ? LEFT : ACROSS;
}

/* What lies along one side of a gutter, counting only the nearest slab of each row. */
typedef struct {
    int rows, prose, lower_case;
    float top, bottom, body;
    const slab *latest;
} bank;

static void count_slab(const orderer *o, bank *b, const slab *s, int sign)
{
    b->rows += sign;
    b->prose += sign * is_prose(s);
    b->lower_case += sign * starts_small(o, s);
}

/* A table's cells can be as long as lines of prose, but stand apart and start with capitals. */
static bool is_cells(const bank *b)
{
    return 5 * b->lower_case < b->rows &&
           b->bottom - b->top > 2.8f * b->body * (float)(b->rows - 1);
}

/* How many lines face each other across x, or 0 if x is no gutter. */
static int weigh(const orderer *o, const slab *slabs, int count, float x)
{
    bank banks[2] = {0};
    int islands = 0, in_step = 0;
    for (const slab *s = slabs; s < slabs + count; s++) {
        side which = side_of(s, x);
        if (which == ACROSS) {
            islands++;
            continue;
        }
        bank *b = &banks[which];
        if (b->latest && level(b->latest, s)) {
            if ((s->left < b->latest->left) != (which == RIGHT))
                continue;
            count_slab(o, b, b->latest, -1);
        } else {
            const slab *opposite = banks[!which].latest;
            in_step += opposite && s->middle - opposite->middle < 0.35f * s->body;
        }
        count_slab(o, b, s, 1);
        b->top = b->latest ? b->top : s->middle;
        b->bottom = s->middle;
        b->body = s->body;
        b->latest = s;
    }
    const bank *left = &banks[LEFT], *right = &banks[RIGHT];
    int fewer = MIN(left->prose, right->prose);
    bool facing = left->top < right->bottom + left->body && right->top < left->bottom + left->body;
    bool columns = 2 * left->prose >= left->rows && 2 * right->prose >= right->rows &&
                   left->prose + right->prose >= 4 && fewer >= 3 * islands &&
                   !(is_cells(left) && is_cells(right));
    /* A menu or notes in the margin: short lines that take no notice of those beside them. */
    bool sidebar = left->rows >= 4 && right->prose >= 2 &&
                   2 * in_step < MIN(left->rows, right->rows) && !islands;
    return !facing ? 0 : MAX(columns ? fewer - islands / 2 : 0, sidebar);
}

static gutter best_gutter(const orderer *o, const slab *slabs, int count)
{
    g_autofree float *starts = g_new(float, count);
    int tries = 0;
    for (int i = 0; i < count; i++)
        if (is_prose(&slabs[i]))
            starts[tries++] = slabs[i].left - 0.6f * slabs[i].body;
    qsort(starts, (size_t)tries, sizeof(float), by_value);

    gutter best = {0};
    float tried = -INFINITY;
    for (int t = 0; t < tries; t++) {
        float x = starts[t];
        if (x < tried + slabs[0].body / 4)
            continue;
        tried = x;
        for (int first = 0, end; first < count; first = end + 1) {
            for (end = first;
                 end < count && (side_of(&slabs[end], x) != ACROSS || slabs[end].flanked);)
                end++;
            /* What shares a row with a line that crosses x belongs with that line. */
            gutter g = {x, first, end};
            while (first > 0 && g.first < g.end && level(&slabs[first - 1], &slabs[g.first]))
                g.first++;
            while (end < count && g.first < g.end && level(&slabs[end], &slabs[g.end - 1]))
                g.end--;
            g.worth = weigh(o, slabs + g.first, g.end - g.first, x);
            best = g.worth > best.worth ? g : best;
        }
    }
    return best;
}

/* `slabs` are sorted from top to bottom. */
static void read_region(orderer *o, slab *slabs, int count)
{
    while (count > 0) {
        gutter g = best_gutter(o, slabs, count);
        if (g.worth == 0) {
            read_rows(o, slabs, count);
            return;
        }
        read_region(o, slabs, g.first);
        g_autofree slab *part = g_new(slab, g.end - g.first);
        for (side which = LEFT; which <= ACROSS; which++) {
            int taken = 0;
            for (int i = g.first; i < g.end; i++)
                if (side_of(&slabs[i], g.x) == which)
                    part[taken++] = slabs[i];
            read_region(o, part, taken);
        }
        slabs += g.end;
        count -= g.end;
    }
}

/* How many slabs, from `edge` inwards, are a running head or foot: a row that stands apart and has
 * a number at one end, or is all there is at its height and not at the left margin. */
static int count_furniture(const orderer *o, const slab *edge, int count, int way, float margin)
{
    int taken = 0;
    bool numbered = false;
    const slab *s = edge;
    for (; taken < count && level(edge, s); taken++, s += way)
        numbered |=
            g_ascii_isdigit(*last_word(o, s)->text) && !ends_in(last_word(o, s)->text, ".,");
    bool apart = taken < count && fabsf(s->middle - edge->middle) > 3 * s->body;
    bool alone = taken == 1 && way > 0 && edge->left > margin + 3 * edge->body;
    return apart && (numbered || alone) ? taken : 0;
}

static bool is_flanked(const slab *slabs, int count, int i)
{
    bool left = false, right = false;
    for (int way = -1; way <= 1; way += 2)
        for (int j = i + way; j >= 0 && j < count; j += way) {
            if (fabsf(slabs[j].middle - slabs[i].middle) > 1.5f * slabs[j].body)
                break;
            left |= is_prose(&slabs[j]) && slabs[j].right < slabs[i].left;
            right |= is_prose(&slabs[j]) && slabs[j].left > slabs[i].right;
        }
    return left && right;
}

/* Fills slabs [the sheet's lines], from top to bottom. */
static void make_slabs(const sheet *s, float slope, slab *slabs)
{
    int count = (int)s->lines->len;
    for (int i = 0; i < count; i++) {
        const sheet_line *line = sheet_line_at(s, (guint)i);
        float centre = (line->left + line->right) / 2;
        float middle = line->middle + line->slope * (centre - line->left), shift = slope * middle;
        slabs[i] = (slab){line->left + shift, line->right + shift, middle - slope * centre,
                          line->body, line};
    }
    qsort(slabs, (size_t)count, sizeof(slab), by_middle);
    for (int i = 0; i < count; i++)
        slabs[i].flanked = is_flanked(slabs, count, i);
}

/* Whether the space from `from` to `to` in slabs[i] is the whole of a gutter in the rows near it.
 */
static bool spans_gutter(const slab *slabs, int count, int i, float from, float to)
{
    float body = slabs[i].body, edge = -INFINITY;
    if (to - from < 1.3f * body)
        return false;
    int starts = 0, ends = 0;
    for (int way = -1; way <= 1; way += 2)
        for (int j = i + way; j >= 0 && j < count; j += way) {
            const slab *s = &slabs[j];
            if (fabsf(s->middle - slabs[i].middle) > 16 * body)
                break;
            starts += is_prose(s) && s->left > from && s->left < to + 0.6f * body;
            ends += is_prose(s) && s->right < to;
            edge = s->right < to ? MAX(edge, s->right) : edge;
        }
    return starts >= 3 && ends >= 3 && from < edge + 0.8f * body;
}

/* Cuts any line that the finder carried on from one column into the next. */
static void cut_bridges(sheet *s, float slope)
{
    int count = (int)s->lines->len;
    g_autofree slab *slabs = g_new(slab, count);
    make_slabs(s, slope, slabs);
    GArray *lines = g_array_sized_new(FALSE, FALSE, sizeof(sheet_line), (guint)count);
    for (int i = 0; i < count; i++) {
        const sheet_line *whole = slabs[i].line;
        const sheet_word *words = sheet_words(s, whole);
        float shift = slabs[i].left - whole->left;
        for (guint first = 0, end = 1; end <= whole->count; end++) {
            if (end < whole->count &&
                !spans_gutter(slabs, count, i, words[end - 1].box.right + shift,
                              words[end].box.left + shift))
                continue;
            sheet_line part = *whole;
            part.first += first;
            part.count = end - first;
            part.left = words[first].box.left;
            part.right = words[end - 1].box.right;
            part.middle += part.slope * (part.left - whole->left);
            g_array_append_val(lines, part);
            first = end;
        }
    }
    g_array_unref(s->lines);
    s->lines = lines;
}

void sheet_order(sheet *s, float slope)
{
    if (s->lines->len == 0)
        return;
    cut_bridges(s, slope);
    int count = (int)s->lines->len;
    g_autofree slab *slabs = g_new(slab, count);
    make_slabs(s, slope, slabs);
    float margin = INFINITY;
    for (int i = 0; i < count; i++)
        margin = MIN(margin, slabs[i].left);

    orderer o = {s, g_array_sized_new(FALSE, FALSE, sizeof(sheet_line), (guint)count)};
    int head = count_furniture(&o, slabs, count, 1, margin);
    int foot = count_furniture(&o, slabs + count - 1, count - head, -1, margin);
    read_region(&o, slabs, head);
    read_region(&o, slabs + head, count - head - foot);
    read_region(&o, slabs + count - foot, foot);
    g_array_unref(s->lines);
    s->lines = o.ordered;
}
