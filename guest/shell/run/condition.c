// The tests of [[ ]].
#include "lib/regex/regex.h"
#include "lib/text/glob.h"
#include "shell/expand/arith.h"
#include "shell/expand/expand.h"
#include "shell/run/run.h"
#include "shell/vars/vars.h"
#include "utilities/test.h"

bool sh_ask(void *shell, char letter, const char *operand) {
  Shell *sh = shell;
  if (letter == 'v') return sh_is_set(sh, str_from(operand));
  if (letter == 'o') {
    int option = sh_find_option(operand);
    return option >= 0 && option_on(sh, (SetOption)option);
  }
  Text name = sh_text_from(operand);
  const Var *var = find_var(sh, name);
  text_release(name);
  return var && var->flags & VAR_NAMEREF && var->value;
}

static Regex *compile_regex(Shell *sh, Text subject, Text source) {
  unsigned flags = shopt_on(sh, SHOPT_nocasematch) ? REGEX_IGNORE_CASE : 0;
  if (sh_bytes_flag(sh, subject) || sh_bytes_flag(sh, source)) flags |= REGEX_BYTES;
  Cached *cached = sh_cache_entry(sh->heap, &sh->cache, CACHED_REGEX, flags, source);
  if (cached->regex) return cached->regex;
  const char *error;
  cached->regex = regex_compile(sh->heap, text_view(source), REGEX_EXTENDED, flags, &error);
  if (!cached->regex) sh_error(sh, "[[: invalid regular expression `%.400s': %s", source, error);
  return cached->regex;
}

static TestResult match_regex(Shell *sh, Text text, Text source) {
  Str subject = text_view(text);
  Regex *regex = compile_regex(sh, text, source);
  if (!regex) return TEST_ERROR;
  size_t count = regex_group_count(regex) + 1;
  RegexSpan *spans = HEAP_ARRAY(sh->heap, RegexSpan, count);
  RegexResult result = regex_search(regex, subject, 0, spans, count);
  Array *groups = NULL;
  for (size_t i = 0; result == REGEX_MATCH && i < count; i++)
    sh_array_push(&groups, sh_text(regex_text(subject, spans[i])));
  heap_free(sh->heap, spans);
  sh_set_array(sh, "BASH_REMATCH", groups);
  if (result == REGEX_FAILED) sh_error(sh, "[[: %s", regex_failure(regex));
  return result == REGEX_MATCH ? TEST_TRUE : result == REGEX_NO_MATCH ? TEST_FALSE : TEST_ERROR;
}

static bool compare(Shell *sh, const Tester *tester, TestBinary binary, Text left, Text right) {
  if (binary == TEST_SAME_TEXT || binary == TEST_OTHER_TEXT) {
    unsigned flags = sh_match_flags(sh) | sh_bytes_flag(sh, left) | GLOB_EXTENDED;
    return glob_match(text_view(right), text_view(left), flags) == (binary == TEST_SAME_TEXT);
  }
  if (binary < TEST_EQ || binary > TEST_GE)
    return test_binary(tester, binary, left, right) == TEST_TRUE;
  int64_t a, b;
  return sh_arith_text(sh, left, &a) && sh_arith_text(sh, right, &b) && test_integers(binary, a, b);
}

void sh_test(Shell *sh, const Op *op) {
  Text right = vec_pop(&sh->values);
  Text left = op->flag == TEST_UNARY ? NULL : vec_pop(&sh->values);
  if (UNLIKELY(option_on(sh, SET_XTRACE))) {
    Buf line = sh_trace_begin(sh);
    buf_text(&line, op[1].code == OP_TEST_NOT ? "[[ ! " : "[[ ");
    if (left) buf_printf(&line, "%s ", left[0] ? left : "''");
    buf_printf(&line, "%s %s ]]", op->ast->name, right[0] ? right : "''");
    sh_trace_end(sh, &line);
  }
  Tester tester = {.task = sh->task, .ask_shell = sh_ask, .shell = sh};
  if (!left) {
    sh->truth = !test_unary(&tester, (char)op->number, right);
  } else if (op->flag == TEST_REGEX) {
    sh->truth = (int)match_regex(sh, left, right);
  } else {
    sh->truth = !compare(sh, &tester, (TestBinary)op->number, left, right);
  }
  text_release(left);
  text_release(right);
}
