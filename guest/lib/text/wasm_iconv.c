// The C library's iconv, compiled here so that its tables for Chinese, Japanese and Korean can be
// packed.
#include "lib/text/wasm_iconv.h"

#ifdef __wasm__

#include "lib/base/packed.h"

#include <locale.h>

// It would change to a UTF-8 locale for each call, and the guest has no other.
#define _LOCALE_IMPL_H
#define CURRENT_LOCALE ((locale_t[]){0}[0])
#define UTF8_LOCALE 0
#include <locale/iconv.c> // NOLINT(bugprone-suspicious-include)

static const struct {
  const void *codes;
  size_t size;
} tables[] = {{jis0208, sizeof jis0208}, {gb18030, sizeof gb18030}, {big5, sizeof big5},
              {hkscs, sizeof hkscs},     {ksc, sizeof ksc},         {rev_jis, sizeof rev_jis}};
static Packed packed[COUNT_OF(tables)];

void iconv_boot(void) {
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    packed_store_codes(&packed[i], tables[i].codes, tables[i].size);
}

void iconv_restore_tables(void) {
  for (size_t i = 0; i < COUNT_OF(tables); i++) packed_restore_codes(&packed[i]);
}

#else

void iconv_boot(void) {}
void iconv_restore_tables(void) {}

#endif
