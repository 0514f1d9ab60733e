// libamla: run an agent's shell, JavaScript or Python in WebAssembly, and gate its tool calls.
//
// Call amla_init once. Then make a sandbox, start a script, and call amla_next until it gives
// AMLA_DONE, answering each call on the way. examples/c/weather.c shows all of it.
//
// One thread at a time may use a sandbox; only amla_cancel may overlap. Tools, grants and audit
// trails are counted and thread-safe. Every AmlaError pointer is filled in on failure.
#pragma once

#include "abi/abi.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct {
  const char *data;
  size_t size;
} AmlaBytes;

typedef enum {
  AMLA_ERROR_INVALID = 1, // the caller's input
  AMLA_ERROR_STATE,       // not now: a run is in progress, or none is
  AMLA_ERROR_ENGINE,      // wasmtime, the module, or the machine's resources
  AMLA_ERROR_FILE,        // see `number`
  AMLA_ERROR_REPLAY,      // a replay did not do what was recorded
  AMLA_ERROR_CONFLICT     // a mount's file has changed since the sandbox read it
} AmlaErrorKind;

typedef struct {
  AmlaErrorKind kind;
  int number; // a Linux errno
  char message[600];
} AmlaError;

// Frees bytes that a function says are the caller's.
void amla_free(AmlaBytes bytes);

// The engine

// It holds the compiled modules, and lasts as long as the process.
typedef struct AmlaEngine AmlaEngine;

typedef struct {
  const char *wasmtime_path; // wasmtime's C API, as a shared library; a process loads only one
  const char *module_path;   // guest.wasm; the programs' modules lie beside it
  const char *cache_folder;  // for the compiled modules; NULL for none
  bool without_reuse;        // never wipe a closed sandbox's instance for a later one
  bool without_signals;      // slower code, whose traps are not signals
  const char *pandas_path; // the Python that has pandas, to run in place of the plain one; or NULL
} AmlaSetup;

// A module that is not in the cache is compiled quickly, and then well, by a thread.
AmlaEngine *amla_engine_new(const AmlaSetup *setup, AmlaError *error);
// Makes the engine that NULL stands for. Calls after the first success do nothing.
bool amla_init(const AmlaSetup *setup, AmlaError *error);
// Compiles a program well, or guest.wasm for no name, and gives the file in the cache. The error is
// AMLA_ERROR_FILE if it could only not be stored.
const char *amla_precompile(AmlaEngine *engine, const char *name, AmlaError *error);
// The same for the engine of amla_init and guest.wasm.
const char *amla_cache_path(void);
// Call before the process ends, so that what is still being compiled reaches the cache.
void amla_finish_compiling(void);
// Whether that would wait.
bool amla_is_compiling(void);

// Tools

typedef struct AmlaTools AmlaTools;

// `json` is [{"name", "description", "parameters", "returns", "converts"}, ...], where the third
// and fourth are JSON Schemas, and only the name is needed. See AMLA_CONVERT for the last.
// With "may_collide": true, a JavaScript name that an earlier tool has is numbered, not refused.
AmlaTools *amla_tools_new(AmlaBytes json, AmlaError *error);
void amla_tools_release(AmlaTools *tools);
// Checks a JSON value against a JSON Schema, as the gate does a call's arguments.
bool amla_schema_check(AmlaBytes schema, AmlaBytes value, AmlaError *error);

// Authority

// One link of authority. A call must pass a grant and all its ancestors, and is charged to each.
typedef struct AmlaGrant AmlaGrant;

enum { AMLA_ID_SIZE = 16 };

// `policy` is a list of capabilities, in the JSON of docs/capabilities.md, or has the "version",
// "capabilities" and "rules" of docs/rules.md. With no data, it allows
// just the registered tools. `parent` may be NULL. Grants with one `id` share their budgets; NULL
// picks a new one. If `known` is given, names and parameters that it lacks are errors.
AmlaGrant *amla_grant_new(AmlaGrant *parent, AmlaBytes policy, const uint8_t *id,
                          const AmlaTools *known, AmlaError *error);
