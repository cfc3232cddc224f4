/* Networks' sizes, from the config.json that transformers writes. */
#pragma once

#include "base/json.h"
#include "nets/whisper.h"

/* A failure's message names the field; the caller adds the file. */
bool config_whisper(json root, whisper_config *config, hepta_error *err);
