#include "lib/lines.h"

#include <xdiff.h>

_Static_assert(LINES_IGNORING == (XDF_WHITESPACE_FLAGS | XDF_IGNORE_BLANK_LINES) &&
                   LINES_PATIENCE == XDF_PATIENCE_DIFF && LINES_HISTOGRAM == XDF_HISTOGRAM_DIFF &&
                   LINES_BY_INDENT == XDF_INDENT_HEURISTIC,
               "xdiff's flags have changed");

static mmfile_t as_file(Text text) { return (mmfile_t){text_string(&text), (long)text.size}; }

static void run(Text old, Text new, int flags, const xdemitconf_t *config, xdemitcb_t *receiver) {
  mmfile_t a = as_file(old), b = as_file(new);
  if (xdl_diff(&a, &b, &(xpparam_t){.flags = flags}, config, receiver) < 0) die("out of memory");
  program_work((int)((old.size + new.size) >> 3));
}

static int add_hunk(long old_start, long old_count, long new_start, long new_count, void *hunks) {
  PUSH(*(Hunks *)hunks, (Hunk){old_start, old_count, new_start, new_count});
  return 0;
}

Hunks lines_compare(Text old, Text new, int flags) {
  Hunks hunks = {0};
  run(old, new, flags, &(xdemitconf_t){.hunk_func = add_hunk}, &(xdemitcb_t){&hunks});
  return hunks;
}

static int add_line(void *out, mmbuffer_t *parts, int count) {
  for (int i = 0; i < count; i++) text_add(out, parts[i].ptr, parts[i].size);
  return 0;
}

void lines_unified(Text *out, Text old, Text new, const LineOptions *options) {
  xdemitconf_t config = {options->context, options->context_between,
                         XDL_EMIT_FUNCNAMES |
                             (options->shows_functions ? XDL_EMIT_FUNCCONTEXT : 0)};
  run(old, new, options->flags, &config, &(xdemitcb_t){out, .out_line = add_line});
}

int lines_merge(Text *out, const Text texts[3], const char *const labels[3], int flags, int favor,
                const char *style, int marker_size) {
  mmfile_t base = as_file(texts[0]), ours = as_file(texts[1]), theirs = as_file(texts[2]);
  xmparam_t options = {{.flags = flags}, marker_size, XDL_MERGE_ZEALOUS, favor, 0,
                       labels[0],        labels[1],   labels[2]};
  if (equal(style, "diff3")) options.style = XDL_MERGE_DIFF3;
  if (equal(style, "zdiff3")) options.style = XDL_MERGE_ZEALOUS_DIFF3;
  mmbuffer_t result = {0};
  int conflicts = xdl_merge(&base, &ours, &theirs, &options, &result);
  if (conflicts < 0) die("out of memory");
  text_add(out, result.ptr, result.size);
  free(result.ptr);
  return conflicts;
}
