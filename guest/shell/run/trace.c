// What `set -x` prints.
#include "lib/text/quote.h"
#include "lib/text/utf8.h"
#include "shell/expand/expand.h"
#include "shell/run/run.h"
#include "shell/vars/vars.h"

Buf sh_trace_begin(Shell *sh) {
  Buf line = {.heap = sh->heap};
  Text source = sh_get_named(sh, "PS4");
  if (!source) return line;
  int status = sh->status, substitution_status = sh->substitution_status;
  sh->options &= ~(1u << SET_XTRACE);
  Text prompt = sh_expand_prompt(sh, text_view(source));
  sh->options |= 1u << SET_XTRACE;
  sh->divert = DIVERT_NONE;
  sh->status = status;
  sh->substitution_status = substitution_status;
  int level = sh->substitutions;
  for (size_t i = 1; i < sh->frames.count; i++) level += sh->frames.items[i].kind == FRAME_SOURCE;
  Str text = text_view(prompt);
  while (level-- > 0) buf_str(&line, str_take(text, utf8_offset(text, 1)));
  buf_str(&line, text);
  text_release(prompt);
  return line;
}

// A command's own redirections do not apply to its trace.
static File *trace_file(Shell *sh) {
  Text chosen = sh_get_named(sh, "BASH_XTRACEFD");
  int64_t fd;
  if (!chosen || !sh_parse_int(chosen, &fd) || fd < 0 || fd >= FDS_MAX) fd = 2;
  bool is_simple = sh->pc[-1].code == OP_RUN || sh->pc[-1].code == OP_ASSIGN;
  for (size_t i = top_frame(sh)->saved_fds; is_simple && i < sh->saved_fds.count; i++)
    if (sh->saved_fds.items[i].fd == fd) return sh->saved_fds.items[i].file;
  return task_fd(sh->task, (int)fd);
}

void sh_trace_end(Shell *sh, Buf *line) {
  buf_byte(line, '\n');
  file_write(sh->task, trace_file(sh), buf_view(line));
  buf_free(line);
}

void sh_trace_words(Buf *line, const Text *words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    TextRole role = text_header(words[i])->role;
    TextRole before = i ? text_header(words[i - 1])->role : ROLE_ARRAY_START;
    if (role != ROLE_ARRAY_END && (before == ROLE_VALUE || before == ROLE_ARRAY_END))
      buf_byte(line, ' ');
    if (role == ROLE_VALUE) {
      quote_word(line, text_view(words[i]));
    } else if (role == ROLE_KEY || role == ROLE_APPEND_KEY) {
      buf_printf(line, "[%s]%s=", words[i], role == ROLE_KEY ? "" : "+");
    } else {
      buf_printf(line, "%s%s", words[i], role == ROLE_ARRAY_START ? "(" : "");
    }
  }
}

void sh_trace_assign(Shell *sh, const Assign *assign, Text subscript, Text value) {
  Buf line = sh_trace_begin(sh);
  if (value) {
    buf_text(&line, assign->name);
    if (subscript) buf_printf(&line, "[%s]", subscript);
    buf_text(&line, assign->append ? "+=" : "=");
    if (value[0]) quote_word(&line, text_view(value));
  } else {
    buf_str(&line, assign->source);
  }
  sh_trace_end(sh, &line);
}
