/* hepta judge: times and scores a server. */
#include "contest/judge.h"
#include "base/file.h"
#include "cli/cli.h"

enum { FAILURES_SHOWN = 20 };

static bool judge_server(const arguments *args, hepta_error *err)
{
    const hepta_task *task = hepta_task_find(args->words[0], err);
    g_autoptr(hepta_dataset) whole = task ? hepta_dataset_open(task, args->words[1], err) : NULL;
    if (!whole)
        return false;
    size_t count = hepta_dataset_count(whole);
    size_t limit = argument_text(args, "limit") ? (size_t)argument_number(args, "limit") : count;
    g_autoptr(hepta_dataset) set =
        hepta_dataset_sample(whole, limit, (uint64_t)argument_number(args, "seed"), NULL);

    /* The server may be a stranger's, so it is never sent this machine's own HEPTA_TOKEN. */
    const char *url = argument_text(args, "url"), *path = argument_text(args, "output"),
               *token = g_getenv("HEPTA_JUDGE_TOKEN");
    g_autofree char *usual_url = g_strdup_printf("http://127.0.0.1:%d", task->port);
    judge_plan plan = {.url = url ? url : usual_url,
                       .client = {.token = token && *token ? token : NULL,
                                  .timeout_s = argument_number(args, "timeout"),
                                  .progress = &terminal_progress},
                       .batch = (size_t)argument_number(args, "batch"),
                       .whole_count = count,
                       .worst = (size_t)argument_number(args, "worst")};

    /* A path that cannot be written is found out before the work, not after it. */
    g_auto(draft) saved = {0};
    g_auto(judge_result) result = {0};
    hepta_error problem;
    if (path && !draft_open(&saved, path, err))
        return false;
    if (!judge(set, &plan, &result, &problem)) {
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
    .usage = "TASK DATASET [--url URL] [-o FILE]",
    .summary = "time and score a server, as the organisers do",
    .examples = "  hepta judge speech data/asr                   the server on this machine\n"
                "  hepta judge speech data/asr --url http://team7:5001 --limit 100 -o team7.json\n",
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
            {.name = "timeout",
             .type = HEPTA_NUMBER,
             .values = "SECONDS",
             .usual = "120",
             .most = 86400,
             .help = "how long to wait for one reply"},
            OPTION_WORST,
            {0}},
    .least_words = 2,
    .most_words = 2,
    .run = judge_server,
};
