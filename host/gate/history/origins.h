// The values that tools have returned, for came_from. Only a digest of each is kept.
#pragma once

#include "base/json.h"

enum { ORIGINS_MAX = 200000 };

typedef struct {
  uint64_t words[2]; // never both zero
} Digest;

// All zero is empty.
typedef struct {
  Digest *slots;
  size_t count, cap;
  uint64_t salt; // so that a tool's results cannot be chosen to collide in the table
} Origins;

// `source` is a came_from's [pattern, path]. Null has no origin, and a full set takes no more.
void origins_add(Origins *origins, const Json *source, const Json *value);
bool origins_have(const Origins *origins, const Json *source, const Json *value);

// The digests, one after another. Reading adds them, and is false if they are damaged.
void origins_write(Text *out, const Origins *origins);
bool origins_read(Origins *origins, AmlaBytes data);
void origins_free(Origins *origins);