const uint8_t *amla_grant_id(const AmlaGrant *grant);
// Whether any link has a rule that can lead to AMLA_ASK. It accepts NULL.
bool amla_grant_may_ask(const AmlaGrant *grant);
void amla_grant_release(AmlaGrant *grant);
// The policy that {"constraints", "max_calls"} stands for, in the shorthand of
// docs/capabilities.md. `tools` may be NULL. The bytes are the caller's, and have no data on
// failure.
AmlaBytes amla_shorthand(const AmlaTools *tools, AmlaBytes shorthand, AmlaError *error);
// The reports of `amla policy check --json` and `amla policy test --json` in docs/cli.md, the
// second without "method" and "params". `tools` may be NULL. `log` is audit entries, a line each,
// whose hashes are not verified. The bytes are the caller's, and have no data on failure.
AmlaBytes amla_policy_check(AmlaBytes policy, const AmlaTools *tools, AmlaError *error);
AmlaBytes amla_policy_test(AmlaBytes policy, const AmlaTools *tools, AmlaBytes log,
                           AmlaError *error);

// Tokens are grants that are signed, and so can travel. Their bytes hold a private key. `expires`
// is in microseconds since 1970, or 0 for never. Bytes that these return are the caller's, and have
// no data on failure.
enum { AMLA_KEY_SIZE = 32 };

void amla_public_key(const uint8_t secret[AMLA_KEY_SIZE], uint8_t public_key[AMLA_KEY_SIZE]);
AmlaBytes amla_token_issue(const uint8_t secret[AMLA_KEY_SIZE], AmlaBytes policy, int64_t expires,
                           AmlaError *error);
AmlaBytes amla_token_attenuate(AmlaBytes token, AmlaBytes policy, int64_t expires,
                               AmlaError *error);
// As {"root", "links": [{"id", "expires", "policy"}, ...]}.
AmlaBytes amla_token_describe(AmlaBytes token, AmlaError *error);
// `trusted` is public keys, one after another.
AmlaGrant *amla_token_verify(AmlaBytes token, AmlaBytes trusted, AmlaError *error);

// To revoke a link, set this and its id, in hexadecimal, to 1 in the sandbox's or the process's
// ledger.
#define AMLA_REVOKED_PREFIX "revoked:"

// Where budgets are counted. `get` and `set` come only between `begin` and `end`, which must keep
// all other users out. A missing key is 0. If any of them fails, the call is denied. The ledger
// also keeps revocations, and decisions about calls that several copies of a sandbox wait for.
typedef struct {
  void *context;
  bool (*begin)(void *context);
  bool (*get)(void *context, const char *key, uint64_t *count);
  bool (*set)(void *context, const char *key, uint64_t count);
  bool (*end)(void *context, bool commit);
} AmlaLedger;

// The one in this process's memory, which is the default.
const AmlaLedger *amla_process_ledger(void);

// A ledger or an audit sink that waits for a lock should ask this now and then, and fail once it is
// true: the run that it serves on this thread has been cancelled.
bool amla_should_stop_waiting(void);

// The audit trail

typedef struct AmlaAudit AmlaAudit;

// Gets each entry, one at a time. If it fails for a tool call, the tool does not run.
typedef bool AmlaAuditSink(void *context, AmlaBytes entry);

// Entries are JSON objects: {"sequence", "timestamp", "type", "sandbox", "chain", "data"}, with any
// "account" and "context". `redact` is a JSON list of parameter paths to leave out, or has no data.
// `sink` may be NULL.
AmlaAudit *amla_audit_new(AmlaBytes redact, AmlaAuditSink *sink, void *context, AmlaError *error);
// The latest entries, a line each. The bytes are the caller's.
AmlaBytes amla_audit_read(AmlaAudit *audit);
void amla_audit_release(AmlaAudit *audit);

// A log is a file of entries, each chained to the one before by a hash. The caller keeps the file.
enum { AMLA_HASH_DIGITS = 64 };

// The line to append for an entry, which is the caller's; an empty entry just checks the log.
// `tail` is the log's last bytes, or with `is_whole` all of them. AMLA_ERROR_STATE asks for more.
// First cut `torn` bytes from the log's end, and keep other writers out until the line is written.
AmlaBytes amla_log_append(AmlaBytes tail, bool is_whole, AmlaBytes entry, size_t *torn,
                          AmlaError *error);

