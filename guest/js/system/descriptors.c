// Open files and pipes, by number. 0 to 2 are the task's; the others belong to the run, so that
// children do not inherit them.
#include "js/system/system.h"

#include "kernel/out.h"

enum { OPEN_FILES_MAX = 4 * TASKS_MAX };

static File **slot_of(JsRun *run, int fd) {
  size_t index = (size_t)fd - (size_t)run->realm->first_fd;
  return fd >= run->realm->first_fd && index < run->files.count ? &run->files.items[index] : NULL;
}

File *js_file(JsRun *run, int fd) {
  if (fd >= 0 && fd <= 2) return task_fd(run->task, fd);
  File **slot = slot_of(run, fd);
  return slot ? *slot : NULL;
}

static JSValue adopt(JSContext *ctx, File *file) {
  JsRun *run = js_run(ctx);
  size_t index = run->first_free_file;
  while (index < run->files.count && run->files.items[index]) index++;
  if (index == OPEN_FILES_MAX) {
    file_release(file);
    return system_fail(ctx, ERR_MFILE, "open", 0, NULL);
  }
  if (index == run->files.count) vec_push(&run->task->heap, &run->files, NULL);
  run->files.items[index] = file;
  run->first_free_file = index + 1;
  return JS_NewInt32(ctx, run->realm->first_fd + (int)index);
}

static int fd_argument(JSValueConst value) {
  return JS_VALUE_GET_TAG(value) == JS_TAG_INT ? JS_VALUE_GET_INT(value) : -1;
}

File *system_file(JSContext *ctx, JSValueConst fd) { return js_file(js_run(ctx), fd_argument(fd)); }

// (path, flags, mode), where the mode is for a file that this creates.
JS_FUNCTION(open_file) {
  Task *task = js_task(ctx);
  uint32_t flags, mode;
  Str path;
  if (JS_ToUint32(ctx, &flags, argv[1]) || JS_ToUint32(ctx, &mode, argv[2])) return JS_EXCEPTION;
  if (!system_text(ctx, argv[0], &path)) return JS_EXCEPTION;
  Stat stat;
  bool needs_mode =
      (flags & OPEN_CREATE) && mode != 0666 && vfs_stat(&task->place, path.data, &stat);
  File *file;
  Err err = file_open(task, path.data, flags, &file);
  if (!err && needs_mode) vfs_chmod(&task->place, path.data, mode & 07777 & ~task->place.umask);
  js_text_free(ctx, path);
  return err ? system_fail(ctx, err, "open", 1, argv) : adopt(ctx, file);
}

JS_FUNCTION(close_file) {
  JsRun *run = js_run(ctx);
  int fd = fd_argument(argv[0]);
  if (!js_file(run, fd)) return system_fail(ctx, ERR_BADF, "close", 0, NULL);
  if (fd <= 2) {
    task_set_fd(run->task, fd, NULL);
    return JS_UNDEFINED;
  }
  File **slot = slot_of(run, fd);
  file_release(*slot);
  *slot = NULL;
  run->first_free_file = MIN(run->first_free_file, (size_t)(slot - run->files.items));
  return JS_UNDEFINED;
}

JS_FUNCTION(open_pipe) {
  File *reader, *writer;
  file_pipe(&reader, &writer);
  JSValue ends[] = {adopt(ctx, reader), adopt(ctx, writer)};
  if (JS_IsException(ends[0]) || JS_IsException(ends[1])) return JS_EXCEPTION;
  return JS_NewArrayFrom(ctx, 2, ends);
}

// Moves to `position` unless that is negative. `before` is where to return to, or -1.
static Err seek_for_now(File *file, int64_t position, int64_t *before) {
  *before = -1;
  if (position < 0) return ERR_NONE;
  if (!file) return ERR_BADF;
  uint64_t offset;
  Err err = file_tell(file, &offset);
  if (err) return err;
  *before = (int64_t)offset;
  return file_seek(file, (uint64_t)position);
}

// (fd, bytes, position): fills some of `bytes` and gives how many, or undefined if it must wait.
JS_FUNCTION(read_into) {
  int64_t position, before;
  Str target, data;
  if (JS_ToInt64(ctx, &position, argv[2]) || !js_bytes(ctx, argv[1], &target)) return JS_EXCEPTION;
  File *file = system_file(ctx, argv[0]);
  Err err = seek_for_now(file, position, &before);
  if (err) return system_fail(ctx, err, "read", 0, NULL);
  size_t pins = blob_pins_begin();
  Io io = file_peek(js_task(ctx), file, 0, &data);
  size_t size = io == IO_OK ? MIN(data.len, target.len) : 0;
  if (size > 0) memcpy((char *)target.data, data.data, size);
  file_consume(file, size);
  blob_pins_end(pins);
  if (before >= 0) file_seek(file, (uint64_t)before);
  if (io == IO_ERROR) return system_fail(ctx, file_error(file), "read", 0, NULL);
  return io == IO_WAIT ? JS_UNDEFINED : JS_NewInt64(ctx, (int64_t)size);
}

