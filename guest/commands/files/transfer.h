// What cp, mv and ln share: pairing sources with destinations, and making way at a destination.
#pragma once

#include "commands/kit/messages.h"
#include "lib/base/map.h"

typedef enum { EXISTING_DEFAULT, EXISTING_FORCE, EXISTING_ASK, EXISTING_KEEP } Existing;

// The first field of each command's State, as `transfer`.
typedef struct {
  const char *folder, *backup_text, *suffix;
  Existing existing;
  bool no_folder, no_follow_target, parents, update, verbose, strip_slashes;
  int backup;
  Map made; // destinations that this command wrote, which a later source must not replace
} Transfer;

bool transfer_set_backup(Task *task, const char *value);
bool transfer_set_update(Task *task, const char *value);

#define TRANSFER_OPTIONS                                                                           \
  OPT_CALL(0, "backup", "[CONTROL]", transfer_set_backup,                                          \
           "back up what is replaced: none, simple, numbered or existing"),                        \
      OPT_CALL('b', NULL, NULL, transfer_set_backup, "as --backup=existing"),                      \
      OPT_TEXT('S', "suffix", "SUFFIX", transfer.suffix, "end backups in SUFFIX, not ~"),          \
      OPT_CHOICE('i', "interactive", transfer.existing, EXISTING_ASK, "ask before replacing"),     \
      OPT_TEXT('t', "target-directory", "DIR", transfer.folder, "put every source into DIR"),      \
      OPT_FLAG('T', "no-target-directory", transfer.no_folder, "never take DEST as a directory"),  \
      OPT_FLAG('v', "verbose", transfer.verbose, "say what is done")

#define OVERWRITE_OPTIONS                                                                          \
  OPT_CHOICE('n', "no-clobber", transfer.existing, EXISTING_KEEP, "never replace a file"),         \
      OPT_FLAG('u', NULL, transfer.update, "replace only older files"),                            \
      OPT_CALL(0, "update", "[WHICH]", transfer_set_update, "replace all, none or older files"),   \
      OPT_FLAG(0, "strip-trailing-slashes", transfer.strip_slashes, "from each source")

typedef void TransferOne(Task *task, const char *source, const char *destination);

// The end of the command's `start`.
Flow transfer_start(Task *task);
// Its `finish`: calls `one` for each source.
Flow transfer_all(Task *task, TransferOne *one);
// Whether an existing destination is to be replaced, by the options and the types of the two.
bool transfer_may_replace(Task *task, const char *source, const Stat *from, const char *destination,
                          const Stat *to);
// Renames the destination if backups are on, and gives the new name or NULL. False after a message.
bool transfer_back_up(Task *task, const char *source, const char *destination, const char **backup);
void transfer_remember(Task *task, const char *source, const char *destination);
// For -v.
void transfer_report(Task *task, const char *verb, const char *source, const char *destination,
                     const char *backup);