// All zero is a log's start.
typedef struct {
  uint64_t lines;
  char head[AMLA_HASH_DIGITS + 1]; // the latest line's hash
  bool is_torn;                    // the last line is no entry: it was cut off as it was written
} AmlaLogReader;

// Takes each line in turn, with its newline. False if one was changed, added or removed.
bool amla_log_verify(AmlaLogReader *reader, AmlaBytes line, AmlaError *error);

// HTTP

// The rules of the tool behind curl and fetch, for a caller that brings the client. Any thread may
// use them. The bytes that these return are the caller's. docs/http.md describes the whole.
typedef struct AmlaHttp AmlaHttp;

// `settings` is {"urls", "methods", "headers", "allow_private"}, of which the first two are needed.
AmlaHttp *amla_http_new(AmlaBytes settings, AmlaError *error);
void amla_http_free(AmlaHttp *http);
// For amla_tools_new. With its member "http", the gate denies other URLs and methods.
AmlaBytes amla_http_definition(const AmlaHttp *http);
// From a call's "method", "url" and "headers" to what is sent: {"url", "headers": [[name, value]],
// "prefix", "decodes"}. With the last, the client undoes any Content-Encoding. It must follow no
// redirect: the script does, with another call. No data on failure.
AmlaBytes amla_http_prepare(const AmlaHttp *http, AmlaBytes call, AmlaError *error);
// Ask before each connection, with the very address, and reuse it only for the same `prefix`.
bool amla_http_may_connect(const AmlaHttp *http, AmlaBytes prefix, AmlaBytes address,
                           AmlaError *error);
// For a body, and all else that comes from a server. No data if it holds no secret.
AmlaBytes amla_http_scrub(const AmlaHttp *http, AmlaBytes data);
// A result's {"headers", "raw_headers"}, from "name\nvalue\n"... `size` is that of the scrubbed
// body, or -1 after HEAD or a 304.
AmlaBytes amla_http_headers(const AmlaHttp *http, AmlaBytes fields, int64_t size, bool decodes);

// Mounts

// Folders that a sandbox may read. `paths` is where they appear in it, as "/workspace/data\0"...,
// and `ask` is amla_host_mount of abi.h. Any thread may call it, with any bytes.
typedef struct {
  void *context;
  AmlaBytes paths;
  int32_t (*ask)(void *context, AmlaBytes question, char *answer, uint32_t room);
  const char *read_only; // a byte for each path, or NULL for none
  bool needs_own_stack;  // `ask` must run on the thread's own stack, as an interpreter must
  // The names that amla_mounts_add_packages has found, as "cheerio\0zod\0"...
  AmlaBytes python_packages, node_packages;
} AmlaMounts;

// Where a mount's files are, if not in a folder. Paths are from its top, without "." or "..", and
// errors are Linux's errnos. Any thread may call these.
typedef struct {
  void *context;
  // As amla_host_mount, but AMLA_MOUNT_STAT is also for links and folders.
  int32_t (*ask)(void *context, AmlaMountQuestion kind, AmlaBytes path, uint64_t offset,
                 char *answer, uint32_t room);
  // Optional. Gives the path that st_mode, where 0 is nothing. `data` is a file's contents or a
  // link's target; with none, it makes a folder or only sets the mode. Returns 0 or an errno.
  int (*change)(void *context, AmlaBytes path, uint32_t old_mode, uint32_t mode, AmlaBytes data);
  void (*close)(void *context); // optional
} AmlaStore;

typedef struct {
  AmlaBytes path;    // in the sandbox
  AmlaBytes folder;  // of this machine, unless the store has an `ask`
  AmlaBytes exclude; // ".env\0*.pem\0"..., as in .gitignore
  bool read_only;
  AmlaStore store;
} AmlaMount;

// Opens folders of this machine. `pairs` is "/workspace/data\0/the/host's/folder\0"...
AmlaMounts *amla_mounts_open(AmlaBytes pairs, AmlaError *error);
// Adds one to those, before any sandbox has them.
bool amla_mounts_add(AmlaMounts *mounts, const AmlaMount *mount, AmlaError *error);
// Likewise adds packages for scripts to import. `path` is a folder that pip or npm has filled. With
// a `store`, which may also have the files of a wheel or an npm tarball, it is only a name.
bool amla_mounts_add_packages(AmlaMounts *mounts, AmlaBytes path, const AmlaStore *store,
                              AmlaError *error);