// (fd, whole): how many bytes a read would give, or with `whole` a read to the end; -1 if it would
// have to wait.
JS_FUNCTION(available) {
  Str data;
  size_t pins = blob_pins_begin(), have = JS_ToBool(ctx, argv[1]) ? SIZE_MAX : 0;
  Io io = file_peek(js_task(ctx), system_file(ctx, argv[0]), have, &data);
  blob_pins_end(pins);
  return JS_NewInt64(ctx, io == IO_WAIT ? -1 : (int64_t)data.len);
}

// (fd, asText): the rest as a string or a Buffer, or undefined if it must wait.
JS_FUNCTION(read_all) {
  File *file = system_file(ctx, argv[0]);
  Str data;
  JSValue contents = JS_UNDEFINED;
  size_t pins = blob_pins_begin();
  Io io = file_peek_all(js_task(ctx), file, &data);
  if (io == IO_OK) {
    Slice shared = file_share(file, data);
    file_consume(file, data.len);
    if (!JS_ToBool(ctx, argv[1]))
      contents = js_new_buffer(ctx, data);
    else
      contents = shared.blob ? js_share_text(ctx, shared) : js_new_text(ctx, data);
    slice_release(&shared);
  }
  blob_pins_end(pins);
  return io == IO_ERROR ? system_fail(ctx, file_error(file), "read", 0, NULL) : contents;
}

// (fd, string or bytes, position): gives the number of bytes.
JS_FUNCTION(write_data) {
  int64_t position = -1, before;
  if (!JS_IsUndefined(argv[2]) && JS_ToInt64(ctx, &position, argv[2])) return JS_EXCEPTION;
  Str data;
  if (!js_data(ctx, argv[1], &data)) return JS_EXCEPTION;
  File *file = system_file(ctx, argv[0]);
  Err err = seek_for_now(file, position, &before);
  if (!err) err = js_write(js_run(ctx), fd_argument(argv[0]), data);
  if (before >= 0) {
    out_flush(js_task(ctx));
    file_seek(file, (uint64_t)before);
  }
  js_data_free(ctx, argv[1], data);
  if (js_run(ctx)->stopped) return engine_interrupt(ctx);
  return err ? system_fail(ctx, err, "write", 0, NULL) : JS_NewInt64(ctx, (int64_t)data.len);
}

// (string or bytes): a descriptor that reads them.
JS_FUNCTION(open_bytes) {
  Str data;
  if (!js_data(ctx, argv[0], &data)) return JS_EXCEPTION;
  File *file = file_from_bytes(data);
  js_data_free(ctx, argv[0], data);
  return adopt(ctx, file);
}

JS_FUNCTION(stat_file) {
  File *file = system_file(ctx, argv[0]);
  if (!file) return system_fail(ctx, ERR_BADF, "fstat", 0, NULL);
  Stat stat;
  file_stat(file, &stat);
  return system_stat_fields(ctx, &stat);
}

JS_FUNCTION(truncate_file) {
  uint64_t size;
  if (JS_ToIndex(ctx, &size, argv[1])) return JS_EXCEPTION;
  File *file = system_file(ctx, argv[0]);
  Err err = file ? file_truncate(file, size) : ERR_BADF;
  return err ? system_fail(ctx, err, "ftruncate", 0, NULL) : JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("open", 3, open_file),          JS_CFUNC_DEF("openBytes", 1, open_bytes),
    JS_CFUNC_DEF("pipe", 0, open_pipe),          JS_CFUNC_DEF("close", 1, close_file),
    JS_CFUNC_DEF("readInto", 3, read_into),      JS_CFUNC_DEF("readAll", 2, read_all),
    JS_CFUNC_DEF("available", 2, available),     JS_CFUNC_DEF("write", 3, write_data),
    JS_CFUNC_DEF("stat", 1, stat_file),          JS_CFUNC_DEF("truncate", 2, truncate_file),
    JS_PROP_INT32_DEF("READ", OPEN_READ, 0),     JS_PROP_INT32_DEF("WRITE", OPEN_WRITE, 0),
    JS_PROP_INT32_DEF("CREATE", OPEN_CREATE, 0), JS_PROP_INT32_DEF("TRUNCATE", OPEN_TRUNCATE, 0),
    JS_PROP_INT32_DEF("APPEND", OPEN_APPEND, 0), JS_PROP_INT32_DEF("EXCLUSIVE", OPEN_EXCLUSIVE, 0),
};
JS_NATIVES(descriptors, functions);
