// Reads a script as Python's tokens. A statement that only Python has decides at once, and so does
// anything that Python could not have. Smaller signs count if the whole script could be Python.
#include "python/python.h"

#include "detect.h"
#include "js/js.h"

typedef enum { END, NEWLINE, NAME, NUMBER, STRING, SYMBOL, FOREIGN } Kind;

typedef struct {
  Kind kind;
  Str text;
  bool is_spaced; // there are blanks before it
} Token;

typedef struct {
  Str rest;
  int depth; // of brackets
  bool has_comment, has_sign, has_javascript_name, has_shell_body;
} Reader;

static const char keywords[] =
    "and as assert async await break case class continue def del elif else except finally for from "
    "global if import in is lambda match nonlocal not or pass raise return try type while with "
    "yield";
// JavaScript has none of these, unless a tool or an earlier script has made it.
static const char functions[] =
    "abs all any bin dict dir divmod enumerate float help hex input int "
    "isinstance len list max min open ord chr pow print range repr round "
    "set sorted str sum tuple type zip call_tool list_tools describe_tool "
    "search_tools exit";

static bool is_name_byte(char c) { return ascii_is_word(c) || c < 0; }

static bool is_symbol(Token token, const char *symbols) {
  return token.kind == SYMBOL && str_is_among(token.text, symbols);
}

static bool is_word(Token token, const char *words) {
  return token.kind == NAME && str_is_among(token.text, words);
}

// The size of the string whose quote is at `at`, with all before it, or 0 if it does not end.
static size_t string_end(Str text, size_t at) {
  Str from = str_drop(text, at);
  bool is_triple = str_starts(from, STR("'''")) || str_starts(from, STR("\"\"\""));
  Str quote = str_take(from, is_triple ? 3 : 1);
  for (at += quote.len; at < text.len && (is_triple || text.data[at] != '\n'); at++) {
    if (str_starts(str_drop(text, at), quote)) return at + quote.len;
    if (text.data[at] == '\\') at += 1 + (at + 1 < text.len && text.data[at + 1] == '\r');
  }
  return 0;
}

static void skip_blanks(Reader *reader) {
  for (Str *rest = &reader->rest; rest->len;) {
    char c = rest->data[0];
    size_t size = 0;
    if (c == '#') {
      reader->has_comment = true;
      while (size < rest->len && rest->data[size] != '\n') size++;
    } else if (c == '\\' && rest->len > 1 && ascii_is_space(rest->data[1])) {
      size = str_starts(*rest, STR("\\\r\n")) ? 3 : 2;
    } else if (ascii_is_space(c) && (c != '\n' || reader->depth > 0)) {
      size = 1;
    } else {
      return;
    }
    *rest = str_drop(*rest, size);
  }
}

static Kind measure_symbol(Str text, size_t *size) {
  Str pair = str_take(text, 2);
  if (str_is_among(pair, "&& || => ++ /*") || str_is_among(str_take(text, 3), "=== !=="))
    return FOREIGN;
  *size = str_is_among(pair, "== != <= >= := -> += -= *= /= |= ** // << >>") ? 2 : 1;
  return *size == 2 || (text.data[0] && strchr("()[]{}.,:;=+-*/%<>&|^~@", text.data[0])) ? SYMBOL
                                                                                         : FOREIGN;
}

static Kind measure(Str text, size_t *size) {
  if (text.len == 0) return END;
  while (*size < text.len && is_name_byte(text.data[*size])) ++*size;
  bool is_quoted = *size < text.len && (text.data[*size] == '"' || text.data[*size] == '\'');
  if (is_quoted && (*size == 0 || str_is_among(str_take(text, *size), "f r b u F R B fr rf br rb")))
    return (*size = string_end(text, *size)) ? STRING : FOREIGN;
  if (*size) return ascii_is_digit(text.data[0]) ? NUMBER : NAME;
  *size = 1;
  return text.data[0] == '\n' ? NEWLINE : measure_symbol(text, size);
}

static Token next(Reader *reader) {
  const char *before = reader->rest.data;
  skip_blanks(reader);
  size_t size = 0;
  Kind kind = measure(reader->rest, &size);
  Token token = {kind, str_take(reader->rest, size), reader->rest.data != before};
  reader->rest = str_drop(reader->rest, token.text.len);
  reader->depth += is_symbol(token, "( [ {") - is_symbol(token, ") ] }");
  if (reader->depth == 0 && is_symbol(token, ";")) token.kind = NEWLINE;
  if (reader->depth < 0 || is_symbol(token, ";")) token.kind = FOREIGN;
  return token;
}

static bool is_operand(Token token) {
  return token.kind == NUMBER || token.kind == STRING ||
         (token.kind == NAME && !is_word(token, keywords));
}

// As in `const x`, `echo "hi"` or `) {`.
static bool cannot_follow(Token previous, Token token) {
  if (previous.kind == STRING && token.kind == STRING) return false;
  return (is_operand(previous) || is_symbol(previous, ") ] }")) &&
         (is_operand(token) || is_symbol(token, "{"));
}

