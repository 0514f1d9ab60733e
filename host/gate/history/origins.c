#include "gate/history/origins.h"

#include "base/os.h"

#include "crypto_hash_sha256.h"

static Digest digest_of(const Json *source, const Json *value) {
  Text text = {0};
  JSON_EACH_ITEM (part, (Json *)source) text_field(&text, json_string(part));
  json_write_canonical(&text, value);
  uint8_t hash[crypto_hash_sha256_BYTES];
  crypto_hash_sha256(hash, (const uint8_t *)text.data, text.size);
  text_free(&text);
  Digest digest;
  memcpy(&digest, hash, sizeof digest);
  return digest;
}

static bool is_empty(const Digest *slot) { return !slot->words[0] && !slot->words[1]; }

// The digest's slot, or the empty one where it belongs.
static Digest *find(const Origins *origins, Digest digest) {
  size_t at = (size_t)bytes_hash((AmlaBytes){(const char *)&digest, sizeof digest}, origins->salt);
  for (;; at++) {
    Digest *slot = &origins->slots[at & (origins->cap - 1)];
    if (is_empty(slot) || memcmp(slot, &digest, sizeof digest) == 0) return slot;
  }
}

static void grow(Origins *origins) {
  Origins old = *origins;
  os_random(&origins->salt, sizeof origins->salt);
  origins->cap = MAX(2 * old.cap, 64);
  origins->slots = NEW_ARRAY(Digest, origins->cap);
  for (size_t i = 0; i < old.cap; i++)
    if (!is_empty(&old.slots[i])) *find(origins, old.slots[i]) = old.slots[i];
  free(old.slots);
}

static void add(Origins *origins, Digest digest) {
  if (2 * origins->count >= origins->cap) grow(origins);
  Digest *slot = find(origins, digest);
  origins->count += is_empty(slot) && !is_empty(&digest);
  *slot = digest;
}

void origins_add(Origins *origins, const Json *source, const Json *value) {
  if (origins->count < ORIGINS_MAX && !yyjson_mut_is_null((Json *)value))
    add(origins, digest_of(source, value));
}

bool origins_have(const Origins *origins, const Json *source, const Json *value) {
  return origins->count && !is_empty(find(origins, digest_of(source, value)));
}

void origins_write(Text *out, const Origins *origins) {
  for (size_t i = 0; i < origins->cap; i++)
    if (!is_empty(&origins->slots[i])) text_add(out, &origins->slots[i], sizeof(Digest));
}

bool origins_read(Origins *origins, AmlaBytes data) {
  if (data.size % sizeof(Digest) || origins->count + data.size / sizeof(Digest) > ORIGINS_MAX)
    return false;
  for (Digest digest; data.size; data = bytes_drop(data, sizeof digest)) {
    memcpy(&digest, data.data, sizeof digest);
    add(origins, digest);
  }
  return true;
}

void origins_free(Origins *origins) {
  free(origins->slots);
  *origins = (Origins){0};
}