void amla_mounts_close(AmlaMounts *mounts);

// Sandboxes

typedef struct {
  double timeout;      // seconds of computing and sleeping, per run
  double tool_timeout; // seconds that one tool may take
  uint64_t memory;     // bytes, files included
  uint64_t disk;       // bytes in files
  uint64_t files;      // files and folders
  uint64_t output;     // bytes of stdout and stderr, per run
  uint64_t tool_calls; // per run, denied ones included
  uint64_t arguments;  // bytes in one call's arguments
  uint64_t recording;  // bytes of inputs kept for one run, or for a whole recording
} AmlaLimits;

AmlaLimits amla_default_limits(void);
// "timeout", "memory" and so on; NULL for AMLA_LIMIT_NONE.
const char *amla_limit_name(AmlaLimit limit);

// The labels that a sandbox shares with its delegates. They are counted and thread-safe.
typedef struct AmlaLabels AmlaLabels;

// Whom a sandbox works for. Both are copied, go into each audit entry, and may have no data.
typedef struct {
  AmlaBytes account; // on one ledger, sandboxes with the same one share their budgets
  AmlaBytes context; // a JSON object
} AmlaIdentity;

// The sandbox takes its own counts of the tools, the grant and the trail. Each may be NULL.
typedef struct {
  AmlaLimits limits;
  AmlaTools *tools;
  bool has_handler;         // whether a name that is not registered can be called
  AmlaGrant *grant;         // NULL allows just the registered tools
  const AmlaLedger *ledger; // its context must outlive the sandbox and its forks
  const AmlaMounts *mounts; // they must do so too
  AmlaAudit *audit;
  bool needs_approval; // see AMLA_APPROVE
  bool record;         // see amla_recording
  AmlaBytes env;       // "NAME=value\0"...

  // Optional, and called while the guest runs, so they must not use the sandbox. `poll` comes about
  // 20 times a second. False from either cancels the run.
  void *context;
  bool (*poll)(void *context);
  bool (*output)(void *context, int stream, AmlaBytes data);

  AmlaIdentity identity;
  // Keeps decisions if there is no `ledger`, and should be one that the whole machine shares. With
  // neither, a saved call can be decided only in the process that saved it.
  const AmlaLedger *decisions;
  bool repeats_are_harmless; // a saved call may be decided even if its ledger is out of reach
  AmlaLabels *labels;        // for a delegate, its parent's: see amla_share_labels
  AmlaEngine *engine;        // NULL for that of amla_init
} AmlaOptions;

typedef struct AmlaSandbox AmlaSandbox;

AmlaSandbox *amla_sandbox_new(const AmlaOptions *options, AmlaError *error);
void amla_sandbox_free(AmlaSandbox *sandbox);

// Runs

typedef enum {
  AMLA_DONE,    // the run has ended: see amla_result
  AMLA_CALL,    // the gate has allowed this call: run the tool, then amla_answer
  AMLA_CONVERT, // give amla_convert the arguments as this tool will see them, within `wait`
  AMLA_APPROVE, // the gate would allow this call: amla_decide, now or later
  AMLA_WAIT,    // nothing to do until an answer comes or `wait` seconds have passed
  AMLA_PAUSED,  // nothing to do until amla_decide
  AMLA_ASK      // as AMLA_APPROVE, and after it: a rule wants a person's answer
} AmlaEventKind;

typedef struct {
  AmlaEventKind kind;
  double wait;
  // For the kinds about a call. Valid until it is answered or the run ends.
  uint32_t id;
  int tool; // its index among the registered tools, or -1
  const char *method;
  AmlaBytes params;   // a JSON object
  const uint8_t *key; // AMLA_ID_SIZE bytes that name this call in every copy and process
  AmlaBytes reasons;  // a JSON list of which rules ask about it and why, or no data
} AmlaEvent;

typedef struct {
  bool allow;
  AmlaBytes by, reason; // for the audit trail, and optional; a refused script sees the reason
  bool answers_rules;   // for AMLA_APPROVE: a person has seen its `reasons`, so no AMLA_ASK follows
} AmlaVerdict;

