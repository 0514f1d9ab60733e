#pragma once

void iconv_boot(void);
// Call this before converting characters of more than one byte.
void iconv_restore_tables(void);
