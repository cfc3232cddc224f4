/* Adapting a task's model to a data set. */
#include "api/api.h"
#include "base/staging.h"

bool hepta_train(const hepta_dataset *set, const char *folder, const hepta_setting *settings,
                 const hepta_progress *progress, hepta_error *err)
{
    const hepta_task *about = &set->task->about;
    options given = {0};
    g_auto(staging) stage = {0};
    bool ok = task_has(about, about->train_options, "training", err) &&
              options_init(&given, about->train_options, settings, err) &&
              staging_open(&stage, folder, err) &&
              set->task->train(set, stage.path, &given, progress, err) &&
              staging_commit(&stage, err);
    options_clear(&given);
    return ok;
}
