// The parameter operators that turn one string into another.
#include "lib/text/escape.h"
#include "lib/text/glob.h"
#include "lib/text/quote.h"
#include "lib/text/utf8.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

static Text remove_match(Shell *sh, const Param *param, Text value, Str pattern) {
  unsigned flags = (sh_match_flags(sh) & GLOB_EXTENDED) | sh_bytes_flag(sh, value);
  Str text = text_view(value), match;
  if (param->kind == PARAM_PREFIX) {
    if (glob_match_prefix(pattern, text, flags, param->doubled, &match))
      return sh_text(str_drop(text, match.len));
  } else if (glob_match_suffix(pattern, text, flags, param->doubled, &match)) {
    return sh_text(str_take(text, text.len - match.len));
  }
  return text_retain(value);
}

// An & stands for the match.
static void add_replacement(const Shell *sh, Buf *out, Str replacement, Str match) {
  bool has_specials = shopt_on(sh, SHOPT_patsub_replacement);
  for (size_t i = 0; i < replacement.len; i++) {
    char c = replacement.data[i];
    if (has_specials && c == '&') {
      buf_str(out, match);
    } else if (has_specials && c == '\\' && is_one_of(replacement.data[i + 1], "&\\")) {
      buf_byte(out, replacement.data[++i]);
    } else {
      buf_byte(out, c);
    }
  }
}

static void replace(Shell *sh, Buf *out, char variant, Text value, Str pattern, Str replacement) {
  Str text = text_view(value);
  unsigned flags = sh_match_flags(sh) | sh_bytes_flag(sh, value);
  if (!variant && pattern.len && is_one_of(pattern.data[0], "#%")) {
    variant = pattern.data[0];
    pattern = str_drop(pattern, 1);
  }
  for (Str match; !work_interrupted(2 + (uint32_t)(replacement.len / 4));) {
    bool found = variant == '#'   ? glob_match_prefix(pattern, text, flags, true, &match)
                 : variant == '%' ? glob_match_suffix(pattern, text, flags, true, &match)
                                  : pattern.len && glob_find(pattern, text, flags, &match);
    if (!found) break;
    Str before = str_span(text.data, match.data);
    buf_str(out, before);
    add_replacement(sh, out, replacement, match);
    text = str_drop(text, before.len + match.len);
    if (variant != '/') break;
    if (match.len == 0) {
      size_t size = flags & GLOB_BYTES ? MIN(text.len, 1u) : utf8_offset(text, 1);
      buf_str(out, str_take(text, size));
      text = str_drop(text, size);
    }
    if (text.len == 0) break;
  }
  buf_str(out, text);
}

static void transform(Shell *sh, Buf *out, char letter, Str text) {
  switch (letter) {
  case 'E':
    escape_expand(out, text, ESCAPE_ANSI_C);
    out->len = strlen(buf_cstr(out));
    break;
  case 'U': sh_change_case(sh, out, text, '^', true, STR("")); break;
  case 'u': sh_change_case(sh, out, text, '^', false, STR("")); break;
  case 'L': sh_change_case(sh, out, text, ',', true, STR("")); break;
  default: quote_value(out, text);
  }
}

Text sh_edit_value(Shell *sh, const Param *param, Text value, Text first, Text second) {
  Str text = text_view(value);
  Buf out = {.heap = sh->heap};
  work_spend((uint32_t)(text.len / 16 + 4));
  switch (param->kind) {
  case PARAM_PREFIX:
  case PARAM_SUFFIX: return remove_match(sh, param, value, text_view(first));
  case PARAM_REPLACE:
    replace(sh, &out, param->variant, value, text_view(first),
            second ? text_view(second) : STR(""));
    break;
  case PARAM_CASE:
    sh_change_case(sh, &out, text, param->variant, param->doubled, text_view(first));
    break;
  default:
    if (param->variant == 'P') return sh_expand_prompt(sh, text);
    transform(sh, &out, param->variant, text);
  }
  return sh_text_take(&out);
}
