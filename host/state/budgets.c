#include "state/budgets.h"

#include "gate/policy/ledger.h"
#include "state/container.h"

enum { ENTRY_SIZE = 3 * sizeof(uint64_t) };

// One for each of the gate's budgets, not yet read. The array is the caller's.
static Tally *list_tallies(const Gate *gate, size_t *count) {
  Text list = {0};
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    for (size_t i = 0; i < grant->meter_count; i++) {
      Tally tally = {grant->meters[i]};
      identity_budget_key(&gate->identity, grant, tally.meter->key, tally.key);
      text_add(&list, &tally, sizeof tally);
    }
  *count = list.size / sizeof(Tally);
  return (Tally *)list.data;
}

static bool end(Transaction *transaction, AmlaError *error) {
  return transaction_end(transaction) || fail(error, AMLA_ERROR_ENGINE, "the budget ledger failed");
}

// Those have the section SPNT, which is older than the others' SUMS.
static bool is_plain_count(const Meter *meter) { return !meter->param.data && !meter->window; }

static void write_entries(Text *out, const Tally *tally, Transaction *transaction) {
  text_u32(out, tally_entry_count(tally) * ENTRY_SIZE);
  for (unsigned i = 0; i < tally_entry_count(tally); i++) {
    Spending entry = tally_entry(tally, transaction, i);
    text_u64(out, (uint64_t)entry.time);
    text_u64(out, entry.amount.whole);
    text_u64(out, entry.amount.fraction);
  }
}

bool budgets_save(Text *out, const Gate *gate, AmlaError *error) {
  size_t begun = section_begin(out, "GRNT"), count;
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    if (!grant->is_signed) text_add(out, amla_grant_id(grant), AMLA_ID_SIZE);
  section_end(out, begun);
  Text counts = {0}, sums = {0};
  Transaction transaction = {gate->ledger};
  Tally *tallies = list_tallies(gate, &count);
  for (size_t i = 0; i < count; i++) {
    tally_read(&tallies[i], &transaction, os_wall_clock());
    bool is_count = is_plain_count(tallies[i].meter);
    text_field(is_count ? &counts : &sums, bytes_from(tallies[i].key));
    if (is_count)
      text_u64(&counts, tallies[i].spent.whole);
    else
      write_entries(&sums, &tallies[i], &transaction);
  }
  section_add(out, "SPNT", text_view(&counts));
  if (sums.size) section_add(out, "SUMS", text_view(&sums));
  text_free(&counts);
  text_free(&sums);
  free(tallies);
  return end(&transaction, error);
}

// Adds what the save has spent beyond the ledger's count. The ledger's is taken to be the oldest.
static void raise_tally(Tally *tally, Transaction *transaction, Fields entries) {
  int64_t now = os_wall_clock(), window = tally->meter->window;
  tally_read(tally, transaction, now);
  for (Amount counted = tally->spent; entries.size;) {
    uint64_t time = is_plain_count(tally->meter) ? 0 : fields_u64(&entries);
    uint64_t whole = fields_u64(&entries), fraction = fields_u64(&entries);
    Spending entry = {(int64_t)MIN(time, (uint64_t)now), amount_of(whole, fraction)};
    if (window && entry.time <= now - window) continue;
    if (amount_exceeds(entry.amount, counted))
      tally_add(tally, transaction, (Spending){entry.time, amount_subtract(entry.amount, counted)});
    counted = amount_subtract(counted, entry.amount);
  }
}

// Finds each of our keys' records in a section. False if that is damaged.
static bool find_records(Fields section, bool has_counts, const Table *places, Fields *records) {
  while (section.size) {
    const uint64_t *place = table_find(places, fields_next(&section));
    Fields record = has_counts ? fields_take(&section, sizeof(uint64_t)) : fields_bytes(&section);
    if (place) records[*place] = record;
  }
  return !section.broken;
}

bool budgets_load(AmlaBytes sections, const Gate *gate, AmlaError *error) {
  size_t count;
  Tally *tallies = list_tallies(gate, &count);
  // Only our own keys go in the table, since the file's could be chosen to collide.
  Table places = {0};
  for (size_t i = 0; i < count; i++) *table_put(&places, bytes_from(tallies[i].key)) = i;
  Fields *records = NEW_ARRAY(Fields, count);
  bool is_sound = find_records(fields_of(section_find(sections, "SPNT")), true, &places, records) &&
                  find_records(fields_of(section_find(sections, "SUMS")), false, &places, records);
  Transaction transaction = {gate->ledger};
  for (size_t i = 0; i < count && is_sound; i++) raise_tally(&tallies[i], &transaction, records[i]);
  free(records);
  table_free(&places);
  free(tallies);
  return is_sound ? end(&transaction, error)
                  : container_fail_damaged(CONTAINER_SAVE, "its budgets", error);
}

// A budget's key in the ledger starts with its grant's id.
static void change_id(AmlaGrant *grant, const char *id) {
  Text hex = {0};
  memcpy(grant->id, id, AMLA_ID_SIZE);
  text_hex(&hex, grant->id, AMLA_ID_SIZE);
  for (size_t i = 0; i < grant->meter_count; i++) memcpy(grant->meters[i]->key, hex.data, hex.size);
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
