/* Pictures and names of things as unit vectors in one space, by SigLIP. */
#pragma once

#include "base/options.h"
#include "hub/hub.h"
#include "kit/vector.h"
#include "media/picture.h"
#include "nets/siglip.h"

#define EMBEDDER_DEFAULT_MODEL "google/siglip-base-patch16-224"

extern const hepta_known_model embedder_models[];

typedef struct embedder embedder;

/* As task_solver.gather. */
bool embedder_gather(hub_model *source, hepta_error *err);

/* Loads the vision tower. `settings` has "precision", "device" and "threads", and outlives it. */
embedder *embedder_open(const char *model, const options *settings, const hepta_progress *progress,
                        hepta_error *err);
void embedder_close(embedder *e);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(embedder, embedder_close)

const siglip_config *embedder_config(const embedder *e);
const char *embedder_folder(const embedder *e);

/* One caller's scratch memory. It borrows `threads`. */
typedef struct embedder_work embedder_work;
embedder_work *embedder_work_open(embedder *e, pool *threads, hepta_error *err);
void embedder_work_close(embedder_work *w);

/* Writes a part of a colour picture into pixels [side, side, 3], as embedder_see takes them. Any
 * thread may call it. */
bool embedder_prepare(const embedder *e, const picture *p, picture_box part, float *pixels,
                      hepta_error *err);

/* pixels [count, side, side, 3]  ->  vectors [count, width]. */
bool embedder_see(embedder_work *w, const float *pixels, int count, float *vectors,
                  hepta_error *err);

/* Each text as it is  ->  vectors [count, width]. The first call loads the text tower. */
bool embedder_read(embedder_work *w, const char *const *texts, int count, float *vectors,
                   hepta_error *err);

/* The name of a thing, after each of `phrasings` ("a photo of a ", ..., NULL)  ->  vector [width].
 * Letter case, and underscores for spaces, make no difference. Vectors are kept in memory and on
 * disk, so only a name that is new needs the text tower. */
bool embedder_name(embedder_work *w, const char *name, const char *const *phrasings, float *vector,
                   hepta_error *err);

/* The form in which names are compared. g_free it. */
char *embedder_tidy(const char *name);
