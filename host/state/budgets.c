#include "state/budgets.h"

#include "gate/policy/ledger.h"
#include "state/container.h"

// The gate's keys in the ledger, each LEDGER_KEY_SIZE bytes after the one before.
static Text list_keys(const Gate *gate) {
  Text keys = {0};
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    for (size_t i = 0; i < grant->count; i++) {
      if (!grant->capabilities[i].has_budget) continue;
      identity_budget_key(&gate->identity, grant, grant->capabilities[i].key,
                          text_reserve(&keys, LEDGER_KEY_SIZE));
      keys.size += LEDGER_KEY_SIZE;
    }
  return keys;
}

static bool end(Transaction *transaction, AmlaError *error) {
  return transaction_end(transaction) || fail(error, AMLA_ERROR_ENGINE, "the budget ledger failed");
}

bool budgets_save(Text *out, const Gate *gate, AmlaError *error) {
  size_t begun = section_begin(out, "GRNT");
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    if (!grant->is_signed) text_add(out, amla_grant_id(grant), AMLA_ID_SIZE);
  section_end(out, begun);
  begun = section_begin(out, "SPNT");
  Text keys = list_keys(gate);
  Transaction transaction = {gate->ledger};
  for (size_t at = 0; at < keys.size; at += LEDGER_KEY_SIZE) {
    text_field(out, bytes_from(keys.data + at));
    text_u64(out, transaction_get(&transaction, keys.data + at));
  }
  text_free(&keys);
  section_end(out, begun);
  return end(&transaction, error);
}

bool budgets_load(AmlaBytes sections, const Gate *gate, AmlaError *error) {
  // Only our own keys go in the table, since the file's could be chosen to collide.
  Text keys = list_keys(gate);
  Table counts = {0};
  for (size_t at = 0; at < keys.size; at += LEDGER_KEY_SIZE)
    table_put(&counts, bytes_from(keys.data + at));
  Fields fields = fields_of(section_find(sections, "SPNT"));
  while (fields.size) {
    uint64_t *count = table_find(&counts, fields_next(&fields));
    uint64_t saved = fields_u64(&fields) & INT64_MAX;
    if (count) *count = saved;
  }
  Transaction transaction = {gate->ledger};
  for (size_t at = 0; at < keys.size && !fields.broken; at += LEDGER_KEY_SIZE) {
    const char *key = keys.data + at;
    uint64_t saved = *table_find(&counts, bytes_from(key));
    if (saved > transaction_get(&transaction, key)) transaction_set(&transaction, key, saved);
  }
  table_free(&counts);
  text_free(&keys);
  return fields.broken ? container_fail_damaged(CONTAINER_SAVE, "its budgets", error)
                       : end(&transaction, error);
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
