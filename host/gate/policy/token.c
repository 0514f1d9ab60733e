// Tokens: a chain of Ed25519 signatures over policies. docs/formats.md has the format.
#include "abi/fields.h"
#include "gate/policy/grant.h"

#include "crypto_hash_sha512.h"
#include "crypto_sign_ed25519.h"
#include "utils.h"

#define MAGIC "AMLT"
#define SIGNED_TAG "amla token link, version 1"

// A token is version 1 unless a link has rules.
enum { VERSION = 2, LINKS_MAX = 32, TOKEN_SIZE_MAX = 1 << 20, SIGNATURE_SIZE = 64 };

typedef struct {
  AmlaBytes payload; // the expiry, then the policy
  AmlaBytes policy;
  int64_t expires;
  const uint8_t *next_key, *signature;
} Link;

typedef struct {
  const uint8_t *root, *secret;
  Link links[LINKS_MAX];
  size_t count;
} Token;

// libsodium's files refer to these, though nothing that we call does.
void randombytes_buf(void *data, size_t size) { os_random(data, size); }
void sodium_misuse(void) { abort(); }

void amla_public_key(const uint8_t secret[AMLA_KEY_SIZE], uint8_t public_key[AMLA_KEY_SIZE]) {
  uint8_t expanded[crypto_sign_ed25519_SECRETKEYBYTES];
  crypto_sign_ed25519_seed_keypair(public_key, expanded, secret);
  sodium_memzero(expanded, sizeof expanded);
}

static const uint8_t *take(Fields *fields, size_t size) {
  return (const uint8_t *)fields_take(fields, size).data;
}

static bool damaged(AmlaError *error) {
  return fail(error, AMLA_ERROR_INVALID, "the token is damaged, or is not a token");
}

static bool parse(AmlaBytes bytes, Token *token, AmlaError *error) {
  if (!bytes_start(bytes, BYTES(MAGIC)) || bytes.size > TOKEN_SIZE_MAX) return damaged(error);
  Fields fields = {bytes.data + strlen(MAGIC), bytes.size - strlen(MAGIC), false};
  uint32_t version = fields_u32(&fields);
  if (version > VERSION)
    return fail(error, AMLA_ERROR_INVALID,
                "the token has format %u, and this release reads up to %d", version, VERSION);
  token->root = take(&fields, AMLA_KEY_SIZE);
  for (token->count = 0; fields.size > AMLA_KEY_SIZE && token->count < LINKS_MAX; token->count++) {
    Link *link = &token->links[token->count];
    Fields payload = fields_bytes(&fields);
    link->payload = (AmlaBytes){payload.data, payload.size};
    link->expires = (int64_t)fields_u64(&payload);
    link->policy = (AmlaBytes){payload.data, payload.size};
    link->next_key = take(&fields, AMLA_KEY_SIZE);
    link->signature = take(&fields, SIGNATURE_SIZE);
    if (payload.broken || link->expires < 0) return damaged(error);
  }
  token->secret = take(&fields, AMLA_KEY_SIZE);
  return (version && token->count && !fields.broken && !fields.size) || damaged(error);
}

// `previous` is the signature before, or for the first link the root's key.
static void write_signed_text(Text *out, AmlaBytes payload, const uint8_t *next_key,
                              AmlaBytes previous) {
  text_add(out, SIGNED_TAG, sizeof SIGNED_TAG);
  text_field(out, payload);
  text_add(out, next_key, AMLA_KEY_SIZE);
  text_bytes(out, previous);
}

static AmlaBytes signature_of(const Link *link) {
  return (AmlaBytes){(const char *)link->signature, SIGNATURE_SIZE};
}

