#include "kit/fonts.h"

GMutexLocker *fonts_lock(void)
{
    static GMutex lock;
    return g_mutex_locker_new(&lock);
}
