// The audit trail: the latest entries in memory, and each one to the sink.
#pragma once

#include "gate/gate.h"

AmlaAudit *audit_retain(AmlaAudit *audit);
// What entries say of where they come from: a new number, the grant's chain and the identity.
void audit_write_origin(Text *out, const Gate *gate);
// `sandbox` is that origin, and `data` the members of a JSON object. False if the sink failed.
// With `needs_sink` the entry is then not kept either, since what it tells of will not happen.
bool audit_add(AmlaAudit *audit, Patience *patience, const char *type, AmlaBytes sandbox,
               AmlaBytes data, bool needs_sink);
// Appends a call's arguments, redacted, as an entry's last members. `json` is their text, or is
// empty. Past `size_most`, only their size and their start are written.
void audit_write_arguments(const AmlaAudit *audit, Text *out, const Json *arguments, AmlaBytes json,
                           size_t size_most);
bool audit_has_sink(const AmlaAudit *audit);
// Whether free text, which could hold the redacted values, must be left out.
bool audit_redacts(const AmlaAudit *audit);
