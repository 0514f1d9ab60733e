// Hashes and random bytes. A hash's state is a Digest in an ArrayBuffer that scripts never see.
#include "lib/codec/digest.h"
#include "js/library.h"
#include "lib/time/clock.h"

static bool read_state(JSContext *ctx, JSValueConst value, Digest **digest) {
  Str bytes;
  if (!js_bytes(ctx, value, &bytes)) return false;
  *digest = (Digest *)bytes.data;
  if (bytes.len == sizeof(Digest) && (*digest)->kind <= DIGEST_SHA512) return true;
  JS_ThrowTypeError(ctx, "not the state of a hash");
  return false;
}

// (name): a state, or undefined if there is no such hash.
JS_FUNCTION(create) {
  Str name;
  if (!js_text(ctx, argv[0], &name)) return JS_EXCEPTION;
  DigestKind kind;
  bool found = digest_find(name, &kind);
  js_text_free(ctx, name);
  if (!found) return JS_UNDEFINED;
  Digest digest;
  memset(&digest, 0, sizeof digest);
  digest_init(&digest, kind);
  return JS_NewArrayBufferCopy(ctx, (const uint8_t *)&digest, sizeof digest);
}

JS_FUNCTION(block_size) {
  Digest *digest;
  if (!read_state(ctx, argv[0], &digest)) return JS_EXCEPTION;
  return JS_NewInt32(ctx, (int)digest_block_size(digest->kind));
}

// (state, data), where a string stands for its UTF-8.
JS_FUNCTION(update) {
  Digest *digest;
  Str data;
  if (!read_state(ctx, argv[0], &digest) || !js_data(ctx, argv[1], &data)) return JS_EXCEPTION;
  digest_update(digest, data);
  js_data_free(ctx, argv[1], data);
  return js_interrupted(ctx, 1) ? JS_EXCEPTION : JS_UNDEFINED;
}

JS_FUNCTION(finish) {
  Digest *digest;
  if (!read_state(ctx, argv[0], &digest)) return JS_EXCEPTION;
  uint8_t hash[DIGEST_SIZE_MAX];
  return JS_NewArrayBufferCopy(ctx, hash, digest_finish(digest, hash));
}

// (inner, outer, salt, iterations): one block of PBKDF2, given the two states of an HMAC.
JS_FUNCTION(stretch) {
  Digest *states[2];
  Str round;
  uint32_t iterations;
  if (JS_ToUint32(ctx, &iterations, argv[3]) < 0 || !read_state(ctx, argv[0], &states[0]) ||
      !read_state(ctx, argv[1], &states[1]) || !js_bytes(ctx, argv[2], &round)) {
    return JS_EXCEPTION;
  }
  uint8_t hash[DIGEST_SIZE_MAX], block[DIGEST_SIZE_MAX] = {0};
  for (; iterations > 0; iterations--) {
    if (js_interrupted(ctx, 50)) return JS_EXCEPTION;
    for (int i = 0; i < 2; i++) {
      Digest digest = *states[i];
      digest_update(&digest, round);
      round = (Str){(char *)hash, digest_finish(&digest, hash)};
    }
    for (size_t i = 0; i < round.len; i++) block[i] ^= hash[i];
  }
  return JS_NewUint8ArrayCopy(ctx, block, digest_size(states[0]->kind));
}

// (bytes, previous)
JS_FUNCTION(checksum) {
  uint32_t crc;
  Str data;
  if (JS_ToUint32(ctx, &crc, argv[1]) < 0 || !js_bytes(ctx, argv[0], &data)) return JS_EXCEPTION;
  crc = digest_crc32(crc, data);
  return js_interrupted(ctx, 1) ? JS_EXCEPTION : JS_NewUint32(ctx, crc);
}

JS_FUNCTION(fill_random) {
  Str bytes;
  if (!js_bytes(ctx, argv[0], &bytes)) return JS_EXCEPTION;
  if (js_interrupted(ctx, (uint32_t)(bytes.len / 4))) return JS_EXCEPTION;
  random_bytes((char *)bytes.data, bytes.len);
  return JS_DupValue(ctx, argv[0]);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("create", 1, create),   JS_CFUNC_DEF("blockSize", 1, block_size),
    JS_CFUNC_DEF("update", 2, update),   JS_CFUNC_DEF("finish", 1, finish),
    JS_CFUNC_DEF("crc32", 2, checksum),  JS_CFUNC_DEF("fillRandom", 1, fill_random),
    JS_CFUNC_DEF("stretch", 4, stretch),
};
JS_NATIVES(digest, functions);
