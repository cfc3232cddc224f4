/* Flags and help, both from the declarations of the command's and the tasks' options. */
#include <getopt.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "metric/edit.h"

/* getopt's values for long options: the nth of the command's or the tasks' is DECLARED + n. */
enum { JSON = 256, NO_COLOR, DECLARED };

static GArray *code_points(const char *text)
{
    GArray *points = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), 16);
    for (; *text; text++)
        g_array_append_vals(points, &(uint32_t){(uint8_t)g_ascii_tolower(*text)}, 1);
    return points;
}

const char *nearest_name(const char *typed, const char *const *names)
{
    g_autoptr(GArray) a = code_points(typed);
    const char *nearest = NULL;
    for (guint least = 3; *names; names++) {
        g_autoptr(GArray) b = code_points(*names);
        g_autoptr(GByteArray) steps =
            edit_align((uint32_t *)a->data, a->len, (uint32_t *)b->data, b->len);
        guint edits = 0;
        for (guint i = 0; i < steps->len; i++)
            edits += steps->data[i] != EDIT_SAME;
        if (edits < least) {
            least = edits;
            nearest = *names;
        }
    }
    return nearest;
}

/* The command's own options, with the tasks' limits if it takes them. `texts` keeps their strings.
 */
static GArray *own_options(const command *c, GStringChunk *texts)
{
    GArray *all = g_array_sized_new(TRUE, TRUE, sizeof(hepta_option), 1);
    for (const hepta_option *o = c->options; o && o->name; o++)
        g_array_append_vals(all, o, 1);
    const hepta_task *task;
    for (size_t i = 0; c->takes_task_limits && (task = hepta_task_at(i)); i++) {
        if (!task->limit.flag || option_find((hepta_option *)all->data, task->limit.flag))
            continue;
        g_autofree char *help = g_strconcat(task->limit.unit, " in one request", NULL);
        hepta_option limit = {
            .name = task->limit.flag,
            .type = HEPTA_INTEGER,
            .values = "N",
            .least = 1,
            .most = 1e12,
            .help = g_string_chunk_insert(texts, help),
            .usual = g_string_chunk_insert(texts, text_fixed(task->limit.usual, 0).text)};
        g_array_append_val(all, limit);
    }
    return all;
}

/* Adds the options whose names are new. */
static void add_names(GPtrArray *names, const hepta_option *declared)
{
    for (; declared->name; declared++)
        if (!g_ptr_array_find_with_equal_func(names, declared->name, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)declared->name);
}

static bool refuse_flag(const command *c, const char *flag, GPtrArray *names, hepta_error *err)
{
    g_autofree char *bare =
        g_strndup(flag + strspn(flag, "-"), strcspn(flag + strspn(flag, "-"), "="));
    g_ptr_array_add(names, "json");
    g_ptr_array_add(names, NULL);
    const char *nearest = nearest_name(bare, (const char *const *)names->pdata);
    if (nearest)
        return fail(err, HEPTA_USAGE, "%s: %s has no such option; did you mean --%s?", flag,
                    c->name, nearest);
    return fail(err, HEPTA_USAGE, "%s: %s has no such option; see 'hepta %s --help'", flag, c->name,
                c->name);
}

static GArray *getopt_table(const GPtrArray *names)
{
    static const struct option common[] = {{"help", no_argument, NULL, 'h'},
                                           {"quiet", no_argument, NULL, 'q'},
                                           {"json", no_argument, NULL, JSON},
                                           {"no-color", no_argument, NULL, NO_COLOR}};
    GArray *table = g_array_new(TRUE, TRUE, sizeof(struct option));
    g_array_append_vals(table, common, G_N_ELEMENTS(common));
    for (guint i = 0; i < names->len; i++)
        g_array_append_vals(
            table, &(struct option){names->pdata[i], required_argument, NULL, DECLARED + (int)i},
            1);
    return table;
}

