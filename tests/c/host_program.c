/* host_program MODEL DATASET LOCALES: a user's program on the shared library, for test_library.py.
 * It takes its locale from the environment, and shares one model between two threads. Prints a
 * number in that locale, then the first answer's details and a score, a line each. */
#include <locale.h>
#include <pthread.h>
#include <string.h>

#include "check.h"
#include "hepta.h"

typedef struct {
    const hepta_model *model;
    const char *path;
    hepta_answer answers[3];
} caller;

static void *solve(void *argument)
{
    caller *c = argument;
    hepta_error err;
    hepta_work *work = hepta_work_open(c->model, &err);
    CHECK(work, "%s", err.message);
    hepta_input inputs[] = {
        {.path = c->path},
        {.bytes = "text", .size = 4, .name = "note"},
        {.path = c->path, .settings = (hepta_setting[]){{"threads", "1"}, {0}}}};
    CHECK(hepta_solve(work, inputs, 3, c->answers) == 2, "two should fail");
    CHECK(c->answers[1].error.status == HEPTA_BAD_INPUT &&
              strstr(c->answers[1].error.message, "note: "),
          "%s", c->answers[1].error.message);
    CHECK(c->answers[2].error.status == HEPTA_USAGE, "%s", c->answers[2].error.message);
    hepta_work_close(work);
    return NULL;
}

int main(int argc, char **argv)
{
    /* LOCPATH is set only for this call: with it set at start-up, glibc leaks a copy. */
    CHECK(argc == 4 && setenv("LOCPATH", argv[3], 1) == 0, "usage");
    CHECK(setlocale(LC_ALL, "") && unsetenv("LOCPATH") == 0, "no such locale");
    hepta_error err;
    const hepta_task *task = hepta_task_find("asr", &err);
    CHECK(!hepta_model_open(task, (hepta_setting[]){{"colour", "red"}, {0}}, NULL, &err) &&
              err.status == HEPTA_USAGE,
          "an unknown option");
    hepta_model *model = hepta_model_open(
        task, (hepta_setting[]){{"model", argv[1]}, {"threads", "1"}, {0}}, NULL, &err);
    hepta_dataset *set = model ? hepta_dataset_open(task, argv[2], &err) : NULL;
    CHECK(set, "%s", err.message);

    caller callers[2] = {{model, hepta_dataset_item(set, 0)->path},
                         {model, hepta_dataset_item(set, 0)->path}};
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, solve, &callers[1]) == 0, "no thread");
    solve(&callers[0]);
    pthread_join(thread, NULL);
    CHECK(strcmp(callers[0].answers[0].details, callers[1].answers[0].details) == 0,
          "the threads differ");

    hepta_report report;
    const char *submission = "[\"the scout\"]";
    CHECK(hepta_score(set, "submission", submission, strlen(submission), 1, &report, &err), "%s",
          err.message);
    printf("%.1f\n%s\n%s\n", 0.5, callers[0].answers[0].details, report.json);

    hepta_report_clear(&report);
    for (int i = 0; i < 6; i++)
        hepta_answer_clear(&callers[i / 3].answers[i % 3]);
    hepta_dataset_close(set);
    hepta_model_close(model);
    return 0;
}
