/* Cairo 1.16 can close a font's file while another thread draws with it. So whatever draws text
 * holds this lock, also while it finishes a page that has text. */
#pragma once

#include <glib.h>

/* Use as `g_autoptr(GMutexLocker) held = fonts_lock();` */
GMutexLocker *fonts_lock(void);
