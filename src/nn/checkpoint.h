/* A model's .safetensors files as a source of weights, with their packed form kept on disk.
 *
 * Packed weights go to $HEPTA_CACHE/packed (by default ~/.cache/hepta/packed). They are only a
 * shortcut: one that is missing, stale, damaged or unwritable costs time and nothing else. */
#pragma once

#include <glib.h>

#include "nn/load.h"

typedef struct checkpoint checkpoint;

/* `layout` is nn_device_layout, or NULL to keep nothing. */
checkpoint *checkpoint_open(const GPtrArray *paths, const char *layout, hepta_error *err);
void checkpoint_close(checkpoint *c);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(checkpoint, checkpoint_close)

nn_source *checkpoint_source(checkpoint *c);

/* A path under $HEPTA_CACHE/`kind` for what is derived from these weights. It differs with the
 * files' paths, sizes and times, the layout and hepta's version. Nothing is made there. g_free it.
 */
char *checkpoint_cache_folder(const checkpoint *c, const char *kind);

/* Whether these very files were loaded whole before. */
bool checkpoint_is_packed(const checkpoint *c);

/* After a load that succeeded: keeps what was packed. */
void checkpoint_keep(checkpoint *c);
