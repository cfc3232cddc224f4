/* The model cache. */
#include "api/api.h"

const hepta_known_model *hepta_known_model_at(const hepta_task *about, size_t index)
{
    const task_solver *solver = task_row(about)->solver;
    for (const hepta_known_model *m = solver ? solver->models : NULL; m && m->name; m++)
        if (index-- == 0)
            return m;
    return NULL;
}

char *hepta_model_locate(const hepta_task *about, const char *name, hepta_model_action action,
                         const hepta_progress *progress, hepta_error *err)
{
    const task_solver *solver = task_row(about)->solver;
    if (!task_has(about, solver ? solver->models : NULL, "models to fetch", err))
        return NULL;
    hub_mode mode = action == HEPTA_MODEL_FETCH   ? HUB_DOWNLOAD | HUB_CHECK
                    : action == HEPTA_MODEL_CHECK ? HUB_CHECK
                                                  : HUB_LOCAL;
    g_autoptr(hub_model) source = hub_open(name, solver->models, mode, progress, err);
    return source && solver->gather(source, err) ? g_strdup(hub_folder(source)) : NULL;
}