// import NAME(.NAME)* [as NAME | , NAME], from NAME(.NAME)* import, or [async] def NAME(
static bool is_python_statement(Reader reader) {
  Token first = next(&reader), token = next(&reader);
  if (is_word(first, "async")) first = token, token = next(&reader);
  if (is_word(first, "def")) return token.kind == NAME && is_symbol(next(&reader), "( [");
  if (!is_word(first, "import from") || token.kind != NAME) return false;
  while (is_symbol(token = next(&reader), "."))
    if (next(&reader).kind != NAME) return false;
  if (is_word(first, "from")) return is_word(token, "import");
  if (is_symbol(token, ",")) return next(&reader).kind == NAME;
  return token.kind <= NEWLINE || is_word(token, "as");
}

static bool starts_otherwise(Token first, Token second) {
  if (first.kind == SYMBOL) return !is_symbol(first, "( [ - * @");
  if (first.kind != NAME || is_word(first, keywords) || second.kind <= NEWLINE) return false;
  // A command, with options or redirections.
  if (is_symbol(second, "<<")) return true;
  return second.is_spaced && !is_symbol(second, "= += -= *= (") && detect_is_command(first.text);
}

static bool is_sign(const Reader *reader, Token before, Token previous, Token token) {
  if (token.kind == STRING) return is_name_byte(token.text.data[0]);
  if (is_symbol(previous, ".")) return false;
  if (is_symbol(token, "("))
    return is_word(previous, functions) && !is_symbol(before, ".") && !js_has_global(previous.text);
  if (is_symbol(token, "="))
    return reader->depth > 0 && previous.kind == NAME && is_symbol(before, "( ,");
  if (is_symbol(token, ":"))
    return is_symbol(previous, "[") || (is_symbol(before, "[") && is_operand(previous));
  // These words may also be keys in JavaScript.
  if (is_word(previous, "for if")) return reader->depth > 0 && token.kind == NAME;
  if (is_word(previous, "and or not lambda is raise assert del"))
    return is_operand(token) && !is_symbol(before, ".");
  return is_word(token, "True False None") || (is_word(token, "else") && is_operand(previous));
}

static bool is_javascript_name(Token before, Token previous, Token token) {
  if (is_symbol(token, ":")) return previous.kind == NAME && is_symbol(before, "{");
  return is_word(token,
                 "true false null undefined JSON Math Object Promise require process length");
}

// It decides at once, so that a mistake further on is reported in Python's words.
static bool calls_print(const Reader *reader, Token first, Token second, Token third) {
  return is_word(first, "print") && is_symbol(second, "(") && !is_symbol(third, ")") &&
         !str_find(reader->rest, STR("function")) && !js_has_global(first.text);
}

// PYTHON_POSSIBLE if it does not decide.
static PythonVerdict read_statement(Reader *reader) {
  if (is_python_statement(*reader)) return PYTHON_YES;
  Reader ahead = *reader;
  Token first = next(&ahead), second = next(&ahead), third = next(&ahead);
  if (starts_otherwise(first, second)) return PYTHON_NO;
  if (!reader->has_sign && calls_print(reader, first, second, third)) return PYTHON_YES;
  // The shell also has `DEBUG=True` and `words=(a or b)`.
  bool could_be_shell = is_symbol(second, "= +=") && !second.is_spaced &&
                        (is_symbol(third, "(") || next(&ahead).kind <= NEWLINE);
  bool opens_block = is_word(first, "async class for if match try while with");
  Token before = {0}, previous = {0};
  for (Token token; (token = next(reader)).kind > NEWLINE; before = previous, previous = token) {
    if (token.kind == FOREIGN || cannot_follow(previous, token)) return PYTHON_NO;
    if (is_word(before, "console") && is_word(token, "log error")) return PYTHON_NO;
    if (opens_block && reader->depth == 0 && is_symbol(token, ":") && !reader->has_shell_body) {
      reader->has_shell_body = detect_has_shell_body(reader->rest);
      if (!reader->has_shell_body) return PYTHON_YES;
    }
    if (!could_be_shell && is_sign(reader, before, previous, token)) {
      // An f-string may hold its own quotes, which would mislead the rest of this reading.
      if (token.kind == STRING && reader->depth > 0) return PYTHON_YES;
      reader->has_sign = true;
    }
    reader->has_javascript_name |= is_javascript_name(before, previous, token);
  }
  // JavaScript has no such comment, and the shell no such statement.
  reader->has_sign |= reader->has_comment && first.kind == NAME &&
                      ((is_symbol(second, "=") && second.is_spaced) ||
                       (is_symbol(second, "(") && !is_symbol(third, ")")));
  return PYTHON_POSSIBLE;
}

PythonVerdict python_recognize(Str script) {
  if (str_starts(script, STR("#!"))) {
    Str line = {"", 0};
    str_split(&script, '\n', &line);
    return str_find(line, STR("python")) ? PYTHON_YES : PYTHON_NO;
  }
  for (Reader reader = {.rest = script};;) {
    PythonVerdict verdict = read_statement(&reader);
    if (verdict != PYTHON_POSSIBLE) return verdict;
    if (reader.rest.len > 0) continue;
    return reader.has_sign ? PYTHON_YES : reader.has_javascript_name ? PYTHON_NO : PYTHON_POSSIBLE;
  }
}
