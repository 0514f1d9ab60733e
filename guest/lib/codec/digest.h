// Hashes and checksums, fed a piece at a time. They spend work, and give up when interrupted.
#pragma once

#include "lib/base/buf.h"

typedef enum {
  DIGEST_MD5,
  DIGEST_SHA1,
  DIGEST_SHA224,
  DIGEST_SHA256,
  DIGEST_SHA384,
  DIGEST_SHA512
} DigestKind;

enum { DIGEST_SIZE_MAX = 64 };

// Plain data: it can be copied, and needs no freeing.
typedef struct {
  DigestKind kind;
  uint64_t state[32];
} Digest;

// "md5", "sha1", "sha256" and so on, in either case, with or without a dash after "sha".
bool digest_find(Str name, DigestKind *kind);
size_t digest_size(DigestKind kind);
// For HMAC.
size_t digest_block_size(DigestKind kind);

void digest_init(Digest *digest, DigestKind kind);
void digest_update(Digest *digest, Str data);
// Returns the size. The digest is left as it was.
size_t digest_finish(const Digest *digest, uint8_t out[DIGEST_SIZE_MAX]);

// The CRC-32 of gzip and zip. Start with 0.
uint32_t digest_crc32(uint32_t crc, Str data);
// The remainder that cksum keeps, before the length is added. Start with 0.
uint32_t digest_cksum(uint32_t crc, Str data);

// Appends two lower-case digits for each byte.
void buf_hex(Buf *out, Str data);
