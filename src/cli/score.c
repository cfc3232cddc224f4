/* hepta score: the contest's figure for a file of answers, or a replay. */
#include "base/file.h"
#include "cli/cli.h"

static bool score_answers(const arguments *args, const hepta_task *task, hepta_report *report,
                          hepta_error *err)
{
    if (args->count != 3 || argument_text(args, "view"))
        return fail(err, HEPTA_USAGE, "usage: hepta score %s TRUTH PREDICTIONS [--worst N]",
                    task->name);
    const char *path = args->words[2];
    g_autoptr(hepta_dataset) truth = hepta_dataset_open(task, args->words[1], err);
    g_autoptr(GString) submission = truth ? file_read(path, FILE_TEXT_LIMIT, err) : NULL;
    return submission && hepta_score(truth, path, submission->str, submission->len,
                                     (size_t)argument_number(args, "worst"), report, err);
}

static bool score_replay(const arguments *args, const hepta_task *task, hepta_report *report,
                         hepta_error *err)
{
    if (args->count != 2)
        return fail(err, HEPTA_USAGE, "usage: hepta score %s REPLAY [--view PAGE]", task->name);
    return hepta_replay_score(task, args->words[1], argument_text(args, "view"), report, err);
}

static bool score(const arguments *args, hepta_error *err)
{
    const hepta_task *task = hepta_task_find(args->words[0], err);
    g_auto(hepta_report) report = {0};
    return task && (task->game_options ? score_replay : score_answers)(args, task, &report, err) &&
           (g_strcmp0(argument_text(args, "view"), "-") == 0 ||
            terminal_report(&report, args->json, err));
}

const command score_command = {
    .name = "score",
    .usage = "TASK (TRUTH PREDICTIONS | REPLAY)",
    .summary = "score answers as the contest does, and show the worst",
    .examples = "  hepta score speech data/asr results.json\n"
                "  hepta score speech data/asr results.json --worst 20 --json\n"
                "  hepta score grid games.jsonl --view games.html\n",
    .options = (const hepta_option[]){OPTION_WORST, OPTION_VIEW, {0}},
    .least_words = 2,
    .most_words = 3,
    .run = score,
};
