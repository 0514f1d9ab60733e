// The C functions through which the library reaches the kernel and the file system.
#pragma once

#include "js/realm.h"

// As js_text, for a path or an argument, which cannot hold a NUL.
bool system_text(JSContext *ctx, JSValueConst value, Str *text);
// Throws Node's error for a failed system call that was given `path_count` paths.
JSValue system_fail(JSContext *ctx, Err err, const char *call, int path_count, JSValueConst *paths);
// What internal/stats.js makes a Stats from.
JSValue system_stat_fields(JSContext *ctx, const Stat *stat);
// NULL if the descriptor is not open.
File *system_file(JSContext *ctx, JSValueConst fd);
JSValue system_new_words(JSContext *ctx, char *const *words, size_t count);
