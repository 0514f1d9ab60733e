#include "gate/audit/audit.h"

#include "gate/policy/grant.h"

// The older half goes when the lines pass KEPT_BYTES. A sink still gets a large entry whole.
enum { KEPT_BYTES = 8 << 20, ENTRY_KEPT = 256 << 10 };

struct AmlaAudit {
  Count holders;
  Lock lock;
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

AmlaBytes amla_audit_read(AmlaAudit *audit) {
  Text copy = {0};
  lock_take(&audit->lock);
  text_bytes(&copy, text_view(&audit->lines));
  lock_drop(&audit->lock);
  return (AmlaBytes){text_string(&copy), copy.size};
}

static void write_chain(Text *out, const AmlaGrant *grant) {
  if (grant->parent) write_chain(out, grant->parent);
  text_put(out, grant->parent ? ",\"" : "\"");
  text_hex(out, grant->id, AMLA_ID_SIZE);
  text_char(out, '"');
}

void audit_write_origin(Text *out, const AmlaGrant *grant) {
  static atomic_uint last_number;
  text_decimal(out, ++last_number);
  text_put(out, ",\"chain\":[");
  if (grant) write_chain(out, grant);
  text_char(out, ']');
}

static void drop_older_half(Text *lines) {
  const char *newline = memchr(lines->data + lines->size / 2, '\n', lines->size - lines->size / 2);
  lines->size -= (size_t)(newline + 1 - lines->data);
  memmove(lines->data, newline + 1, lines->size);
}

static void write_timestamp(Text *out) {
  int64_t now = os_wall_clock();
  text_decimal(out, (uint64_t)now / 1000000);
  size_t point = out->size;
  text_decimal(out, (uint64_t)now % 1000000 + 1000000);
  out->data[point] = '.';
}

bool audit_add(AmlaAudit *audit, const char *type, AmlaBytes sandbox, AmlaBytes data,
               bool needs_sink) {
  Text *lines = &audit->lines;
  lock_take(&audit->lock);
  if (lines->size > KEPT_BYTES) drop_older_half(lines);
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
  bool taken = !audit->sink || audit->sink(audit->context, bytes_drop(text_view(lines), start));
  if (data.size > ENTRY_KEPT) {
    // Only arguments can be so large, and they come last.
    const char *params = memmem(data.data, ENTRY_KEPT, "\"params\":", 9);
    lines->size = head + (params ? (size_t)(params - data.data) : 0);
    text_printf(lines, "\"params\":null,\"omitted_bytes\":%zu}}", data.size);
    lines->data = must(realloc(lines->data, lines->cap = lines->size + 2));
  }
  text_char(lines, '\n');
  if (!taken && needs_sink) lines->size = start;
  lock_drop(&audit->lock);
  return taken;
}

bool audit_redacts(const AmlaAudit *audit) { return yyjson_mut_arr_size(audit->redact) > 0; }

// A path applies at any depth, and looks through lists.
static void redact(Json *value, AmlaBytes whole, AmlaBytes rest) {
  AmlaBytes step = {0}, after = rest;
  bytes_split(&after, '/', &step);
  JSON_EACH_ITEM (item, value) redact(item, whole, rest);
  JSON_EACH_KEY (key, value) {
    bool matches = bytes_equal(json_string(key), step);
    if (matches && after.size == 0) yyjson_mut_set_str(key->next, "[redacted]");
    if (matches && after.size) redact(key->next, whole, after);
    if (rest.size == whole.size) redact(key->next, whole, whole);
  }
}

void audit_write_arguments(const AmlaAudit *audit, Text *out, const Json *arguments,
                           AmlaBytes json) {
  if (!arguments) {
    text_put(out, "null");
  } else if (audit_redacts(audit)) {
    Document *document = document_new();
    Json *copy = must(yyjson_mut_val_mut_copy(document, (Json *)arguments));
    JSON_EACH_ITEM (path, audit->redact) redact(copy, json_string(path), json_string(path));
    json_write(out, copy);
    yyjson_mut_doc_free(document);
  } else if (json.data) {
    text_bytes(out, json);
  } else {
    json_write(out, arguments);
  }
}
