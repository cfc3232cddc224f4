/* hepta synth: seeded practice data, with its truth. */
#include "base/emit.h"
#include "cli/cli.h"

static bool synth(const arguments *args, hepta_error *err)
{
    const hepta_task *task = hepta_task_find(args->words[0], err);
    const char *folder = argument_text(args, "output");
    if (task && !folder)
        return fail(err, HEPTA_USAGE, "-o is missing; give a new folder for the data set");
    if (!task || !hepta_synth(task, folder, (hepta_setting *)args->task_settings->data,
                              &terminal_progress, err))
        return false;
    g_autoptr(hepta_dataset) set = hepta_dataset_open(task, folder, err);
    if (!set)
        return false;
    g_autoptr(GString) summary = g_string_new("{");
    emit_string(summary, "output", folder);
    emit_integer(summary, "items", (int64_t)hepta_dataset_count(set));
    g_string_append(summary, "}\n");
    if (!args->json)
        g_string_printf(summary, "%zu items in %s\n", hepta_dataset_count(set), folder);
    return terminal_print(summary->str, err);
}

static const hepta_option *synth_options(const hepta_task *task)
{
    return task->synth_options;
}

const command synth_command = {
    .name = "synth",
    .usage = "TASK [-n N] -o DIR",
    .summary = "make practice data, with its truth, in the contest's layout",
    .examples = "  hepta synth pages -n 100 -o practice\n"
                "  hepta synth pages -o scans --layout any --damage scanner --seed 7\n"
                "  hepta synth shreds -o hard --strips 60 --damage contest\n",
    .options =
        (const hepta_option[]){{.name = "output", .values = "DIR", .help = "a new or empty folder"},
                               {0}},
    .least_words = 1,
    .most_words = 1,
    .takes_task_options = true,
    .options_of = synth_options,
    .run = synth,
};
