/* hepta score: the contest's figure for a file of answers. */
#include "base/file.h"
#include "cli/cli.h"

static bool score(const arguments *args, hepta_error *err)
{
    const char *path = args->words[2];
    const hepta_task *task = hepta_task_find(args->words[0], err);
    g_autoptr(hepta_dataset) truth = task ? hepta_dataset_open(task, args->words[1], err) : NULL;
    g_autoptr(GString) submission = truth ? file_read(path, FILE_TEXT_LIMIT, err) : NULL;
    g_auto(hepta_report) report = {0};
    if (!submission || !hepta_score(truth, path, submission->str, submission->len,
                                    (size_t)argument_number(args, "worst"), &report, err))
        return false;
    return args->json ? terminal_print(report.json, err) && terminal_print("\n", err)
                      : terminal_print(report.text, err);
}

const command score_command = {
    .name = "score",
    .usage = "TASK TRUTH PREDICTIONS",
    .summary = "score answers as the contest does, and show the worst",
    .examples = "  hepta score speech data/asr results.json\n"
                "  hepta score speech data/asr results.json --worst 20 --json\n",
    .options = (const hepta_option[]){OPTION_WORST, {0}},
    .least_words = 3,
    .most_words = 3,
    .run = score,
};
