// Shows a commit in one of git's formats, or as a format string asks.
#pragma once

#include "lib/refs.h"

typedef struct {
  Commit *commit;
  Commits parents;
  const char *date_style;
  int digits;
  // In a walk of the reflog: "HEAD@{0}", its message, and who made the entry.
  const char *selector, *reason;
  Person mover;
} Shown;

// Expands placeholders such as %h and %an.
void pretty_expand(Text *out, const char *layout, const Shown *shown);
// What follows the line "commit ...", for the style short, medium, full, fuller or raw.
void pretty_write(Text *out, const char *style, const Shown *shown);
// "HEAD -> main, tag: v1", or NULL.
const char *pretty_decorations(Commit *commit, bool in_full);