// Valid until the next run starts.
typedef struct {
  AmlaBytes out, err;
  int exit_code;
  AmlaLimit limit;
  bool denied;        // an uncaught denial ended the script
  bool rolled_back;   // the sandbox is as it was before the run
  AmlaBytes attached; // see amla_next_attachment
} AmlaResult;

// A file that the script attached, with `show`.
typedef struct {
  AmlaBytes name, data;
  const char *media_type;
  const char *obstacle; // why it should not be sent to a model, or NULL
} AmlaAttachment;

// Takes the first off a result's `attached`. False if there is none.
bool amla_next_attachment(AmlaBytes *attached, AmlaAttachment *attachment);

// NULL for AMLA_LANGUAGE_DETECT, which is also what an unknown name gives. See abi/languages.h.
const char *amla_language_name(AmlaLanguage language);
AmlaLanguage amla_language_named(AmlaBytes name);

// Why a tool gave no result, where it has no message of its own for the script.
typedef enum {
  AMLA_FAILURE_RAISED, // the detail is the name of the error's type
  AMLA_FAILURE_NO_FUNCTION,
  AMLA_FAILURE_NOT_JSON,
  AMLA_FAILURE_TOO_LARGE,
  AMLA_FAILURE_CHANGED // since a load, the arguments convert to others than were approved
} AmlaFailure;

// `language` may have AMLA_START_INTERACTIVE added to it.
bool amla_start(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script, AmlaBytes input,
                AmlaError *error);
// Computes until there is something to tell. With no run in progress, it gives AMLA_DONE.
AmlaEvent amla_next(AmlaSandbox *sandbox);
// These three return false if no call with that id waits for them, as after its run has ended.
// amla_answer also turns down a call that waits to be converted.
bool amla_answer(AmlaSandbox *sandbox, uint32_t id, AmlaOutcome outcome, AmlaBytes value);
bool amla_convert(AmlaSandbox *sandbox, uint32_t id, AmlaBytes params);
bool amla_decide(AmlaSandbox *sandbox, uint32_t id, bool allow);
// If another copy of the sandbox has decided the call, this one is refused it. AMLA_ERROR_INVALID
// says that no such call waits. After any other error, it goes on waiting.
bool amla_decide_as(AmlaSandbox *sandbox, uint32_t id, const AmlaVerdict *verdict,
                    AmlaError *error);
// As amla_answer, in the words that every binding uses.
bool amla_fail(AmlaSandbox *sandbox, uint32_t id, AmlaFailure failure, AmlaBytes detail);
// For a caller that stores audit entries only after its sink has returned, and could not store this
// call's: takes back a call that has not been made. It is refunded, and denied.
bool amla_withdraw(AmlaSandbox *sandbox, uint32_t id);
// For a caller that queues calls, before amla_next: no unanswered call has been running for longer
// than this. The rest of its time since AMLA_CALL does not count toward `tool_timeout`.
void amla_set_tool_time(AmlaSandbox *sandbox, double seconds);
// Makes the run end at its next chance.
void amla_cancel(AmlaSandbox *sandbox);
bool amla_is_running(const AmlaSandbox *sandbox);
// About how many bytes it holds: its memory, and what it needs to roll back.
size_t amla_memory_used(const AmlaSandbox *sandbox);
// The latest run's, or what there is so far.
AmlaResult amla_result(const AmlaSandbox *sandbox);

// Files, and questions

// `message` is one of AMLA_MSG_FS_*, and `data` its fields after the path. `reply` is valid until
// the sandbox is next used.
bool amla_file(AmlaSandbox *sandbox, AmlaMessage message, AmlaBytes path, AmlaBytes data,
               AmlaBytes *reply, AmlaError *error);
// What differs from the mounts under `path`, as a patch for `git apply` there. With an empty path,
// that is all the mounts, from the folder that has them all. The bytes are the caller's, and have
// no data on failure.
AmlaBytes amla_diff(AmlaSandbox *sandbox, AmlaBytes path, AmlaError *error);

// Both are the caller's, even after a failure.
typedef struct {
  AmlaBytes changes; // as the reply to AMLA_MSG_FS_CHANGES
  AmlaBytes skipped; // (bytes path, bytes why)...
} AmlaApplied;

