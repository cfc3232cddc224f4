#include "tasks/pages/sheet.h"

#include <math.h>

#include "base/emit.h"

sheet sheet_new(int width, int height)
{
    return (sheet){.width = width,
                   .height = height,
                   .centre_x = width / 2.0,
                   .centre_y = height / 2.0,
                   .words = g_array_new(FALSE, FALSE, sizeof(sheet_word)),
                   .lines = g_array_new(FALSE, FALSE, sizeof(sheet_line)),
                   .texts = g_string_chunk_new(1 << 12)};
}

void sheet_clear(sheet *s)
{
    g_clear_pointer(&s->words, g_array_unref);
    g_clear_pointer(&s->lines, g_array_unref);
    g_clear_pointer(&s->texts, g_string_chunk_free);
}

void sheet_add(sheet *s, sheet_line line, const sheet_word *words, guint count)
{
    line.first = s->words->len;
    line.count = count;
    line.middle += line.slope * (words[0].box.left - line.left);
    line.left = words[0].box.left;
    line.right = words[count - 1].box.right;
    g_array_append_val(s->lines, line);
    for (guint i = 0; i < count; i++) {
        sheet_word word = words[i];
        word.text = g_string_chunk_insert(s->texts, word.text);
        g_array_append_val(s->words, word);
    }
}

static const box nowhere = {INFINITY, INFINITY, -INFINITY, -INFINITY};

static box box_union(box a, box b)
{
    return (box){MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right),
                 MAX(a.bottom, b.bottom)};
}

box sheet_extent(const sheet *s, guint first, guint end)
{
    box all = nowhere;
    for (guint i = first; i < end; i++)
        for (guint w = 0; w < sheet_line_at(s, i)->count; w++)
            all = box_union(all, sheet_words(s, sheet_line_at(s, i))[w].box);
    return all;
}

box sheet_in_picture(const sheet *s, box b)
{
    double cosine = cos(s->degrees * G_PI / 180), sine = sin(s->degrees * G_PI / 180);
    box all = nowhere;
    for (int corner = 0; corner < 4; corner++) {
        double x = (corner & 1 ? b.right : b.left) - s->centre_x;
        double y = (corner & 2 ? b.bottom : b.top) - s->centre_y;
        float across = (float)round(CLAMP(x * cosine + y * sine + s->width / 2.0, 0, s->width));
        float down = (float)round(CLAMP(y * cosine - x * sine + s->height / 2.0, 0, s->height));
        all = box_union(all, (box){across, down, across, down});
    }
    return all;
}

/* Whether the page elsewhere has `start`, which ends in a hyphen, and `rest` as one word. */
static bool is_compound(const sheet *s, guint at, const char *start, const char *rest)
{
    enum { NEAR = 2000 }; /* words to each side, which keeps a huge page linear */
    size_t length = strlen(start), letters = strcspn(rest, ".,;:!?)");
    for (guint i = MAX(at, NEAR) - NEAR; i < MIN(at + NEAR, s->words->len); i++) {
        const char *word = g_array_index(s->words, sheet_word, i).text;
        if (g_ascii_strncasecmp(word, start, length) == 0 &&
            strncmp(word + length, rest, letters) == 0)
            return true;
    }
    return false;
}

/* Prepares `out` for the word at `index`, which starts a line within a paragraph. */
static void join_lines(const sheet *s, guint previous, guint index, GString *out)
{
    const char *start = g_array_index(s->words, sheet_word, previous).text;
    const char *rest = g_array_index(s->words, sheet_word, index).text;
    const char *last = g_utf8_prev_char(start + strlen(start));
    gunichar before = last > start ? g_utf8_get_char(g_utf8_prev_char(last)) : ' ';
    gunichar after = g_utf8_get_char(rest);
    /* "Anglo-Saxon" and "BH-2000" keep their hyphens. */
    bool one_word =
        g_unichar_isalpha(before) &&
        (g_unichar_islower(after) || (g_unichar_isupper(before) && g_unichar_isupper(after)));
    if (*last != '-' || !g_unichar_isalnum(before))
        g_string_append_c(out, ' ');
    else if (one_word && !is_compound(s, index, start, rest))
        g_string_truncate(out, out->len - 1);
}

void sheet_write_text(const sheet *s, GString *out)
{
    for (guint i = 0; i < s->lines->len; i++) {
        const sheet_line *line = sheet_line_at(s, i);
        const sheet_word *words = sheet_words(s, line);
        if (i > 0 && line->link == FOLLOWS_BELOW)
            join_lines(s, line[-1].first + line[-1].count - 1, line->first, out);
        else if (out->len)
            g_string_append_c(out, line->link == FOLLOWS_BESIDE ? ' ' : '\n');
        for (guint w = 0; w < line->count; w++)
            g_string_append(w ? g_string_append_c(out, ' ') : out, words[w].text);
    }
}

static void write_box(const sheet *s, box b, GString *out)
{
    b = sheet_in_picture(s, b);
    g_string_append_printf(out, ",\"box\":[%d,%d,%d,%d]", (int)b.left, (int)b.top,
                           (int)(b.right - b.left), (int)(b.bottom - b.top));
}

void sheet_write_json(const sheet *s, GString *out)
{
    emit_open(out, NULL, '{');
    emit_integer(out, "width", s->width);
    emit_integer(out, "height", s->height);
    emit_number(out, "turned", round(s->degrees * 10) / 10);
    emit_open(out, "lines", '[');
    int64_t paragraph = -1;
    for (guint i = 0; i < s->lines->len; i++) {
        const sheet_line *line = sheet_line_at(s, i);
        emit_open(out, NULL, '{');
        emit_integer(out, "paragraph", paragraph += line->link == FOLLOWS_APART);
        write_box(s, sheet_extent(s, i, i + 1), out);
        emit_open(out, "words", '[');
        for (guint w = 0; w < line->count; w++) {
            const sheet_word *word = &sheet_words(s, line)[w];
            emit_open(out, NULL, '{');
            emit_string(out, "text", word->text);
            write_box(s, word->box, out);
            emit_number(out, "confidence", round(word->confidence * 1000.0) / 1000);
            emit_close(out, '}');
        }
        g_string_append(out, "]}");
    }
    g_string_append(out, "]}");
}
