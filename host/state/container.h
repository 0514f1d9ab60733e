// The envelope of saved sandboxes and recordings: named sections, a version and a checksum.
// docs/formats.md describes it.
#pragma once

#include "machine/journal.h"

typedef enum { CONTAINER_SAVE, CONTAINER_RECORDING } ContainerKind;

void container_begin(Text *out, ContainerKind kind);
// `name` has four letters. What is added to `out` until section_end is the section's.
size_t section_begin(Text *out, const char *name);
void section_end(Text *out, size_t begun);
void section_add(Text *out, const char *name, AmlaBytes data);
// The bytes are the caller's.
AmlaBytes container_end(Text *out);

// Checks the envelope and the sections' sizes.
bool container_open(AmlaBytes data, ContainerKind kind, AmlaBytes *sections, AmlaError *error);
// Has no data if there is no such section.
AmlaBytes section_find(AmlaBytes sections, const char *name);
// Returns false.
bool container_fail_damaged(ContainerKind kind, const char *what, AmlaError *error);
