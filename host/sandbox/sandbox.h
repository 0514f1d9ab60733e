// A sandbox: a machine, the gate before its tools, and the run in progress.
#pragma once

#include "gate/gate.h"
#include "machine/machine.h"

typedef enum {
  REQUEST_COPIED,     // came with a fork or a load, and has yet to be converted
  REQUEST_CONVERTING, // waits for amla_convert
  REQUEST_UNCHECKED,
  REQUEST_UNDECIDED, // waits for amla_decide
  REQUEST_APPROVED,
  REQUEST_RUNNING // charged and handed out; waits for amla_answer
} RequestState;

// A call that the guest waits for.
typedef struct Request {
  uint32_t id, guest_id;
  RequestState state;
  Call call;
  Text params;     // the arguments' text
  Text given;      // the same before they were converted, if they were
  uint64_t weight; // roughly, the bytes of the host's memory that its arguments hold
  int64_t handed_out_at;
  bool is_paid;              // it has been charged for and handed out, here or in the original
  bool is_inherited;         // it came with a fork or a load
  AmlaEventKind question;    // the latest that was asked about it, AMLA_APPROVE or AMLA_ASK, or 0
  uint8_t key[AMLA_ID_SIZE]; // the same in all its copies
  // Whether it has copies that wait for the same decision, and where that goes: see decisions.h.
  bool is_copied, is_recorded;
  unsigned forks_before; // os_fork_count() when it was made, or asked about
  uint64_t ledger_id;    // 0 until it is saved
  Refusal unfit; // why the tools of the sandbox that loaded it cannot take it, if they cannot
  struct Request *next_due;
} Request;

typedef struct {
  bool begun, active;
  bool can_step; // the guest has something to do
  int64_t alarm; // the guest's next timer, on its clock, or 0

  Text unread; // the guest's requests, from `unread_at` on, that the gate has not seen
  size_t unread_at;
  // By `id` less `first_id`. A request that is over leaves NULL, and all before `oldest` are over.
  Request **requests;
  size_t request_count, request_cap, oldest;
  uint32_t first_id;
  Request *first_due, *last_due; // those that amla_next has to take further
  size_t running, undecided;
  uint64_t calls, weight; // the latter of all its requests together
  uint64_t audited;       // bytes of large arguments that went to the audit's sink
  bool had_denial;
  Text made; // the calls that reached a tool, for the message after a roll-back
  uint64_t made_count;

  int64_t time_left;    // microseconds
  int64_t deadline;     // on the steady clock, during a step; 0 during any other message
  int64_t asleep_since; // or 0
  int64_t tools_began;  // see amla_set_tool_time
  int overdue_ticks;
  AmlaLimit stop; // why the host is ending the run

  Text out, err, attached;
  bool output_is_full;
  int exit_code;
  AmlaLimit limit;
  bool denied, rolled_back;
} Run;

struct AmlaSandbox {
  Machine *machine;
  Gate gate;
  AmlaOptions options;          // without its `env`
  AmlaLedger ledger, decisions; // the second may be all zero
  AmlaAudit *audit;
  Text label;         // its number in the audit trail
  Text configuration; // the message
  bool is_configured; // the guest has had it and the mounts, as of the mark
  Text inherited;     // until then, the one that a loaded run began with
  AmlaBytes imported; // the part of a saved sandbox that the guest may read, during a load
  Text scratch;
  uint8_t key_seed[AMLA_ID_SIZE - sizeof(uint32_t)]; // with its id, this makes a request's key
  unsigned key_seed_age;                             // os_fork_count() + 1 when it was chosen, or 0
  uint32_t last_request_id, checkpointed_id;
  atomic_bool cancelled;
  Run run;
  struct Player *player; // if it replays a recording
};

// As amla_sandbox_new. What the options' identity leaves out comes from `inherited`, if given.
AmlaSandbox *sandbox_new(const AmlaOptions *options, const Identity *inherited, AmlaError *error);
// A machine for work on a copy of its state, which keeps no journal and reads no mount.
Machine *sandbox_spare_machine(const AmlaSandbox *sandbox, uint64_t memory_limit, AmlaError *error);
// The fields of AMLA_MSG_CONFIGURE.
typedef struct {
  AmlaBytes limits, env, tools;
} Configuration;

Configuration configuration_read(AmlaBytes message);
void configuration_write(Text *out, Configuration configuration);
// Whether the mount at that path has the user's files, rather than packages.
bool mount_is_users(const AmlaMounts *mounts, AmlaBytes path);
// Sends the configuration and the mounts.
bool sandbox_configure(AmlaSandbox *sandbox, AmlaError *error);
// Readies it to be copied, whether or not a run is in progress.
bool sandbox_settle(AmlaSandbox *sandbox, AmlaError *error);
// Fails if it has had a message.
bool sandbox_is_unused(const AmlaSandbox *sandbox, AmlaError *error);

// Readies the machine for a message outside a run, and marks its state.
bool sandbox_prepare(AmlaSandbox *sandbox, AmlaError *error);
// Adds an entry whose data is `sandbox->scratch`, and empties that.
void sandbox_audit(AmlaSandbox *sandbox, const char *type);
// Appends that member of an entry to the scratch.
void sandbox_write_labels(AmlaSandbox *sandbox);
// False, and no entry, if the sink failed: the call must then be denied.
bool sandbox_audit_allowed_call(AmlaSandbox *sandbox);

Watcher run_watcher(AmlaSandbox *sandbox);
// amla_start, but for the entry in the audit trail.
bool run_begin(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script, AmlaBytes input,
               AmlaError *error);
// Takes what the guest writes to AMLA_STREAM_ATTACHED.
void run_attach(Run *run, AmlaBytes data);
int64_t run_time_allowed(const AmlaSandbox *sandbox);
void run_stop(AmlaSandbox *sandbox, AmlaLimit limit);
// Counts toward the timeout what the guest made the host do between two steps.
void run_spend(AmlaSandbox *sandbox, int64_t spent);
// Appends what a model should read about a limit that the host saw.
void limit_explain(Text *out, AmlaLimit limit, const AmlaLimits *limits);

// Bytes of the process's memory, at most. `size` is that of the JSON and the words together.
uint64_t weight_of_arguments(AmlaBytes json, AmlaBytes words, uint64_t size);
uint64_t weight_when_converted(uint64_t weight);
bool weight_is_available(uint64_t weight);

// Takes one request further. False if there is none; true with AMLA_WAIT if nothing came of it
// that the caller needs to know.
bool requests_advance(AmlaSandbox *sandbox, AmlaEvent *event);
void requests_abandon(AmlaSandbox *sandbox);

// The run in progress and its requests, without its output.
void waiting_write(Text *out, AmlaSandbox *sandbox);
// With `is_trusted`, the calls that were handed out are not gated again. False if it is damaged.
bool waiting_read(AmlaSandbox *sandbox, AmlaBytes data, bool is_trusted);
// The latest result, or the output so far.
void result_write(Text *out, const AmlaSandbox *sandbox);
bool result_read(AmlaSandbox *sandbox, AmlaBytes data);
