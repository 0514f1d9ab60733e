// The file system, by path.
#include "js/system/system.h"

#include "lib/text/glob.h"

bool system_text(JSContext *ctx, JSValueConst value, Str *text) {
  if (!js_text(ctx, value, text)) return false;
  if (strlen(text->data) == text->len) return true;
  js_text_free(ctx, *text);
  js_throw(ctx, "TypeError", "ERR_INVALID_ARG_VALUE",
           "A path or an argument must be a string without null bytes");
  return false;
}

JSValue system_fail(JSContext *ctx, Err err, const char *call, int path_count,
                    JSValueConst *paths) {
  if (js_interrupted(ctx, 1)) return JS_EXCEPTION;
  JSValue args[] = {
      JS_NewString(ctx, err_name(err)),         JS_NewInt32(ctx, (int)err),
      JS_NewString(ctx, err_text(err)),         JS_NewString(ctx, call),
      path_count > 0 ? paths[0] : JS_UNDEFINED, path_count > 1 ? paths[1] : JS_UNDEFINED};
  JSValue error = js_library_call(ctx, "internal/errors", "systemError", COUNT_OF(args), args);
  JS_FreeValues(ctx, args[0], args[2], args[3]);
  return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

JSValue system_stat_fields(JSContext *ctx, const Stat *stat) {
  JSValue fields[] = {JS_NewUint32(ctx, (uint32_t)stat->type << 12 | stat->mode),
                      JS_NewUint32(ctx, stat->links),
                      JS_NewUint32(ctx, stat->uid),
                      JS_NewUint32(ctx, stat->inode),
                      JS_NewUint64(ctx, stat->size),
                      JS_NewInt64(ctx, stat->atime),
                      JS_NewInt64(ctx, stat->mtime),
                      JS_NewInt64(ctx, stat->ctime)};
  return JS_NewArrayFrom(ctx, COUNT_OF(fields), fields);
}

JSValue system_new_words(JSContext *ctx, char *const *words, size_t count) {
  JSValue array = JS_NewArray(ctx);
  for (size_t i = 0; i < count; i++) {
    JS_DefinePropertyValueUint32(ctx, array, (uint32_t)i, js_new_text(ctx, str_from(words[i])),
                                 JS_PROP_C_W_E);
  }
  return array;
}

// Each takes its paths, and then its numbers.
#define PATH_CALLS(X)                                                                              \
  X(stat, 1, 0)                                                                                    \
  X(lstat, 1, 0)                                                                                   \
  X(modeOf, 1, 0)                                                                                  \
  X(access, 1, 1)                                                                                  \
  X(scandir, 1, 0)                                                                                 \
  X(readlink, 1, 0)                                                                                \
  X(realpath, 1, 0)                                                                                \
  X(mkdir, 1, 1)                                                                                   \
  X(rmdir, 1, 0)                                                                                   \
  X(unlink, 1, 0)                                                                                  \
  X(rm, 1, 0)                                                                                      \
  X(chmod, 1, 1)                                                                                   \
  X(utime, 1, 2)                                                                                   \
  X(lutime, 1, 2)                                                                                  \
  X(chdir, 1, 0)                                                                                   \
  X(rename, 2, 0)                                                                                  \
  X(link, 2, 0)                                                                                    \
  X(symlink, 2, 0)                                                                                 \
  X(copyfile, 2, 0)

typedef enum {
#define X(name, paths, numbers) CALL_##name,
  PATH_CALLS(X)
#undef X
} PathCall;

static const struct {
  const char *name;
  int paths, numbers;
} path_calls[] = {
#define X(name, paths, numbers) {#name, paths, numbers},
    PATH_CALLS(X)
#undef X
};

// The calls that give a value.
static Err inquire(JSContext *ctx, PathCall call, const char *path, JSValue *result) {
  const Place *place = &js_task(ctx)->place;
  Heap scratch = {0};
  Err err;
  if (call == CALL_scandir) {
    Words names = {0};
    err = vfs_list(place, path, &scratch, &names);
    if (!err) *result = system_new_words(ctx, names.items, names.count);
  } else if (call == CALL_readlink || call == CALL_realpath) {
    Buf text = {.heap = &scratch};
    err = (call == CALL_readlink ? vfs_readlink : vfs_realpath)(place, path, &text);
    if (!err) *result = js_new_text(ctx, buf_view(&text));
  } else {
    Stat stat;
    err = (call == CALL_lstat ? vfs_lstat : vfs_stat)(place, path, &stat);
    // modeOf gives 0 instead of failing.
    if (call == CALL_modeOf)
      *result = JS_NewUint32(ctx, err ? 0 : (uint32_t)stat.type << 12);
    else if (!err)
      *result = system_stat_fields(ctx, &stat);
  }
  heap_destroy(&scratch);
  return call == CALL_modeOf ? ERR_NONE : err;
}

static Err perform(JSContext *ctx, PathCall call, const Str *paths, const int64_t *numbers,
                   JSValue *result) {
  Place *place = &js_task(ctx)->place;
  const char *path = paths[0].data, *other = paths[1].data;
  switch (call) {
  case CALL_access: return vfs_access(place, path, (unsigned)numbers[0] & 7);
  case CALL_mkdir: return vfs_mkdir(place, path, (uint32_t)numbers[0] & 07777);
  case CALL_rmdir: return vfs_rmdir(place, path);
  case CALL_unlink: return vfs_unlink(place, path);
  case CALL_rm: return vfs_remove_tree(place, path);
  case CALL_chmod: return vfs_chmod(place, path, (uint32_t)numbers[0] & 07777);
  case CALL_utime:
  case CALL_lutime: return vfs_set_times(place, path, call == CALL_utime, numbers[0], numbers[1]);
  case CALL_chdir: return place_change(place, path);
  case CALL_rename: return vfs_rename(place, path, other);
  case CALL_link: return vfs_link(place, path, other);
  case CALL_symlink: return vfs_symlink(place, path, other);
  case CALL_copyfile: return vfs_copy(place, path, other);
  default: return inquire(ctx, call, path, result);
  }
}

static JSValue call_with_paths(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                               int call) {
  (void)self;
  (void)argc;
  int path_count = path_calls[call].paths;
  int64_t numbers[2] = {0};
  for (int i = 0; i < path_calls[call].numbers; i++) {
    if (JS_ToInt64(ctx, &numbers[i], argv[path_count + i])) return JS_EXCEPTION;
  }
  Str paths[2] = {0};
  if (js_interrupted(ctx, 30) || !system_text(ctx, argv[0], &paths[0])) return JS_EXCEPTION;
  JSValue result = JS_EXCEPTION;
  if (path_count == 1 || system_text(ctx, argv[1], &paths[1])) {
    result = JS_UNDEFINED;
    Err err = perform(ctx, (PathCall)call, paths, numbers, &result);
    if (err) result = system_fail(ctx, err, path_calls[call].name, path_count, argv);
    js_text_free(ctx, paths[1]);
  }
  js_text_free(ctx, paths[0]);
  return result;
}

// (pattern, name)
JS_FUNCTION(matches_glob) {
  Str pattern, name;
  if (!js_text(ctx, argv[0], &pattern)) return JS_EXCEPTION;
  JSValue result = JS_EXCEPTION;
  if (js_text(ctx, argv[1], &name)) {
    result = JS_NewBool(ctx, glob_match(pattern, name, GLOB_EXTENDED | GLOB_PERIOD));
    js_text_free(ctx, name);
  }
  js_text_free(ctx, pattern);
  return result;
}

static const JSCFunctionListEntry functions[] = {JS_CFUNC_DEF("matchesGlob", 2, matches_glob),
#define X(name, paths, numbers)                                                                    \
  JS_CFUNC_MAGIC_DEF(#name, (paths) + (numbers), call_with_paths, CALL_##name),
                                                 PATH_CALLS(X)
#undef X
};
JS_NATIVES(paths, functions);
