// Recordings: the whole journal, and how each run ended. One is never left with a hole in it: what
// does not fit under the limit is rolled back.
#pragma once

#include "sandbox/sandbox.h"

static inline bool message_changes_files(uint64_t message) {
  return message == AMLA_MSG_FS_WRITE || message == AMLA_MSG_FS_MKDIR ||
         message == AMLA_MSG_FS_REMOVE;
}

// If the recording has overflowed, makes the machine roll back, and returns true.
bool recording_undo_overflow(AmlaSandbox *sandbox);
// Returns false.
bool recording_fail_full(const AmlaSandbox *sandbox, AmlaError *error);

// `words` are those of a command whose arguments could not be made into `params`.
void recording_note_call(AmlaSandbox *sandbox, const Request *request, AmlaBytes params,
                         AmlaBytes words);
// Before a roll-back: leaves only the run's script and its calls in the journal.
void recording_forget_run(AmlaSandbox *sandbox);
// `err_written` is how much of stderr came from the guest.
void recording_end_run(AmlaSandbox *sandbox, size_t err_written);

// The fields of EVENT_RESULT. Each stream is what a replay writes, up to its size, and the rest.
typedef struct {
  uint32_t exit_code, limit, denied, rolled_back;
  uint64_t out_size, err_size, hash;
  AmlaBytes out_rest, err_rest;
} Ending;

// False if it is damaged.
bool ending_read(AmlaBytes data, Ending *ending);
uint64_t ending_hash(AmlaBytes out, AmlaBytes err);

// replay.c
typedef struct Player Player;
// Accepts NULL.
void player_free(Player *player);
// A copy of the player's machine, to read files from without disturbing the replay.
Machine *player_view(AmlaSandbox *sandbox, AmlaError *error);
