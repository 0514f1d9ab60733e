// Python is looked for first. Then the first statement that only the shell or only JavaScript could
// have written decides. A script with no such statement is shell.
#include "detect.h"

#include "python/python.h"
#include "vfs/node.h"

#define UNDECIDED AMLA_LANGUAGE_DETECT
#define SHELL AMLA_LANGUAGE_SHELL
#define JAVASCRIPT AMLA_LANGUAGE_JAVASCRIPT

static bool has(Str text, const char *needle) { return str_find(text, str_from(needle)) != NULL; }

static bool starts_with_one_of(Str text, const char *bytes) {
  return text.len && text.data[0] && strchr(bytes, text.data[0]);
}

static Str leading_word(Str text) {
  size_t len = 0;
  while (len < text.len && (ascii_is_word(text.data[len]) || text.data[len] < 0)) len++;
  return str_take(text, len);
}

static Str first_line(Str text) {
  Str line = {"", 0};
  str_split(&text, '\n', &line);
  return line;
}

bool detect_has_shell_body(Str text) {
  for (Str line; str_split(&text, '\n', &line);)
    for (Str part; str_split(&line, ';', &part);) {
      part = str_trim(part);
      Str word = leading_word(part);
      Str rest = str_trim(str_drop(part, word.len));
      bool is_variable = starts_with_one_of(rest, "=(.,:+?[") || str_starts(rest, STR("||=")) ||
                         str_starts(rest, STR("&&="));
      if (str_is_among(word, "done fi") && !is_variable) return true;
    }
  return false;
}

bool detect_is_command(Str word) {
  return vfs_find_command(word) ||
         str_is_among(word, "cd set local read case until trap shopt source");
}

// After `name` and any blanks.
static AmlaLanguage judge_call(Str rest) {
  Str inside = str_trim(str_drop(rest, 1));
  if (!starts_with_one_of(inside, ")")) return JAVASCRIPT;
  return starts_with_one_of(str_trim(str_drop(inside, 1)), "{(") ? SHELL : JAVASCRIPT;
}

static AmlaLanguage judge_keyword(Str word, Str rest, Str line) {
  Str next = leading_word(rest);
  Str after_next = str_trim(str_drop(rest, next.len));
  if (str_is_among(word, "if while for")) {
    if (str_is(next, "await")) return JAVASCRIPT;
    if (str_is(word, "for") && starts_with_one_of(rest, "(")) {
      // The shell has no other `for (` than this one.
      return str_starts(rest, STR("((")) ? SHELL : JAVASCRIPT;
    }
    return starts_with_one_of(rest, "(") && !detect_has_shell_body(rest) ? JAVASCRIPT : SHELL;
  }
  if (str_is(word, "function")) {
    if (starts_with_one_of(rest, "*(") || starts_with_one_of(after_next, "<")) return JAVASCRIPT;
    if (!starts_with_one_of(after_next, "(")) return SHELL;
    return str_starts(after_next, STR("()")) ? UNDECIDED : JAVASCRIPT;
  }
  if (str_is(word, "let")) {
    bool could_be_shell = has(line, "=") && !has(line, " =") && !has(line, ": ");
    return could_be_shell || starts_with_one_of(rest, "\"'") ? UNDECIDED : JAVASCRIPT;
  }
  if (str_is(word, "type")) return starts_with_one_of(after_next, "=<") ? JAVASCRIPT : SHELL;
  if (str_is_among(word, "export declare"))
    return str_is_among(next, "const let var function async class default interface type enum") ||
                   starts_with_one_of(rest, "{")
               ? JAVASCRIPT
               : SHELL;
  if (str_is(word, "return")) return JAVASCRIPT;
  return UNDECIDED;
}

static AmlaLanguage judge_assignment(Str value) {
  if (str_starts(value, STR("await ")) || str_starts(value, STR("new "))) return JAVASCRIPT;
  return starts_with_one_of(value, "$(") ? SHELL : UNDECIDED;
}

// `name.name...`: a property, unless it is a file's name.
static AmlaLanguage judge_dotted(Str text) {
  while (starts_with_one_of(text, "."))
    text = str_drop(text, 1 + leading_word(str_drop(text, 1)).len);
  return starts_with_one_of(str_trim(text), "([=+`") ? JAVASCRIPT : UNDECIDED;
}

