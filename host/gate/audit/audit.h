// The audit trail: the latest entries in memory, and each one to the sink.
#pragma once

#include "base/json.h"

AmlaAudit *audit_retain(AmlaAudit *audit);
// What entries say of where they come from: a new number, and the ids of the grant's chain.
void audit_write_origin(Text *out, const AmlaGrant *grant);
// `sandbox` is that origin, and `data` the members of a JSON object. False if the sink failed.
// With `needs_sink` the entry is then not kept either, since what it tells of will not happen.
bool audit_add(AmlaAudit *audit, const char *type, AmlaBytes sandbox, AmlaBytes data,
               bool needs_sink);
// Appends a call's arguments, redacted. `json` is their text, or has no data.
void audit_write_arguments(const AmlaAudit *audit, Text *out, const Json *arguments,
                           AmlaBytes json);
// Whether free text, which could hold the redacted values, must be left out.
bool audit_redacts(const AmlaAudit *audit);
