/* The speech solver: keeps the decoder's batch full from a feed of clips. */
#pragma once

#include "tasks/speech/decoder.h"

void *speech_work_open(const void *model, hepta_error *err);
void speech_work_close(void *work);
void speech_solve(void *work, const hepta_feed *feed);
double speech_measure(const hepta_input *input);