// Between runs, writes those changes to mounts that amla_mounts_open made.
bool amla_apply_changes(AmlaSandbox *sandbox, AmlaBytes path, AmlaApplied *applied,
                        AmlaError *error);
// Whether the gate would allow the call now, without charging for it. If not, the error says why,
// and is AMLA_ERROR_STATE if only an answer to AMLA_ASK is missing.
bool amla_can_call(AmlaSandbox *sandbox, AmlaBytes method, AmlaBytes params, AmlaError *error);

typedef enum { AMLA_DESCRIBE_LIST, AMLA_DESCRIBE_FULL, AMLA_DESCRIBE_SEARCH } AmlaDescription;

// Text for a model about the tools that may be called: a line for each; TypeScript declarations of
// the one named, or of all; or those that best match the words. The bytes are the caller's.
AmlaBytes amla_describe(AmlaSandbox *sandbox, AmlaDescription kind, AmlaBytes query);

// Replaces the tools, between runs. Files, variables, authority and budgets stay as they are.
bool amla_set_tools(AmlaSandbox *sandbox, AmlaTools *tools, AmlaError *error);

// For an agent. The bytes that these return are the caller's.

// How to use the sandbox, with the tools that may be called and their limits.
AmlaBytes amla_system_prompt(const AmlaSandbox *sandbox);
// The same in at most 2,048 bytes, for a tool's definition: some clients cut off any more. How to
// call and find tools is in the first 1,024.
AmlaBytes amla_tool_description(const AmlaSandbox *sandbox);
// As amla_start, for a script as models send them. One in a Markdown fence is taken out of it. If
// JavaScript prints nothing, its last value is shown; and if it is one function, that is called.
bool amla_start_lenient(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script,
                        AmlaBytes input, AmlaError *error);
// Stdout, any stderr, a line for each attachment, and then the calls that wait for approval or else
// any exit status. Binary output becomes one line.
AmlaBytes amla_render(const AmlaResult *result, const AmlaEvent *pending, size_t pending_count);
// Cuts UTF-8 that has more than `budget` characters to its head and tail, around a note that names
// a file in the sandbox with all of it. Older such files are removed.
AmlaBytes amla_shorten(AmlaSandbox *sandbox, AmlaBytes text, size_t budget);
enum { AMLA_CONTEXT_BUDGET = 16000, AMLA_CONTEXT_BUDGET_MIN = 500 };

// What rules read. All of it is copied by a fork, and saved.

// Nothing takes a label away.
bool amla_add_label(AmlaSandbox *sandbox, AmlaBytes label, AmlaError *error);
// Adds each label that a rule could give: for a model that remembers what a lost sandbox showed it.
void amla_assume_labels(AmlaSandbox *sandbox);
// A JSON list, which is the caller's.
AmlaBytes amla_label_names(const AmlaSandbox *sandbox);
// For a delegate's options. The caller has a count of them.
AmlaLabels *amla_share_labels(AmlaSandbox *sandbox);
void amla_labels_release(AmlaLabels *labels);
// Vouches for a text, such as the user's own message: the values in it count as "stated".
bool amla_trust(AmlaSandbox *sandbox, AmlaBytes text, AmlaError *error);

// Forks and saved sandboxes. docs/state.md describes their use, and docs/formats.md their bytes.

// An exact copy, also of a run in progress, with the same options but for `context`.
AmlaSandbox *amla_fork(AmlaSandbox *sandbox, void *context, AmlaError *error);
// The same for someone else. What `identity` leaves out stays as it is.
AmlaSandbox *amla_fork_as(AmlaSandbox *sandbox, const AmlaIdentity *identity, void *context,
                          AmlaError *error);

// `note` is anything that the caller wants back after a load. `saved` is the caller's.
bool amla_save(AmlaSandbox *sandbox, AmlaBytes note, AmlaBytes *saved, AmlaError *error);
// Makes a new grant, which nothing has used, share the budgets of the sandbox that was saved. Links
// that were given an id keep it.
bool amla_grant_adopt(AmlaGrant *grant, AmlaBytes saved, AmlaError *error);

