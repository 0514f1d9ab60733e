// The gate: what a call is, and whether it may be made.
#pragma once

#include "gate/history/history.h"
#include "gate/identity.h"
#include "gate/patience.h"

typedef struct {
  AmlaTools *tools;
  bool has_handler;
  AmlaGrant *grant;
  const AmlaLedger *ledger;
  Identity identity;
  Patience patience;
  History history;
  // For trying a policy on a log: the call's time, and that stated and came_from hold for any
  // value.
  int64_t replayed_time;
  bool assumes_recall;
} Gate;

// A call as the gate sees it. `arguments` is the one value that is checked and then sent.
typedef struct {
  const Tool *tool; // NULL for one that only the handler knows
  Text name;        // the "/" form, unless there is a tool
  Document *document;
  Json *arguments;
  Text charged; // what it added to the ledger's counts, to take that back
  // JSON lists of the Ask rules that want an answer, or empty. Only `reasons` has the call's
  // values.
  Text reasons, asking_rules;
  bool is_answered; // so no rule asks again
} Call;

// Why a call was turned down. `rule` holds none of the call's values, so it is fit for a log.
typedef struct {
  AmlaOutcome outcome;
  Text message, rule;
} Refusal;

// The name that the tool or the handler gets.
static inline const char *call_method(const Call *call) {
  return call->tool ? call->tool->name : call->name.data;
}

// The name that patterns are matched against.
static inline AmlaBytes call_form(const Call *call) {
  return call->tool ? bytes_from(call->tool->method) : text_view(&call->name);
}

// Finds the tool, and parses and completes the arguments. Free the call even if this fails.
bool gate_read(Gate *gate, Call *call, AmlaBytes name, AmlaBytes json, AmlaBytes words,
               Refusal *refusal);
// Replaces the arguments with their converted form.
bool gate_reread(Call *call, AmlaBytes json, Refusal *refusal);

typedef enum { GATE_ASK, GATE_CHARGE, GATE_CHARGED } GateMode;

// GATE_CHARGED is for a call that has been paid for, and ignores budgets. A call that is left with
// `reasons` is allowed only once they are answered, and has not been charged.
bool gate_check(Gate *gate, Call *call, GateMode mode, Refusal *refusal);

// Only sets the call's `reasons`.
void gate_find_reasons(Gate *gate, Call *call);
// Gives the sandbox the labels that this call brings, or with NULL that any could. True if one is
// new.
bool gate_apply_labels(Gate *gate, const Call *call);
// Remembers the values in a tool's result that some came_from asks about.
void gate_note_result(Gate *gate, const Call *call, AmlaOutcome outcome, AmlaBytes result);

// Takes back the charge for a call that was then not made.
void gate_refund(Gate *gate, Call *call);

void call_free(Call *call);
// Returns false.
bool refusal_set(Refusal *refusal, AmlaOutcome outcome, const char *method, const char *rule);
void refusal_free(Refusal *refusal);

// Whether "--raw" among the shell's words is meant for the `tool` command rather than for the tool.
bool gate_leaves_raw(const Gate *gate, AmlaBytes name, AmlaBytes words);
