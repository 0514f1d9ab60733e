#include "gate/audit/audit.h"

#include "gate/audit/redact.h"

// The older half goes when the lines pass KEPT_BYTES. A sink still gets a large entry whole.
enum { KEPT_BYTES = 8 << 20, ENTRY_KEPT = 256 << 10, START_SHOWN = 1024 };
// More than an entry has beside its sandbox and its data.
enum { ENTRY_FRAME = 160 };

struct AmlaAudit {
  Count holders;
  atomic_uint holder; // the generation of the process in which a thread has it locked, or 0
  Text lines;
  uint64_t sequence;
  Document *document;
  Json *redact;
  AmlaAuditSink *sink;
  void *context;
};

static bool read_redact(AmlaAudit *audit, AmlaBytes redact, AmlaError *error) {
  audit->document = document_new();
  audit->redact = json_parse(audit->document, redact, error);
  if (!audit->redact) return false;
  bool valid = yyjson_mut_is_arr(audit->redact);
  JSON_EACH_ITEM (path, audit->redact) valid &= json_string(path).size > 0;
  return valid || fail(error, AMLA_ERROR_INVALID, "redact must be a list of parameters' names");
}

AmlaAudit *amla_audit_new(AmlaBytes redact, AmlaAuditSink *sink, void *context, AmlaError *error) {
  AmlaAudit *audit = NEW(AmlaAudit);
  audit->holders = 1;
  audit->sink = sink;
  audit->context = context;
  if (!redact.data || read_redact(audit, redact, error)) return audit;
  amla_audit_release(audit);
  return NULL;
}

AmlaAudit *audit_retain(AmlaAudit *audit) {
  count_up(&audit->holders);
  return audit;
}

void amla_audit_release(AmlaAudit *audit) {
  if (!audit || !count_down(&audit->holders)) return;
  text_free(&audit->lines);
  yyjson_mut_doc_free(audit->document);
  free(audit);
}

// Its holder may be in a sink that waits for the log, so a run that is cancelled gives up.
static bool lock(AmlaAudit *audit, Patience *patience) {
  enum { SPINS = 2000 };
  unsigned self = os_generation(), holder;
  for (int tries = 0; (holder = atomic_exchange(&audit->holder, self)) == self;) {
    if (tries < SPINS) {
      tries++;
      continue;
    }
    Patience *before = patience_use(patience);
    bool should_stop = amla_should_stop_waiting();
    patience_use(before);
    if (should_stop) return false;
    os_sleep(20);
  }
  // A thread that did not come along at a fork() held it, and may have been moving the lines.
  if (holder) audit->lines = (Text){0};
  return true;
}

static void unlock(AmlaAudit *audit) {
  atomic_store_explicit(&audit->holder, 0, memory_order_release);
}

AmlaBytes amla_audit_read(AmlaAudit *audit) {
  Text copy = {0};
  lock(audit, NULL);
  text_bytes(&copy, text_view(&audit->lines));
  unlock(audit);
  return (AmlaBytes){text_string(&copy), copy.size};
}

static void write_chain(Text *out, const AmlaGrant *grant) {
  if (grant->parent) write_chain(out, grant->parent);
  text_put(out, grant->parent ? ",\"" : "\"");
  text_hex(out, grant->id, AMLA_ID_SIZE);
  text_char(out, '"');
}

void audit_write_origin(Text *out, const Gate *gate) {
  static atomic_uint last_number;
  text_decimal(out, ++last_number);
  text_put(out, ",\"chain\":[");
  if (gate->grant) write_chain(out, gate->grant);
  text_char(out, ']');
  identity_write(out, &gate->identity);
}

static void drop_older_half(Text *lines) {
  const char *newline = memchr(lines->data + lines->size / 2, '\n', lines->size - lines->size / 2);
  lines->size -= (size_t)(newline + 1 - lines->data);
  memmove(lines->data, newline + 1, lines->size);
}