typedef struct {
  AmlaBytes note; // within the saved bytes
  AmlaBytes lost; // a line for each thing that could not be carried over; the caller's
  bool has_result;
} AmlaLoaded;

// Fills a sandbox that has not been used, and that is good for nothing if this fails. A call that
// had been handed out is gated and handed out again, at no charge; it can also be answered at once.
bool amla_load(AmlaSandbox *sandbox, AmlaBytes saved, AmlaLoaded *loaded, AmlaError *error);
// Lists the calls that wait for amla_answer (AMLA_CALL) or amla_decide (the others). `cursor`
// starts at 0. `given` is the arguments before AMLA_CONVERT, or is empty. False after the last.
bool amla_waiting(AmlaSandbox *sandbox, size_t *cursor, AmlaEvent *event, AmlaBytes *given);

// The note of a caller that was making the run's calls itself, not leaving them to its own user.
#define AMLA_NOTE_DRIVEN "driven"
// Whether the caller may go on making the calls of a run that was loaded, or forked, with this
// note. A call that had been handed out may have been made, so it is never made again unasked.
bool amla_may_drive(AmlaSandbox *sandbox, AmlaBytes note);

// Checkpoints. They carry a sandbox over to another thread or process of the same build, for a host
// that can stop a guest only by ending the thread that it runs on. Budgets are the ledger's to
// keep.

// Between runs: what has changed since the last call, which may be nothing. With `is_whole`, the
// earlier parts are no longer needed. The bytes are the caller's.
bool amla_checkpoint(AmlaSandbox *sandbox, AmlaBytes *part, bool *is_whole, AmlaError *error);
// Fills a sandbox that has not been used from those parts, one after another, which it trusts.
bool amla_restore(AmlaSandbox *sandbox, AmlaBytes parts, AmlaError *error);
// During a run: the seconds that it may still compute, and what amla_abandon needs to know of its
// calls. The bytes are the caller's.
AmlaBytes amla_progress(AmlaSandbox *sandbox, double *seconds_left);
// After amla_restore, ends the run that was lost as if it had been rolled back at that limit.
// `progress` is the latest or empty, `last_id` the highest that a call has had in the audit trail,
// and `lost` has the run's output and its limit.
bool amla_abandon(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script, AmlaBytes progress,
                  uint32_t last_id, const AmlaResult *lost, AmlaError *error);

// Recordings

// Every input so far, of a sandbox made with `record`. The bytes are the caller's.
bool amla_recording(AmlaSandbox *sandbox, AmlaBytes *recording, AmlaError *error);

typedef enum {
  AMLA_MOMENT_LOAD,   // a saved sandbox was loaded
  AMLA_MOMENT_FILE,   // the host changed file `name`: `code` is the AmlaMessage, with its `data`
  AMLA_MOMENT_START,  // `data` is the script, and `code` its AmlaLanguage
  AMLA_MOMENT_STEP,   // the script computed
  AMLA_MOMENT_CALL,   // it asked for tool `name`; `data` is the arguments, cut short if long
  AMLA_MOMENT_ANSWER, // `code` is the AmlaOutcome, and `data` the value
  AMLA_MOMENT_END     // `code` is the exit code, and `name` the limit, if any
} AmlaMomentKind;

// One event of a recording. Its bytes last as long as the sandbox.
typedef struct {
  AmlaMomentKind kind;
  uint32_t run; // how many runs had ended before it
  uint32_t id;  // the same for a call and its answer
  uint32_t code;
  int64_t time; // the clock when it was last read, in microseconds since 1970, or 0
  AmlaBytes name, data;
} AmlaMoment;

// Makes a sandbox that has not been used into a player of the recording, which is copied. Its
// limits bound each run's replay. It starts no runs, and amla_file reads its files. `count` is how
// many events there are.
bool amla_replay_open(AmlaSandbox *sandbox, AmlaBytes recording, size_t *count, AmlaError *error);
// `index` is below the count.
AmlaMoment amla_replay_event(const AmlaSandbox *sandbox, size_t index);
// Goes forward or back to just after the first `count` events. amla_result then gives the output
// so far, or after AMLA_MOMENT_END the run's result. The error names the first event that differs,
// and its `number` is that event's index.
bool amla_replay_seek(AmlaSandbox *sandbox, size_t count, AmlaError *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
