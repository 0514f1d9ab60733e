// The backslash escapes of prompts, for PS4 and ${x@P}.
#include "lib/text/escape.h"
#include "shell/expand/expand.h"
#include "utilities/printf.h"

static void ignore_report(void *context, const char *message) { (void)context, (void)message; }

static void add_time(Buf *out, Str format) {
  Buf directive = {.heap = out->heap};
  buf_printf(&directive, "%%(%.*s)T", STR_ARG(format));
  char *words[] = {buf_cstr(&directive)};
  printf_run(&(Printer){.out = out, .report = ignore_report}, 1, words);
  buf_free(&directive);
}

static void add_folder(Shell *sh, Buf *out, bool whole) {
  Str folder = text_view(sh->state.pwd);
  size_t home = sh_home_length(sh, folder);
  bool at_home = home && (whole || home == folder.len);
  if (at_home) buf_byte(out, '~');
  folder = at_home ? str_drop(folder, home) : whole ? folder : path_base(folder);
  for (size_t i = 0; i < folder.len; i++) {
    if (is_one_of(folder.data[i], "$`\\")) buf_byte(out, '\\');
    buf_byte(out, folder.data[i]);
  }
}

// Gives the size of the escape at the start of `rest`.
static size_t add_prompt_escape(Shell *sh, Buf *out, Str rest) {
  static const char *const fixed[] = {("u" VFS_USER),
                                      ("h" HOST_NAME),
                                      ("H" HOST_NAME),
                                      "v5.2",
                                      "V5.2.15",
                                      "sbash",
                                      "ltty",
                                      "$\\$",
                                      "\\\\",
                                      "[",
                                      "]",
                                      "!1",
                                      "#1"};
  static const char *const times[] = {"d%a %b %d", "t%H:%M:%S", "T%I:%M:%S", "@%I:%M %p", "A%H:%M"};
  char letter = rest.data[1];
  const char *close = str_starts(rest, STR("\\D{")) ? str_find(rest, STR("}")) : NULL;
  if (close) {
    add_time(out, str_span(rest.data + 3, close));
    return (size_t)(close + 1 - rest.data);
  }
  if (is_one_of(letter, "aenr0123")) return escape_one(out, rest, ESCAPE_ANSI_C);
  size_t before = out->len;
  if ((letter | 32) == 'w') add_folder(sh, out, letter == 'w');
  if (letter == 'j') buf_int(out, (int64_t)sh->jobs.count);
  for (size_t i = 0; i < COUNT_OF(fixed); i++)
    if (fixed[i][0] == letter) buf_text(out, fixed[i] + 1);
  for (size_t i = 0; i < COUNT_OF(times); i++)
    if (times[i][0] == letter) add_time(out, str_from(times[i] + 1));
  if (out->len == before && !is_one_of(letter, "[]")) buf_str(out, str_take(rest, 2));
  return 2;
}

Text sh_expand_prompt(Shell *sh, Str prompt) {
  Buf decoded = {.heap = sh->heap};
  while (prompt.len) {
    bool escaped = prompt.data[0] == '\\' && prompt.len > 1;
    if (!escaped) buf_byte(&decoded, prompt.data[0]);
    prompt = str_drop(prompt, escaped ? add_prompt_escape(sh, &decoded, prompt) : 1);
  }
  Str source = str_from(buf_cstr(&decoded));
  Text text =
      shopt_on(sh, SHOPT_promptvars) ? sh_expand_now(sh, source, READ_DOCUMENT) : sh_text(source);
  buf_free(&decoded);
  return text;
}