bool arguments_parse(arguments *args, const command *c, int argc, char **argv, bool *help,
                     hepta_error *err)
{
    *args = (arguments){.texts = g_string_chunk_new(256),
                        .task_settings = g_array_sized_new(TRUE, TRUE, sizeof(hepta_setting), 1)};
    args->declared = own_options(c, args->texts);
    const hepta_option *own = (hepta_option *)args->declared->data;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    add_names(names, own);
    for (size_t i = 0; c->takes_task_options && hepta_task_at(i); i++)
        add_names(names, hepta_task_at(i)->options);

    g_autoptr(GArray) table = getopt_table(names);
    g_autoptr(GArray) settings = g_array_sized_new(TRUE, TRUE, sizeof(hepta_setting), 1);
    const char *letters = option_find(own, "output") ? ":hqo:" : ":hq";
    for (int flag;
         (flag = getopt_long(argc, argv, letters, (struct option *)table->data, NULL)) != -1;) {
        const char *name = flag == 'o'        ? "output"
                           : flag >= DECLARED ? names->pdata[flag - DECLARED]
                                              : NULL;
        if (name)
            g_array_append_vals(option_find(own, name) ? settings : args->task_settings,
                                &(hepta_setting){name, optarg}, 1);
        else if (flag == ':')
            return fail(err, HEPTA_USAGE, "%s: the value is missing; see 'hepta %s --help'",
                        argv[optind - 1], c->name);
        else if (flag == '?')
            return refuse_flag(c,
                               optopt > 0 && optopt < JSON ? (char[]){'-', (char)optopt, '\0'}
                                                           : argv[optind - 1],
                               names, err);
        else if (flag == 'q')
            terminal_set_quiet();
        *help |= flag == 'h';
        args->json |= flag == JSON;
    }
    args->words = argv + optind;
    args->count = argc - optind;
    if (*help)
        return true;
    if (args->count < c->least_words || args->count > c->most_words)
        return fail(err, HEPTA_USAGE, "usage: hepta %s %s; see 'hepta %s --help'", c->name,
                    c->usage, c->name);
    return options_init(&args->own, own, (hepta_setting *)settings->data, err);
}

void arguments_clear(arguments *args)
{
    options_clear(&args->own);
    g_array_unref(args->task_settings);
    g_array_unref(args->declared);
    g_string_chunk_free(args->texts);
}

hepta_model *arguments_open_model(const arguments *args, const hepta_task *task, hepta_error *err)
{
    return hepta_model_open(task, (hepta_setting *)args->task_settings->data, &terminal_progress,
                            err);
}

static void print_options(const hepta_option *o)
{
    for (; o->name; o++) {
        g_autofree char *flag = g_strdup_printf(
            "%s--%s %s", g_str_equal(o->name, "output") ? "-o, " : "", o->name, o->values);
        printf("  %-22s %s", flag, o->help);
        if (o->contest)
            printf("\n%25s(default %s; %s on data sets and the contest's route)", "", o->usual,
                   o->contest);
        else if (o->usual && strlen(o->help) + strlen(o->usual) > 60)
            printf("\n%25s(default %s)", "", o->usual);
        else if (o->usual)
            printf(" (default %s)", o->usual);
        putchar('\n');
    }
}

void arguments_print_help(const arguments *args, const command *c)
{
    printf("hepta %s: %s\n\nExamples:\n%s\nUsage: hepta %s %s\n\nOptions:\n", c->name, c->summary,
           c->examples, c->name, c->usage);
    print_options((hepta_option *)args->declared->data);
    printf("  %-22s print JSON\n  %-22s no progress bar and no notes\n", "--json", "-q, --quiet");
    const hepta_task *task;
    for (size_t i = 0; c->takes_task_options && (task = hepta_task_at(i)); i++) {
        printf("\nOptions for %s (POST %s, port %d):\n", task->name, task->route, task->port);
        print_options(task->options);
    }
}
