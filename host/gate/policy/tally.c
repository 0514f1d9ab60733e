#include "gate/policy/tally.h"

// The queue is a ring, whose first place and length are one number in the ledger.
enum { SLICES = 256, RING = 512, TOTAL = -1 };

typedef struct {
  char text[LEDGER_KEY_SIZE + 8];
} Key;

// `place` is in the ring, or is TOTAL. `field` is a letter, or 0 for the whole part of an amount.
static Key key_of(const Tally *tally, int place, char field) {
  Key key;
  memcpy(key.text, tally->key, LEDGER_KEY_SIZE);
  char *end = key.text + strlen(key.text);
  if (place != TOTAL || field) *end++ = '.';
  for (int unit = 100; place != TOTAL && unit; unit /= 10) *end++ = (char)('0' + place / unit % 10);
  end[0] = field;
  end[1] = '\0';
  return key;
}

static uint64_t get(const Tally *tally, Transaction *transaction, int place, char field) {
  Key key = key_of(tally, place, field);
  return transaction_get(transaction, key.text);
}

static void set(const Tally *tally, Transaction *transaction, int place, char field,
                uint64_t value) {
  Key key = key_of(tally, place, field);
  transaction_set(transaction, key.text, value);
}

static Amount get_amount(const Tally *tally, Transaction *transaction, int place) {
  uint64_t whole = get(tally, transaction, place, 0);
  return amount_of(whole, tally->meter->param.data ? get(tally, transaction, place, 'f') : 0);
}

static void set_amount(const Tally *tally, Transaction *transaction, int place, Amount amount) {
  set(tally, transaction, place, 0, amount.whole);
  if (tally->meter->param.data) set(tally, transaction, place, 'f', amount.fraction);
}

static int64_t get_time(const Tally *tally, Transaction *transaction, int place) {
  return (int64_t)(get(tally, transaction, place, 't') & INT64_MAX);
}

static void set_entry(const Tally *tally, Transaction *transaction, int place, Spending spending) {
  set(tally, transaction, place, 't', (uint64_t)spending.time);
  set_amount(tally, transaction, place, spending.amount);
}

static int place_of(const Tally *tally, unsigned index) {
  return (int)((tally->first + index) % RING);
}

Spending tally_entry(const Tally *tally, Transaction *transaction, unsigned index) {
  if (!tally->meter->window) return (Spending){0, tally->spent};
  int place = place_of(tally, index);
  return (Spending){get_time(tally, transaction, place), get_amount(tally, transaction, place)};
}

void tally_read(Tally *tally, Transaction *transaction, int64_t now) {
  tally->spent = get_amount(tally, transaction, TOTAL);
  if (!tally->meter->window) return;
  uint64_t queue = get(tally, transaction, TOTAL, 'q');
  tally->first = (unsigned)(queue / RING % RING);
  tally->count = (unsigned)(queue % RING);
  for (tally->expired = 0; tally->count; tally->count--, tally->expired++) {
    int place = place_of(tally, 0);
    tally->oldest_time = get_time(tally, transaction, place);
    if (tally->oldest_time > now - tally->meter->window) break;
    tally->spent = amount_subtract(tally->spent, get_amount(tally, transaction, place));
    tally->first = (unsigned)place_of(tally, 1);
  }
  if (tally->count) tally->newest = tally_entry(tally, transaction, tally->count - 1);
}

static void enqueue(Tally *tally, Transaction *transaction, Spending spending) {
  bool has_moved = tally->expired;
  for (; tally->expired; tally->expired--)
    set_entry(tally, transaction, place_of(tally, RING - tally->expired), (Spending){0});
  // A clock that is behind another's must not put the queue out of order.
  int64_t slice = tally->meter->window / SLICES + 1, newest = tally->newest.time;
  if (tally->count && (spending.time / slice <= newest / slice || tally->count == RING - 1)) {
    tally->newest =
        (Spending){MAX(spending.time, newest), amount_add(tally->newest.amount, spending.amount)};
  } else {
    tally->newest = spending;
    tally->count++;
    has_moved = true;
  }
  set_entry(tally, transaction, place_of(tally, tally->count - 1), tally->newest);
  if (has_moved) set(tally, transaction, TOTAL, 'q', (uint64_t)tally->first * RING + tally->count);
}

void tally_add(Tally *tally, Transaction *transaction, Spending spending) {
  if (tally->meter->window) enqueue(tally, transaction, spending);
  tally->spent = amount_add(tally->spent, spending.amount);
  set_amount(tally, transaction, TOTAL, tally->spent);
}

static void lower(const Tally *tally, Transaction *transaction, int place, Amount amount) {
  set_amount(tally, transaction, place,
             amount_subtract(get_amount(tally, transaction, place), amount));
}

void tally_take_back(const Tally *tally, Transaction *transaction, Amount amount) {
  int64_t window = tally->meter->window;
  if (window) {
    // An entry that has left the window took the amount with it.
    int place = place_of(tally, tally->count - 1);
    int64_t time = get_time(tally, transaction, place);
    if (time < tally->newest.time || time - tally->newest.time >= window) return;
    lower(tally, transaction, place, amount);
  }
  lower(tally, transaction, TOTAL, amount);
}

void meter_forget(const Meter *meter, Transaction *transaction) {
  Tally tally = {meter};
  memcpy(tally.key, meter->key, sizeof tally.key);
  tally_read(&tally, transaction, 0);
  for (unsigned i = 0; i < tally.count; i++)
    set_entry(&tally, transaction, place_of(&tally, i), (Spending){0});
  set(&tally, transaction, TOTAL, 'q', 0);
  set_amount(&tally, transaction, TOTAL, (Amount){0});
}
