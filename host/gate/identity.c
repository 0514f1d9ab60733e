#include "gate/identity.h"

#include "crypto_hash_sha256.h"

// Each audit entry repeats them.
enum { ACCOUNT_SIZE_MAX = 1024, CONTEXT_SIZE_MAX = 16 << 10 };

static bool read_account(Identity *identity, AmlaBytes account, AmlaError *error) {
  if (account.size == 0 || account.size > ACCOUNT_SIZE_MAX || !bytes_are_utf8(account))
    return fail(error, AMLA_ERROR_INVALID, "an account is a text of 1 to %d bytes",
                ACCOUNT_SIZE_MAX);
  text_quoted(&identity->account, account);
  // Users may choose their names, so two must not be able to share a hash.
  uint8_t digest[crypto_hash_sha256_BYTES];
  crypto_hash_sha256(digest, (const uint8_t *)account.data, account.size);
  Text hex = {0};
  text_hex(&hex, digest, AMLA_ID_SIZE);
  memcpy(identity->account_hash, hex.data, hex.size);
  text_free(&hex);
  return true;
}

static bool read_context(Identity *identity, AmlaBytes context, AmlaError *error) {
  Document *document = document_new();
  Json *value = context.size <= CONTEXT_SIZE_MAX ? json_parse(document, context, error) : NULL;
  bool is_object = yyjson_mut_is_obj(value);
  if (yyjson_mut_obj_size(value)) json_write(&identity->context, value);
  yyjson_mut_doc_free(document);
  return is_object || fail(error, AMLA_ERROR_INVALID,
                           "a context is a JSON object of at most %d bytes", CONTEXT_SIZE_MAX);
}

bool identity_read(Identity *identity, const AmlaIdentity *given, const Identity *inherited,
                   AmlaError *error) {
  if (inherited && !given->account.data) {
    text_bytes(&identity->account, text_view(&inherited->account));
    memcpy(identity->account_hash, inherited->account_hash, sizeof identity->account_hash);
  }
  if (inherited && !given->context.data)
    text_bytes(&identity->context, text_view(&inherited->context));
  return (!given->account.data || read_account(identity, given->account, error)) &&
         (!given->context.data || read_context(identity, given->context, error));
}

void identity_write(Text *out, const Identity *identity) {
  if (identity->account.size) text_put(out, ",\"account\":");
  text_bytes(out, text_view(&identity->account));
  if (identity->context.size) text_put(out, ",\"context\":");
  text_bytes(out, text_view(&identity->context));
}

// The account takes the place of the grant's id. The count of the links before it keeps a
// delegate's budget apart from one of its parent's that reads the same.
void identity_budget_key(const Identity *identity, const AmlaGrant *grant,
                         const char own_key[LEDGER_KEY_SIZE], char key[LEDGER_KEY_SIZE]) {
  memcpy(key, own_key, LEDGER_KEY_SIZE);
  if (!identity->account.size || grant->is_signed) return;
  int level = 0;
  while ((grant = grant->parent)) level += !grant->is_signed;
  const char mark[] = {'.', (char)('0' + level / 10), (char)('0' + level % 10)};
  const size_t id_size = sizeof identity->account_hash;
  memcpy(key, identity->account_hash, id_size);
  memcpy(key + id_size, mark, sizeof mark);
  memcpy(key + id_size + sizeof mark, own_key + id_size, LEDGER_KEY_SIZE - id_size - sizeof mark);
}

void identity_free(Identity *identity) {
  text_free(&identity->account);
  text_free(&identity->context);
}
