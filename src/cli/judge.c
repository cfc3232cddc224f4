/* hepta judge: times and scores a server. */
#include "contest/judge.h"
#include "base/file.h"
#include "cli/cli.h"
#include "contest/referee.h"

enum { FAILURES_SHOWN = 20 };

static bool judge_on_data(const arguments *args, const hepta_task *task, const char *url,
                          judge_result *result, hepta_error *err)
{
    if (args->count != 2 || args->task_settings->len || argument_text(args, "view"))
        return fail(err, HEPTA_USAGE,
                    "usage: hepta judge %s DATASET [--url URL], with none of a game's options",
                    task->name);
    g_autoptr(hepta_dataset) whole = hepta_dataset_open(task, args->words[1], err);
    if (!whole)
        return false;
    size_t count = hepta_dataset_count(whole);
    size_t limit = argument_text(args, "limit") ? (size_t)argument_number(args, "limit") : count;
    g_autoptr(hepta_dataset) set =
        hepta_dataset_sample(whole, limit, (uint64_t)argument_number(args, "seed"), NULL);
    judge_plan plan = {.url = url,
                       .client = arguments_client(args),
                       .batch = (size_t)argument_number(args, "batch"),
                       .whole_count = count,
                       .worst = (size_t)argument_number(args, "worst")};
    return judge(set, &plan, result, err);
}

static bool judge_in_game(const arguments *args, const hepta_task *task, const char *url,
                          judge_result *result, hepta_error *err)
{
    if (args->count != 1 || argument_text(args, "limit"))
        return fail(
            err, HEPTA_USAGE,
            "%s is a game, with no data set; usage: hepta judge %s [--url URL] [--rounds N]",
            task->name, task->name);
    g_array_append_vals(args->task_settings, &(hepta_setting){"seed", argument_text(args, "seed")},
                        1);
    hepta_game game = {.settings = (hepta_setting *)args->task_settings->data,
                       .page = argument_text(args, "view")};
    client c = arguments_client(args);
    return referee_judge(task, url, &c, game, result, err);
}

static bool judge_server(const arguments *args, hepta_error *err)
{
    const hepta_task *task = hepta_task_find(args->words[0], err);
    if (!task)
        return false;
    const char *url = argument_text(args, "url"), *path = argument_text(args, "output");
    g_autofree char *usual_url = g_strdup_printf("http://127.0.0.1:%d", task->port);

    /* A path that cannot be written is found out before the work, not after it. */
    g_auto(draft) saved = {0};
    g_auto(judge_result) result = {0};
    hepta_error problem;
    if (path && !draft_open(&saved, path, err))
        return false;
    if (!(task->game_options ? judge_in_game : judge_on_data)(args, task, url ? url : usual_url,
                                                              &result, &problem)) {
        *err = problem;
        return false;
    }

    guint failures = result.failures->len;
    for (guint i = 0; i < MIN(failures, FAILURES_SHOWN); i++)
        terminal_problem("%s", (char *)result.failures->pdata[i]);
    if (failures > FAILURES_SHOWN)
        terminal_problem("%u more items failed; --json and -o list them all",
                         failures - FAILURES_SHOWN);
    bool kept = !path || (draft_write(&saved, result.json->str, result.json->len, err) &&
                          draft_commit(&saved, err));
    bool shown = g_strcmp0(path, "-") == 0 ||
                 terminal_print(args->json ? result.json->str : result.text->str, err);
    return kept && shown && failures == 0;
}

const command judge_command = {
    .name = "judge",
    .usage = "TASK [DATASET] [--url URL] [-o FILE]",
    .summary = "time and score a server, as the organisers do",
    .examples = "  hepta judge speech data/asr                   the server on this machine\n"
                "  hepta judge speech data/asr --url http://team7:5001 --limit 100 -o team7.json\n"
                "  hepta judge grid --url http://team7:5004 --rounds 400\n",
    .options =
        (const hepta_option[]){
            {.name = "url",
             .values = "URL",
             .help = "the server (default: this machine, at the task's port)"},
            {.name = "output",
             .values = "FILE",
             .help = "save the result as JSON, with its time and the data's digest"},
            {.name = "limit",
             .type = HEPTA_INTEGER,
             .values = "N",
             .least = 1,
             .most = 1e9,
             .help = "judge a sample of N items"},
            OPTION_SEED,
            {.name = "batch",
             .type = HEPTA_INTEGER,
             .values = "N",
             .usual = "4",
             .least = 1,
             .most = 1024,
             .help = "items in a request"},
            OPTION_TIMEOUT,
            OPTION_VIEW,
            OPTION_WORST,
            {0}},
    .least_words = 1,
    .most_words = 2,
    .takes_game_options = true,
    .run = judge_server,
};
