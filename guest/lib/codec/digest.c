// The hashes are PyCryptodome's, which has no headers for them.
#include "lib/codec/digest.h"

#include "lib/base/work.h"

enum { PIECE_SIZE = 64 << 10 };

typedef struct t_hash_state HashState;

#define DECLARE(name, ...)                                                                         \
  int name##_update(HashState *state, const uint8_t *data, size_t size);                           \
  int name##_digest(const HashState *state, uint8_t *out __VA_ARGS__);                             \
  int name##_copy(const HashState *from, HashState *to);                                           \
  int name##_destroy(HashState *state)
DECLARE(MD5, );
DECLARE(SHA1, );
DECLARE(SHA224, , size_t size);
DECLARE(SHA256, , size_t size);
DECLARE(SHA384, , size_t size);
DECLARE(SHA512, , size_t size);
int MD5_init(HashState **state);
int SHA1_init(HashState **state);
int SHA224_init(HashState **state);
int SHA256_init(HashState **state);
int SHA384_init(HashState **state);
int SHA512_init(HashState **state, size_t size);

static int init_sha512(HashState **state) { return SHA512_init(state, DIGEST_SIZE_MAX); }

static int finish_md5(const HashState *state, uint8_t *out, size_t size) {
  (void)size;
  return MD5_digest(state, out);
}

static int finish_sha1(const HashState *state, uint8_t *out, size_t size) {
  (void)size;
  return SHA1_digest(state, out);
}

static const struct {
  const char *name;
  size_t size;
  int (*init)(HashState **state);
  int (*finish)(const HashState *state, uint8_t *out, size_t size);
  int (*update)(HashState *state, const uint8_t *data, size_t size);
  int (*copy)(const HashState *from, HashState *to);
  int (*destroy)(HashState *state);
} hashes[] = {
#define SHARED(name) name##_update, name##_copy, name##_destroy
    [DIGEST_MD5] = {"md5", 16, MD5_init, finish_md5, SHARED(MD5)},
    [DIGEST_SHA1] = {"sha1", 20, SHA1_init, finish_sha1, SHARED(SHA1)},
    [DIGEST_SHA224] = {"sha224", 28, SHA224_init, SHA224_digest, SHARED(SHA224)},
    [DIGEST_SHA256] = {"sha256", 32, SHA256_init, SHA256_digest, SHARED(SHA256)},
    [DIGEST_SHA384] = {"sha384", 48, SHA384_init, SHA384_digest, SHARED(SHA384)},
    [DIGEST_SHA512] = {"sha512", 64, init_sha512, SHA512_digest, SHARED(SHA512)},
};

bool digest_find(Str name, DigestKind *kind) {
  char plain[8];
  size_t size = 0;
  if (name.len > sizeof plain) return false;
  for (size_t i = 0; i < name.len; i++) {
    char byte = name.data[i];
    if (i != 3 || byte != '-') plain[size++] = (char)(ascii_is_alpha(byte) ? byte | 32 : byte);
  }
  for (size_t i = 0; i < COUNT_OF(hashes); i++) {
    if (!str_is((Str){plain, size}, hashes[i].name)) continue;
    *kind = (DigestKind)i;
    return true;
  }
  return false;
}

size_t digest_size(DigestKind kind) { return hashes[kind].size; }

size_t digest_block_size(DigestKind kind) { return kind >= DIGEST_SHA384 ? 128 : 64; }

void digest_init(Digest *digest, DigestKind kind) {
  HashState *fresh;
  if (hashes[kind].init(&fresh) != 0) out_of_memory();
  digest->kind = kind;
  hashes[kind].copy(fresh, (HashState *)digest->state);
  hashes[kind].destroy(fresh);
}

void digest_update(Digest *digest, Str data) {
  while (data.len) {
    Str piece = str_take(data, PIECE_SIZE);
    hashes[digest->kind].update((HashState *)digest->state, (const uint8_t *)piece.data, piece.len);
    data = str_drop(data, piece.len);
    if (work_interrupted((uint32_t)piece.len / 4)) return;
  }
}

size_t digest_finish(const Digest *digest, uint8_t out[DIGEST_SIZE_MAX]) {
  size_t size = digest_size(digest->kind);
  hashes[digest->kind].finish((const HashState *)digest->state, out, size);
  return size;
}

void buf_hex(Buf *out, Str data) {
  static const char digits[] = "0123456789abcdef";
  char *next = buf_reserve(out, size_mul(data.len, 2));
  for (size_t i = 0; i < data.len; i++) {
    *next++ = digits[(uint8_t)data.data[i] >> 4];
    *next++ = digits[data.data[i] & 15];
  }
  out->len += 2 * data.len;
}
