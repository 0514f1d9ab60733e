// The build includes this in every source for Windows.
#pragma once

#define WIN32_LEAN_AND_MEAN

#include <stddef.h>

// The C library lacks it.
void *memmem(const void *text, size_t size, const void *part, size_t part_size);

// A path in UTF-8, as the system wants it. The caller frees it.
wchar_t *os_wide_path(const char *path);
