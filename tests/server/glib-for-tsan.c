/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* GLib locks with futexes and atomics that ThreadSanitizer cannot see. Linked into a test, these
 * stand in front of the functions that order the server's threads, and tell it what they do. */

#include "config.h"

#include <dlfcn.h>
#include <glib.h>

void __tsan_acquire (void *address);
void __tsan_release (void *address);

#define REAL(name) ((__typeof__ (&name)) dlsym (RTLD_NEXT, #name))

static _Thread_local GDestroyNotify box_clear_func;

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

gboolean (g_once_init_enter) (volatile void *location)
{
  gboolean first = REAL (g_once_init_enter) (location);

  __tsan_acquire ((void *) location);

  return first;
}

void (g_once_init_leave) (volatile void *location, gsize result)
{
  __tsan_release ((void *) location);
  REAL (g_once_init_leave) (location, result);
}

static void
clear_box_cb (gpointer box)
{
  __tsan_acquire (box);
  if (box_clear_func != NULL)
    box_clear_func (box);
}

void
g_atomic_rc_box_release_full (gpointer mem_block, GDestroyNotify clear_func)
{
  __tsan_release (mem_block);
  box_clear_func = clear_func;
  REAL (g_atomic_rc_box_release_full) (mem_block, clear_box_cb);
}
