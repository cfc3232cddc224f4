/* Generating data sets of pages and of shredded pages. */
#include <math.h>

#include "base/file.h"
#include "tasks/pages/damage.h"
#include "tasks/pages/hocr.h"
#include "tasks/pages/pages.h"
#include "tasks/pages/press.h"

enum { PAGE_QUALITY = 95, STRIP_QUALITY = 75 };
/* The part of a page that the contest shreds. */
enum { SHRED_LEFT = 191, SHRED_TOP = 215, SHRED_WIDTH = 2100, SHRED_HEIGHT = 2999 };

/* `layouts` is how many of them, from the first, are the contest's. */
static bool make_page(const options *settings, rng *r, uint64_t layouts, picture *page,
                      sheet *truth, hepta_error *err)
{
    const char *damage = options_text(settings, NULL, "damage");
    double strength = g_str_equal(options_text(settings, NULL, "track"), "novice") ? 0.5 : 1;
    bool any = g_str_equal(options_text(settings, NULL, "layout"), "any");
    bool scanned = g_str_equal(damage, "scanner");
    press_layout layout = (press_layout)rng_below(r, any ? LAYOUTS : layouts);
    double degrees = strength * rng_between(r, -2, 2);
    if (!press_page(r, layout, any, scanned ? degrees : 0, page, truth, err))
        return false;
    return scanned ? damage_as_scanner(page, r, strength, err)
                   : g_str_equal(damage, "none") || damage_as_contest(page, r, strength, err);
}

static bool save_jpeg(const picture *p, int quality, const char *path, hepta_error *err)
{
    g_autoptr(GBytes) jpeg = picture_to_jpeg(p, quality, err);
    return jpeg && file_write(path, g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg), err);
}

bool pages_synth(const options *settings, rng *r, const char *folder, dataset_entry *entry,
                 GStringChunk *strings, hepta_error *err)
{
    g_auto(picture) page = {0};
    g_auto(sheet) truth = {0};
    if (!make_page(settings, r, REPORT + 1, &page, &truth, err))
        return false;
    g_autofree char *name = g_strdup_printf("sample_%jd.jpg", (intmax_t)entry->item.key);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *boxes =
        g_strdup_printf("%s/sample_%jd.hocr", folder, (intmax_t)entry->item.key);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) hocr = g_string_new(NULL);
    sheet_write_text(&truth, text);
    g_string_append_c(text, '\n');
    hocr_start(hocr);
    hocr_add_page(hocr, &truth, name, 0);
    hocr_end(hocr);
    entry->item.name = g_string_chunk_insert(strings, name);
    entry->item.truth = g_string_chunk_insert(strings, text->str);
    entry->truth_size = text->len;
    return save_jpeg(&page, PAGE_QUALITY, path, err) &&
           file_write(boxes, hocr->str, hocr->len, err);
}

bool shreds_synth(const options *settings, rng *r, const char *folder, dataset_entry *entry,
                  GStringChunk *strings, hepta_error *err)
{
    int count = (int)options_number(settings, NULL, "strips"), width = SHRED_WIDTH / count;
    g_autofree char *name = g_strdup_printf("%jd", (intmax_t)entry->item.key);
    g_autofree char *slices = g_build_filename(folder, name, "slices", NULL);
    g_auto(picture) page = {0};
    g_auto(picture) strip = {0};
    g_auto(sheet) truth = {0};
    if (!make_page(settings, r, PAPER + 1, &page, &truth, err) || !folder_make(slices, err) ||
        !picture_make(&strip, width, SHRED_HEIGHT, 1, err))
        return false;

    g_autofree int *order = g_new0(int, count);
    for (int i = 0; i < count; i++) {
        uint64_t j = rng_below(r, (uint64_t)i + 1);
        order[i] = order[j];
        order[j] = i;
    }
    g_autoptr(GString) answer = g_string_new(NULL);
    int left = SHRED_LEFT + SHRED_WIDTH % count / 2;
    for (int i = 0; i < count; i++, left += width) {
        for (int y = 0; y < SHRED_HEIGHT; y++)
            memcpy(picture_row(&strip, y), picture_row(&page, SHRED_TOP + y) + left, (size_t)width);
        g_autofree char *path = g_strdup_printf("%s/%d.jpg", slices, order[i]);
        if (!save_jpeg(&strip, STRIP_QUALITY, path, err))
            return false;
        g_string_append_printf(answer, "%s%d", i ? " " : "", order[i]);
    }
    entry->item.name = g_string_chunk_insert(strings, name);
    entry->item.truth = g_string_chunk_insert(strings, answer->str);
    entry->truth_size = answer->len;
    return true;
}
