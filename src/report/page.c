#include "report/page.h"

#include "base/file.h"

static const char style[] =
    ":root{color-scheme:light dark}"
    "body{font:16px/1.5 system-ui,sans-serif;max-width:64rem;margin:2rem auto;padding:0 1rem}"
    "table{border-collapse:collapse;width:100%}"
    "th,td{text-align:left;vertical-align:top;white-space:pre-line;padding:.6rem 1rem .6rem "
    "0;border-bottom:1px "
    "solid #8884}"
    "td div{max-height:23rem;overflow:auto}"
    "iframe{width:100%;height:44rem;border:1px solid #8884;border-radius:.4rem}"
    "pre{white-space:pre-wrap;background:#8882;padding:1rem;border-radius:.4rem}";

/* Every argument is escaped. */
G_GNUC_PRINTF(2, 3) static void add(GString *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, args);
    va_end(args);
    g_string_append(page, markup);
}

GString *page_open(const char *title)
{
    GString *page = g_string_new(NULL);
    add(page,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" "
        "content=\"width=device-width\">\n<title>%s</title>\n<style>%s</style>\n<h1>%s</h1>\n",
        title, style, title);
    return page;
}

static void add_picture(GString *page, const char *link, const char *name, int width)
{
    add(page, "<a href=\"%s\"><img src=\"%s\" alt=\"%s\" width=\"%d\"></a>", link, link, name,
        width);
}

/* An input is sound, a picture, or a folder of pictures, which are shown side by side. */
static void add_input(GString *page, const hepta_task *task, const hepta_item *item,
                      const char *folder)
{
    enum { WIDTH = 260 };
    hepta_error ignored;
    g_autofree char *path = g_build_filename(folder, item->name, NULL);
    g_autofree char *link = g_uri_escape_string(path, "/", FALSE);
    g_autoptr(GPtrArray) parts = g_file_test(item->path, G_FILE_TEST_IS_DIR)
                                     ? folder_list(item->path, task->extensions, &ignored)
                                     : NULL;
    for (guint i = 0; parts && i < parts->len; i++) {
        g_autofree char *part = g_uri_escape_string(parts->pdata[i], "/", FALSE);
        g_autofree char *whole = g_build_filename(link, part, NULL);
        add_picture(page, whole, item->name, MAX(WIDTH / (int)parts->len, 1));
    }
    if (file_has_extension(item->name, (const char *[]){".wav", NULL}))
        add(page, "<audio controls src=\"%s\" title=\"%s\"></audio>", link, item->name);
    else if (!parts)
        add_picture(page, link, item->name, WIDTH);
}

void page_add_answers(GString *page, const hepta_dataset *set, const char *folder,
                      const hepta_answer *answers, const char *summary)
{
    const hepta_task *task = hepta_dataset_task(set);
    add(page, "<h2>%s: %s</h2>\n<table>\n<tr><th>Input<th>Truth<th>Answer\n", task->name,
        task->summary);
    for (size_t i = 0; i < hepta_dataset_count(set); i++) {
        const hepta_item *item = hepta_dataset_item(set, i);
        add(page, "<tr><td>");
        add_input(page, task, item, folder);
        add(page, "<td><div>%s</div><td><div>%s</div>\n", item->truth,
            answers[i].text ? answers[i].text : answers[i].error.message);
    }
    add(page, "</table>\n<pre>%s</pre>\n", summary);
}

void page_add_game(GString *page, const hepta_task *task, const char *link, const char *summary)
{
    add(page, "<h2>%s: %s</h2>\n<iframe src=\"%s\" title=\"Replay\"></iframe>\n<pre>%s</pre>\n",
        task->name, task->summary, link, summary);
}

void page_finish(GString *page)
{
    g_string_append(page, "</html>\n");
}