// Checks all but that the root is trusted, that nothing has expired and that the policies make
// sense.
static bool open_token(AmlaBytes bytes, Token *token, AmlaError *error) {
  if (!parse(bytes, token, error)) return false;
  const uint8_t *key = token->root;
  AmlaBytes previous = {(const char *)key, AMLA_KEY_SIZE};
  for (const Link *link = token->links; link < token->links + token->count; link++) {
    Text text = {0};
    write_signed_text(&text, link->payload, link->next_key, previous);
    bool genuine = crypto_sign_ed25519_verify_detached(link->signature, (uint8_t *)text.data,
                                                       text.size, key) == 0;
    text_free(&text);
    if (!genuine) return fail(error, AMLA_ERROR_INVALID, "the token's signatures do not hold");
    key = link->next_key;
    previous = signature_of(link);
  }
  // Only the last link's key is in the token, so its holder cannot take a link off.
  uint8_t held[AMLA_KEY_SIZE];
  amla_public_key(token->secret, held);
  return memcmp(held, key, AMLA_KEY_SIZE) == 0 ||
         fail(error, AMLA_ERROR_INVALID, "the token does not hold its last link's key");
}

// The id is a hash, so that nobody can pick another link's and spend its budget.
static void link_id(const Link *link, uint8_t id[crypto_hash_sha512_BYTES]) {
  crypto_hash_sha512(id, link->next_key, AMLA_KEY_SIZE + SIGNATURE_SIZE);
}

// Only a later link can leave out its capabilities, to keep those of the link before.
static bool is_sound(AmlaBytes policy, bool is_first, bool *has_rules, AmlaError *error) {
  AmlaGrant *grant = amla_grant_new(NULL, policy.data ? policy : BYTES(""), NULL, NULL, error);
  *has_rules = grant_has_rules(grant);
  bool is_sound = grant && (!is_first || !grant->only_registered ||
                            fail(error, AMLA_ERROR_INVALID, "a new token needs capabilities"));
  amla_grant_release(grant);
  return is_sound;
}

// Ends the token in `out` with a new link and its key.
static AmlaBytes add_link(Text *out, const uint8_t *secret, AmlaBytes previous, AmlaBytes policy,
                          int64_t expires, AmlaError *error) {
  uint8_t next_secret[AMLA_KEY_SIZE], next_key[AMLA_KEY_SIZE], own_key[AMLA_KEY_SIZE];
  uint8_t expanded[crypto_sign_ed25519_SECRETKEYBYTES], signature[SIGNATURE_SIZE];
  os_random(next_secret, sizeof next_secret);
  amla_public_key(next_secret, next_key);
  Text payload = {0}, text = {0};
  text_u64(&payload, (uint64_t)expires);
  text_bytes(&payload, policy);
  write_signed_text(&text, text_view(&payload), next_key, previous);
  crypto_sign_ed25519_seed_keypair(own_key, expanded, secret);
  crypto_sign_ed25519_detached(signature, NULL, (uint8_t *)text.data, text.size, expanded);
  text_field(out, text_view(&payload));
  text_add(out, next_key, sizeof next_key);
  text_add(out, signature, sizeof signature);
  text_add(out, next_secret, sizeof next_secret);
  sodium_memzero(expanded, sizeof expanded);
  sodium_memzero(next_secret, sizeof next_secret);
  text_free(&payload);
  text_free(&text);
  if (out->size <= TOKEN_SIZE_MAX && expires >= 0) return text_view(out);
  fail(error, AMLA_ERROR_INVALID, "a token has at most %d bytes, and expires after 1970",
       TOKEN_SIZE_MAX);
  text_free(out);
  return (AmlaBytes){0};
}

AmlaBytes amla_token_issue(const uint8_t secret[AMLA_KEY_SIZE], AmlaBytes policy, int64_t expires,
                           AmlaError *error) {
  bool has_rules;
  if (!is_sound(policy, true, &has_rules, error)) return (AmlaBytes){0};
  uint8_t root[AMLA_KEY_SIZE];
  amla_public_key(secret, root);
  Text out = {0};
  text_put(&out, MAGIC);
  text_u32(&out, has_rules ? VERSION : 1);
  text_add(&out, root, sizeof root);
  return add_link(&out, secret, (AmlaBytes){(char *)root, sizeof root}, policy, expires, error);
}

