/* The grid task: TIL-AI's game of a scout and three guards in a maze. */
#pragma once

#include "tasks/task.h"

extern const task grid_task;