static AmlaLanguage judge_word(Str text, Str word) {
  Str line = first_line(text);
  Str touching = str_drop(text, word.len);
  Str rest = str_trim(touching);
  if (starts_with_one_of(touching, "=")) return judge_assignment(str_drop(touching, 1));
  if (starts_with_one_of(touching, ".")) return judge_dotted(touching);
  if (str_starts(touching, STR("?.")) || str_starts(touching, STR("++"))) return JAVASCRIPT;
  if (str_is_among(word,
                   "const var await async class import try throw new switch do interface enum "
                   "abstract namespace typeof void delete using"))
    return JAVASCRIPT;
  if (str_is_among(word, "if while for function let type export declare return"))
    return judge_keyword(word, rest, line);
  if (str_starts(text, STR("time ("))) return SHELL;
  if (starts_with_one_of(str_trim(str_drop(line, word.len)), "(")) return judge_call(rest);
  if (str_starts(rest, STR("= ")) && !str_is_among(word, "echo printf")) return JAVASCRIPT;
  if (detect_is_command(word)) return SHELL;
  if (rest.data != touching.data && (starts_with_one_of(rest, "=") || str_starts(rest, STR("+="))))
    return JAVASCRIPT;
  if (ascii_is_digit(word.data[0]) && starts_with_one_of(rest, "+-*/")) return JAVASCRIPT;
  // A word and then another, or an option, is a command.
  Str argument = str_trim(str_drop(line, word.len));
  bool is_command = argument.data != touching.data &&
                    (leading_word(argument).len || starts_with_one_of(argument, "-\"'$"));
  return is_command ? SHELL : UNDECIDED;
}

// A quoted text and then `.name(`: a method of a string.
static bool calls_string_method(Str text) {
  size_t end = 1;
  while (end < text.len && text.data[end] != text.data[0]) end += text.data[end] == '\\' ? 2 : 1;
  if (end + 1 >= text.len) return false;
  Str rest = str_trim(str_drop(text, end + 1));
  return starts_with_one_of(rest, ".") && judge_dotted(rest) == JAVASCRIPT;
}

// A test, or an array.
static AmlaLanguage judge_bracket(Str line) {
  if (!str_starts(line, STR("[ ")) && !str_starts(line, STR("[[ "))) return JAVASCRIPT;
  const char *method = str_find(line, STR(" ]."));
  if (method) return judge_dotted(str_span(method + 2, line.data + line.len));
  return has(line, "].") ? UNDECIDED : SHELL;
}

static AmlaLanguage judge(Str text) {
  Str word = leading_word(text);
  if (word.len) return judge_word(text, word);
  Str line = first_line(text);
  if (str_starts(text, STR("#!")))
    return has(line, "node") || has(line, "deno") || has(line, "bun") ? JAVASCRIPT : SHELL;
  if (str_starts(text, STR("//")) || str_starts(text, STR("/*"))) return JAVASCRIPT;
  if (starts_with_one_of(text, ".")) return judge_dotted(text);
  if (starts_with_one_of(text, "[")) return judge_bracket(line);
  if (starts_with_one_of(text, "(") && has(line, "=>")) return JAVASCRIPT;
  if (str_starts(text, STR("(("))) return SHELL;
  if (starts_with_one_of(text, "'\"") && str_starts(str_drop(text, 1), STR("use strict")))
    return JAVASCRIPT;
  if (starts_with_one_of(text, "'\"`") && calls_string_method(text)) return JAVASCRIPT;
  return starts_with_one_of(text, "#$:<>") ? SHELL : UNDECIDED;
}

static AmlaLanguage shell_or_javascript(Str script) {
  enum { STATEMENTS_READ = 200 };
  for (int left = STATEMENTS_READ; left && (script = str_trim(script)).len; left--) {
    AmlaLanguage language = judge(script);
    if (language != UNDECIDED) return language;
    // On to the next statement, or into a group.
    size_t end = 0;
    if (script.data[0] != '(')
      while (end + 1 < script.len && !starts_with_one_of(str_drop(script, end), ";\n{")) end++;
    script = str_drop(script, end + 1);
  }
  return UNDECIDED;
}

AmlaLanguage detect_language(Str script, bool prefers_python) {
  enum { BYTES_READ = 64 << 10 };
  if (str_starts(script, STR("\xEF\xBB\xBF"))) script = str_drop(script, 3);
  PythonVerdict verdict = python_recognize(script);
  if (verdict == PYTHON_YES) return AMLA_LANGUAGE_PYTHON;
  script = str_take(script, BYTES_READ);
  AmlaLanguage language = shell_or_javascript(script);
  bool has_index = language == UNDECIDED && has(script, "[") && !has(script, "]=");
  if (verdict == PYTHON_POSSIBLE && prefers_python && (language == JAVASCRIPT || has_index))
    return AMLA_LANGUAGE_PYTHON;
  return language == UNDECIDED ? SHELL : language;
}