AmlaBytes amla_token_attenuate(AmlaBytes bytes, AmlaBytes policy, int64_t expires,
                               AmlaError *error) {
  Token token;
  bool has_rules;
  if (!open_token(bytes, &token, error) || !is_sound(policy, false, &has_rules, error))
    return (AmlaBytes){0};
  if (token.count == LINKS_MAX) {
    fail(error, AMLA_ERROR_INVALID, "a token has at most %d links", LINKS_MAX);
    return (AmlaBytes){0};
  }
  Text out = {0};
  text_add(&out, bytes.data, bytes.size - AMLA_KEY_SIZE);
  if (has_rules) out.data[strlen(MAGIC)] = VERSION;
  return add_link(&out, token.secret, signature_of(&token.links[token.count - 1]), policy, expires,
                  error);
}

AmlaBytes amla_token_describe(AmlaBytes bytes, AmlaError *error) {
  Token token;
  if (!open_token(bytes, &token, error)) return (AmlaBytes){0};
  Text out = {0};
  text_put(&out, "{\"root\":\"");
  text_hex(&out, token.root, AMLA_KEY_SIZE);
  text_put(&out, "\",\"links\":[");
  for (size_t i = 0; i < token.count; i++) {
    AmlaGrant *grant = grant_read(NULL, token.links[i].policy, NULL, error);
    if (!grant) {
      text_free(&out);
      return (AmlaBytes){0};
    }
    amla_grant_release(grant);
    uint8_t id[crypto_hash_sha512_BYTES];
    link_id(&token.links[i], id);
    text_put(&out, i ? ",{\"id\":\"" : "{\"id\":\"");
    text_hex(&out, id, AMLA_ID_SIZE);
    text_printf(&out, "\",\"expires\":%lld,\"policy\":", (long long)token.links[i].expires);
    text_bytes(&out, token.links[i].policy);
    text_char(&out, '}');
  }
  text_put(&out, "]}");
  return text_view(&out);
}

static bool is_trusted(const uint8_t *root, AmlaBytes trusted) {
  for (size_t at = 0; at + AMLA_KEY_SIZE <= trusted.size; at += AMLA_KEY_SIZE)
    if (memcmp(trusted.data + at, root, AMLA_KEY_SIZE) == 0) return true;
  return false;
}

static AmlaGrant *grant_link(AmlaGrant *parent, const Link *link, AmlaError *error) {
  if (link->expires && link->expires <= os_wall_clock()) {
    fail(error, AMLA_ERROR_INVALID, "the token has expired");
    return NULL;
  }
  uint8_t id[crypto_hash_sha512_BYTES];
  link_id(link, id);
  AmlaGrant *grant = grant_read(parent, link->policy, id, error);
  if (!grant) return NULL;
  grant->is_signed = true;
  grant->expires = link->expires;
  Text key = {0};
  text_put(&key, AMLA_REVOKED_PREFIX);
  text_hex(&key, id, AMLA_ID_SIZE);
  memcpy(grant->revoked_key, key.data, key.size);
  text_free(&key);
  return grant;
}

AmlaGrant *amla_token_verify(AmlaBytes bytes, AmlaBytes trusted, AmlaError *error) {
  Token token;
  if (!open_token(bytes, &token, error)) return NULL;
  if (!is_trusted(token.root, trusted)) {
    fail(error, AMLA_ERROR_INVALID, "the token was not issued by a trusted authority");
    return NULL;
  }
  AmlaGrant *grant = NULL;
  for (size_t i = 0; i < token.count && (grant || i == 0); i++) {
    AmlaGrant *parent = grant;
    grant = grant_link(parent, &token.links[i], error);
    amla_grant_release(parent);
  }
  return grant;
}