// Where the system refuses more memory, old entries make room as they do at the usual limit.
static bool make_room(Text *lines, size_t size) {
  if (lines->size > KEPT_BYTES) drop_older_half(lines);
  while (!text_try_reserve(lines, size)) {
    if (!lines->size || size >= lines->cap) return false;
    drop_older_half(lines);
  }
  return true;
}

static void write_timestamp(Text *out) {
  int64_t now = os_wall_clock();
  text_decimal(out, (uint64_t)now / 1000000);
  size_t point = out->size;
  text_decimal(out, (uint64_t)now % 1000000 + 1000000);
  out->data[point] = '.';
}

static bool pass_to_sink(const AmlaAudit *audit, Patience *patience, AmlaBytes entry) {
  Patience *before = patience_use(patience);
  bool taken = audit->sink(audit->context, entry);
  patience_use(before);
  return taken;
}

bool audit_add(AmlaAudit *audit, Patience *patience, const char *type, AmlaBytes sandbox,
               AmlaBytes data, bool needs_sink) {
  Text *lines = &audit->lines;
  if (!lock(audit, patience)) return false;
  if (!make_room(lines, ENTRY_FRAME + sandbox.size + data.size)) {
    unlock(audit);
    return false;
  }
  size_t start = lines->size;
  text_bytes(lines, BYTES("{\"sequence\":"));
  text_decimal(lines, audit->sequence++);
  text_bytes(lines, BYTES(",\"timestamp\":"));
  write_timestamp(lines);
  text_bytes(lines, BYTES(",\"type\":\""));
  text_put(lines, type);
  text_bytes(lines, BYTES("\",\"sandbox\":"));
  text_bytes(lines, sandbox);
  text_bytes(lines, BYTES(",\"data\":{"));
  size_t head = lines->size;
  text_bytes(lines, data);
  text_bytes(lines, BYTES("}}"));
  bool taken = !audit->sink || pass_to_sink(audit, patience, bytes_drop(text_view(lines), start));
  if (data.size > ENTRY_KEPT) {
    // Only arguments can be so large, and they come last.
    const char *params = memmem(data.data, ENTRY_KEPT, "\"params\":", 9);
    lines->size = head + (params ? (size_t)(params - data.data) : 0);
    text_printf(lines, "\"params\":null,\"omitted_bytes\":%zu}}", data.size);
    lines->data = must(realloc(lines->data, lines->cap = lines->size + 2));
  }
  text_char(lines, '\n');
  if (!taken && needs_sink) lines->size = start;
  unlock(audit);
  return taken;
}

bool audit_redacts(const AmlaAudit *audit) { return yyjson_mut_arr_size(audit->redact) > 0; }

bool audit_has_sink(const AmlaAudit *audit) { return audit->sink != NULL; }

static void write_redacted(const AmlaAudit *audit, Text *out, const Json *arguments) {
  Document *document = document_new();
  Json *copy = must(yyjson_mut_val_mut_copy(document, (Json *)arguments));
  JSON_EACH_ITEM (path, audit->redact) redact(copy, json_string(path));
  json_write(out, copy);
  yyjson_mut_doc_free(document);
}

void audit_write_arguments(const AmlaAudit *audit, Text *out, const Json *arguments, AmlaBytes json,
                           size_t size_most) {
  Text written = {0};
  if (arguments && audit_redacts(audit))
    write_redacted(audit, &written, arguments);
  else if (arguments && !json.size)
    json_write(&written, arguments);
  if (written.size) json = text_view(&written);
  if (!arguments) json = BYTES("null");
  text_bytes(out, BYTES(",\"params\":"));
  if (json.size <= (audit->sink ? size_most : MIN(size_most, ENTRY_KEPT))) {
    text_bytes(out, json);
  } else {
    text_printf(out, "null,\"omitted_bytes\":%zu,\"params_start\":", json.size);
    text_quoted(out, bytes_clip(json, START_SHOWN));
  }
  text_free(&written);
}
