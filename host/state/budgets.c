#include "state/budgets.h"

#include "state/container.h"

// Goes through the budgets in one transaction. Writes each count to `out`, if that is given, and
// raises it to the one in `least`, if that is.
static bool visit_counts(const Gate *gate, Text *out, const Table *least, AmlaError *error) {
  const AmlaLedger *ledger = gate->ledger;
  bool began = false, sound = true;
  for (const AmlaGrant *grant = gate->grant; grant && sound; grant = grant->parent) {
    for (size_t i = 0; i < grant->count && sound; i++) {
      const char *key = grant->capabilities[i].key;
      if (!grant->capabilities[i].has_budget) continue;
      uint64_t count = 0;
      began = began || ledger->begin(ledger->context);
      sound = began && ledger->get(ledger->context, key, &count);
      const uint64_t *saved = least ? table_find(least, bytes_from(key)) : NULL;
      if (sound && saved && *saved > count) sound = ledger->set(ledger->context, key, *saved);
      if (!out) continue;
      text_field(out, bytes_from(key));
      text_u64(out, count);
    }
  }
  if (began && !ledger->end(ledger->context, sound && least)) sound = false;
  return sound || fail(error, AMLA_ERROR_ENGINE, "the budget ledger failed");
}

bool budgets_save(Text *out, const Gate *gate, AmlaError *error) {
  size_t begun = section_begin(out, "GRNT");
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    if (!grant->is_signed) text_add(out, amla_grant_id(grant), AMLA_ID_SIZE);
  section_end(out, begun);
  begun = section_begin(out, "SPNT");
  bool done = visit_counts(gate, out, NULL, error);
  section_end(out, begun);
  return done;
}

bool budgets_load(AmlaBytes sections, const Gate *gate, AmlaError *error) {
  Table counts = {0};
  // Only our own keys go in the table, since the file's could be chosen to collide.
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    for (size_t i = 0; i < grant->count; i++)
      if (grant->capabilities[i].has_budget)
        table_put(&counts, bytes_from(grant->capabilities[i].key));
  Fields fields = fields_of(section_find(sections, "SPNT"));
  while (fields.size) {
    uint64_t *count = table_find(&counts, fields_next(&fields));
    uint64_t saved = fields_u64(&fields) & INT64_MAX;
    if (count) *count = saved;
  }
  bool done = fields.broken ? container_fail_damaged(CONTAINER_SAVE, "its budgets", error)
                            : visit_counts(gate, NULL, &counts, error);
  table_free(&counts);
  return done;
}

// A capability's key in the ledger starts with its grant's id.
static void change_id(AmlaGrant *grant, const char *id) {
  Text hex = {0};
  memcpy(grant->id, id, AMLA_ID_SIZE);
  text_hex(&hex, grant->id, AMLA_ID_SIZE);
  for (size_t i = 0; i < grant->count; i++) memcpy(grant->capabilities[i].key, hex.data, hex.size);
  grant->outlives = true;
  text_free(&hex);
}

bool amla_grant_adopt(AmlaGrant *grant, AmlaBytes saved, AmlaError *error) {
  AmlaBytes sections;
  if (!container_open(saved, CONTAINER_SAVE, &sections, error)) return false;
  for (AmlaBytes ids = section_find(sections, "GRNT"); grant && ids.size >= AMLA_ID_SIZE;
       grant = grant->parent) {
    if (grant->is_signed) continue;
    if (!grant->outlives) change_id(grant, ids.data);
    ids = bytes_drop(ids, AMLA_ID_SIZE);
  }
  return true;
}
