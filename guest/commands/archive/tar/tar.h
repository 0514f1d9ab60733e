// What the parts of tar share.
#pragma once

#include "commands/archive/gunzip.h"
#include "commands/archive/tar/header.h"
#include "commands/archive/tar/transform.h"
#include "commands/kit/file_info.h"
#include "lib/base/map.h"
#include "vfs/walk.h"

enum { STATUS_FAILED = 2 };

typedef enum { ACTION_NONE, ACTION_CREATE, ACTION_APPEND, ACTION_LIST, ACTION_EXTRACT } Action;
typedef enum {
  EXISTING_REPLACE,
  EXISTING_OVERWRITE, // writes into the file, so that its other names see the change
  EXISTING_KEEP_NEWER,
  EXISTING_FAIL,
  EXISTING_SKIP
} Existing;
typedef enum { SWITCH_DEFAULT, SWITCH_ON, SWITCH_OFF } Switch;

// How a pattern matches names, by the options before it. Exclusions and operands have other
// defaults.
typedef struct {
  Switch wildcards, anchored, match_slash, ignore_case, recursion;
} Matching;

typedef struct {
  const char *name;
  const char *folder; // what the -C options before it lead to
  bool is_list;       // -T
  bool found;
  Matching matching;
} Operand;

typedef struct {
  const char *name;
  int64_t id;
} Owner;

typedef struct {
  const char *folder, *path;
  bool is_folder;
} PathToStore;

typedef struct {
  Walk walk;
  size_t next_operand;
  bool walking;
  File *source;        // the file being stored, if any
  int64_t source_left; // how much of it is still to come
  File *file;
  Stat archive;
  Deflater *deflater;
  bool ended;
  int64_t size;
  Map linked; // names, by inode
  Buf header, packed;
  VEC(PathToStore) archived; // for --remove-files
} Writer;

typedef struct {
  const char *folder, *path;
  uint32_t mode;
  int64_t mtime;
} MadeFolder;

typedef struct {
  Gunzip gunzip;
  Buf unpacked; // less than a block, between calls
  Buf notes;    // pax records for the next member
  Buf note;     // the data of a member that is such a note
  int64_t data_left;
  size_t padding_left;
  bool began, seen_header, ended, printing;
  File *file;
  Buf path, stored_name;
  VEC(MadeFolder) folders;
} Reader;

typedef struct {
  Action action;
  const char *archive, *folder;
  VEC(Operand) operands;
  VEC(Operand) excluded;
  Matching matching;
  Transform transform;
  int verbosity;
  int64_t strip;
  Existing existing;
  Owner user, group;
  const char *mode, *mtime_text, *newer_text, *top_level;
  const char *filter; // a shell command that compresses, or with -d decompresses
  int64_t mtime, newer, blocking;
  bool gzip, auto_compress, null_lists, dereference, hard_dereference, remove_files;
  bool absolute_names, to_stdout, touch, keep_modes, numeric_owner, keep_folders;
  bool clamp_mtime, ignore_zeros, ignore_failed_read, full_time, utc, show_transformed;

  Place start;         // where tar was started
  const char *entered; // the folder that `task->place` now stands for
  Task *child;         // runs `filter`
  Zone zone;
  Member member;
  size_t listing_width;
  bool warned_of_prefix;
  Writer writer;
  Reader reader;
} State;

// Makes `folder` the task's own. False after command_error.
bool tar_enter(Task *task, const char *folder);
// "NAME: Cannot WHAT: why", after which tar goes on, and fails in the end.
void tar_complain(Task *task, const char *name, const char *what, Err err);
bool tar_matches(const Operand *pattern, Str name, bool is_exclusion);
bool tar_excludes(const State *state, Str name);
// Drops a leading "/", and whatever leads up to the last "..".
Str tar_relative_name(Task *task, Str name);
// Applies --transform to the current member's name and target. False after a message.
bool tar_transform(Task *task);
// Lists the current member, as fully as the verbosity says.
void tar_announce(Task *task, Str name, bool to_stderr);
Flow tar_exit(Task *task);

// The command for an archive with that name or those first bytes. NULL if it is plain or gzip.
const char *filter_for_name(Str name);
const char *filter_for_data(State *state, Str data);
// Hands the task's open archive to the filter, and returns the pipe that stands in for it.
File *filter_start(Task *task, File *archive, bool reads);
// FLOW_ON once there is no filter, or it has succeeded.
Flow filter_await(Task *task);

Flow writer_start(Task *task);
Flow writer_continue(Task *task);
Flow reader_take(Task *task, Str data);
Flow reader_finish(Task *task);
