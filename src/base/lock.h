/* Locks that are let go at the end of their block. */
#pragma once

#include <glib.h>

#define HOLD_LOCK(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(mutex)
