// A script may use the same names for files of its own, so only those in a list are ever removed,
// and only if they are unchanged. The list is a file, so that it follows forks and saves.
#include "agent/output_files.h"

#include "abi/fields.h"
#include "sandbox/sandbox.h"

#include <stdio.h>

// The latest file stays whatever its size.
enum { FILES_KEPT = 10, SHARE_OF_DISK = 8 };

#define LIST_PATH BYTES("/tmp/.amla-outputs")

// The list holds these as they are, oldest first.
typedef struct {
  uint64_t number, size, mtime;
} OutputFile;

typedef struct {
  AmlaSandbox *sandbox;
  OutputFile files[FILES_KEPT];
  size_t count;
  char path[48];
  AmlaError error;
} Outputs;

static AmlaBytes path_of(Outputs *outputs, uint64_t number) {
  (void)snprintf(outputs->path, sizeof outputs->path, "/tmp/output-%llu.txt",
                 (unsigned long long)number);
  return bytes_from(outputs->path);
}

// Fills in the size and the time. False if there is no such file.
static bool examine(Outputs *outputs, OutputFile *file) {
  AmlaBytes reply;
  if (!amla_file(outputs->sandbox, AMLA_MSG_FS_STAT, path_of(outputs, file->number), BYTES(""),
                 &reply, &outputs->error))
    return false;
  Fields fields = {reply.data, reply.size};
  fields_u32(&fields);
  file->size = fields_u64(&fields);
  file->mtime = fields_u64(&fields);
  return true;
}

static bool write_file(Outputs *outputs, AmlaBytes path, AmlaBytes data) {
  return amla_file(outputs->sandbox, AMLA_MSG_FS_WRITE, path, data, &(AmlaBytes){0},
                   &outputs->error);
}

static void remove_file(Outputs *outputs, uint64_t number) {
  amla_file(outputs->sandbox, AMLA_MSG_FS_REMOVE, path_of(outputs, number), BYTES("\0\0\0\0"),
            &(AmlaBytes){0}, &(AmlaError){0});
}

static void read_list(Outputs *outputs) {
  AmlaBytes list;
  if (!amla_file(outputs->sandbox, AMLA_MSG_FS_READ, LIST_PATH, BYTES(""), &list, &outputs->error))
    return;
  outputs->count = MIN(list.size / sizeof(OutputFile), FILES_KEPT);
  if (outputs->count) memcpy(outputs->files, list.data, outputs->count * sizeof(OutputFile));
}

static void remove_oldest(Outputs *outputs) {
  OutputFile listed = outputs->files[0], found = listed;
  if (examine(outputs, &found) && found.size == listed.size && found.mtime == listed.mtime)
    remove_file(outputs, listed.number);
  memmove(outputs->files, outputs->files + 1, --outputs->count * sizeof(OutputFile));
}

static uint64_t total_size(const Outputs *outputs) {
  uint64_t size = 0;
  for (size_t i = 0; i < outputs->count; i++) size += outputs->files[i].size;
  return size;
}

// Numbers only rise, so that a name that a model remembers never holds another output.
static uint64_t next_number(Outputs *outputs) {
  OutputFile file = {outputs->count ? outputs->files[outputs->count - 1].number + 1 : 1};
  // A guest that has been taken over could say that every name is taken.
  uint64_t tries = MIN(outputs->sandbox->options.limits.files, 1 << 20);
  while (tries-- && examine(outputs, &file)) file.number++;
  return file.number;
}

static bool add(Outputs *outputs, uint64_t number, AmlaBytes text) {
  OutputFile *file = &outputs->files[outputs->count];
  *file = (OutputFile){number};
  AmlaBytes list = {(const char *)outputs->files, (outputs->count + 1) * sizeof(OutputFile)};
  if (write_file(outputs, path_of(outputs, number), text) && examine(outputs, file) &&
      write_file(outputs, LIST_PATH, list))
    return true;
  remove_file(outputs, number);
  return false;
}

static const char *explain(const AmlaError *error) {
  if (error->kind != AMLA_ERROR_FILE) return error->message;
  if (error->number == LINUX_ENOSPC) return "the disk or files limit is reached";
  return error->number == LINUX_ENOMEM ? "the memory limit is reached" : "/tmp cannot be written";
}

void output_file_add(AmlaSandbox *sandbox, AmlaBytes text, Text *note) {
  Outputs outputs = {sandbox};
  read_list(&outputs);
  uint64_t number = next_number(&outputs), room = sandbox->options.limits.disk / SHARE_OF_DISK;
  while (outputs.count == FILES_KEPT || (outputs.count && total_size(&outputs) + text.size > room))
    remove_oldest(&outputs);
  bool is_added = add(&outputs, number, text);
  if (!is_added && outputs.count) {
    while (outputs.count) remove_oldest(&outputs);
    is_added = add(&outputs, number, text);
  }
  if (is_added)
    text_printf(note, "all of it is in %s", path_of(&outputs, number).data);
  else
    text_printf(note, "it could not be saved: %.*s",
                BYTES_ARG(bytes_clip(bytes_from(explain(&outputs.error)), 200)));
}
