/* A loaded Whisper model with its vocabulary and the rules for choosing tokens. */
#pragma once

#include "nets/byte_tokens.h"
#include "nets/whisper.h"
#include "tasks/task.h"

#define SPEECH_DEFAULT_MODEL "openai/whisper-small"

/* Rows of speech_model.masks: which tokens may come next. */
enum { MASK_TEXT, MASK_FIRST_TEXT, MASK_LANGUAGE, MASK_NO_SPEECH, MASKS };

/* A language is its token, or one of these. */
enum { LANGUAGE_UNKNOWN = -1, LANGUAGE_ENGLISH_ONLY = -2 };

typedef struct {
    const options *settings;
    nn_device *device;
    whisper net;
    byte_tokens vocabulary;
    int end, start, translate, transcribe, no_speech, no_timestamps; /* special tokens */
    bool multilingual, exact;
    nn_tensor masks; /* [MASKS, vocabulary]: 0 where allowed, else minus infinity */
} speech_model;

extern const hepta_known_model speech_models[];

bool speech_gather(hub_model *source, hepta_error *err);
void *speech_open(const options *settings, const hepta_progress *progress, hepta_error *err);
void speech_close(void *model);

/* The language that the settings give for `input`, which may be NULL. */
bool speech_language(const speech_model *m, const hepta_input *input, int *language,
                     hepta_error *err);
/* Its code, such as "en"; NULL if unknown. g_free it. */
char *speech_language_code(const speech_model *m, int language);
