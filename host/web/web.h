// The host as a WebAssembly module of its own, which web/src/host.ts loads.
//
// Bytes cross as an address and a size. An exported function returns its values by giving them to
// JavaScript, in order.
#pragma once

#include "base/text.h"

#ifdef __wasm__
#define WEB_IMPORT(name) __attribute__((import_module("web"), import_name(#name)))
#else
#define WEB_IMPORT(name)
#endif

WEB_IMPORT(giveNumber) void give_number(double value);
WEB_IMPORT(giveBytes) void js_give_bytes(const char *data, size_t size);
WEB_IMPORT(giveError) void js_give_error(int kind, int number, const char *message, size_t size);

static inline void give_bytes(AmlaBytes bytes) { js_give_bytes(bytes.data, bytes.size); }
static inline void give_string(const char *text) { give_bytes(bytes_from(text ? text : "")); }
static inline void give_address(const void *address) { give_number((double)(uintptr_t)address); }
// For bytes that are the caller's.
static inline void give_and_free(AmlaBytes bytes) {
  give_bytes(bytes);
  amla_free(bytes);
}
static inline void give_error(const AmlaError *error) {
  js_give_error(error->kind, error->number, error->message, strlen(error->message));
}
// For bytes that are the caller's, and have no data on failure.
static inline void give_or_fail(AmlaBytes bytes, const AmlaError *error) {
  if (bytes.data)
    give_and_free(bytes);
  else
    give_error(error);
}
void give_event(const AmlaEvent *event);

// The one that the owner's thread keeps.
const AmlaLedger *web_ledger(void);
