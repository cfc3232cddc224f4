/* What the files of the public interface share. */
#pragma once

#include "tasks/task.h"

static inline const task *task_row(const hepta_task *about)
{
    return (const task *)about;
}

/* Fails unless `group` is there: task_has(t, row->solver, "solver", err). */
bool task_has(const hepta_task *about, const void *group, const char *what, hepta_error *err);
