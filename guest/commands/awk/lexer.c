#include "commands/awk/lexer.h"

#include "lib/text/escape.h"
#include "lib/text/utf8.h"

typedef struct {
  Str text;
  int token, detail;
} TokenText;

#define SPELL(text, token, detail) {{text, sizeof(text) - 1}, token, detail}

// clang-format off
static const TokenText words[] = {
  SPELL("BEGIN", TOKEN_BEGIN, 0), SPELL("END", TOKEN_END, 0),
  SPELL("BEGINFILE", TOKEN_BEGINFILE, 0), SPELL("ENDFILE", TOKEN_ENDFILE, 0),
  SPELL("function", TOKEN_FUNCTION, 0), SPELL("func", TOKEN_FUNCTION, 0),
  SPELL("if", TOKEN_IF, 0), SPELL("else", TOKEN_ELSE, 0), SPELL("while", TOKEN_WHILE, 0),
  SPELL("for", TOKEN_FOR, 0), SPELL("do", TOKEN_DO, 0), SPELL("break", TOKEN_BREAK, 0),
  SPELL("continue", TOKEN_CONTINUE, 0), SPELL("next", TOKEN_NEXT, 0),
  SPELL("nextfile", TOKEN_NEXTFILE, 0), SPELL("exit", TOKEN_EXIT, 0),
  SPELL("return", TOKEN_RETURN, 0), SPELL("delete", TOKEN_DELETE, 0), SPELL("in", TOKEN_IN, 0),
  SPELL("getline", TOKEN_GETLINE, 0), SPELL("print", TOKEN_PRINT, 0),
  SPELL("printf", TOKEN_PRINTF, 0), SPELL("switch", TOKEN_SWITCH, 0),
  SPELL("case", TOKEN_CASE, 0), SPELL("default", TOKEN_DEFAULT, 0),
#define X(name, least, kinds) SPELL(#name, TOKEN_BUILTIN, BUILTIN_##name),
  AWK_BUILTINS(X)
#undef X
};

// Longer ones come first.
static const TokenText operators[] = {
  SPELL("**=", TOKEN_UPDATE, OP_POWER), SPELL("**", '^', 0), SPELL("^=", TOKEN_UPDATE, OP_POWER),
  SPELL("+=", TOKEN_UPDATE, OP_ADD), SPELL("-=", TOKEN_UPDATE, OP_SUBTRACT),
  SPELL("*=", TOKEN_UPDATE, OP_MULTIPLY), SPELL("/=", TOKEN_UPDATE, OP_DIVIDE),
  SPELL("%=", TOKEN_UPDATE, OP_MODULO), SPELL("++", TOKEN_STEP, 1), SPELL("--", TOKEN_STEP, -1),
  SPELL("==", TOKEN_COMPARE, IS_EQUAL), SPELL("!=", TOKEN_COMPARE, IS_ANYTHING & ~IS_EQUAL),
  SPELL("<=", TOKEN_COMPARE, IS_LESS | IS_EQUAL), SPELL(">=", TOKEN_COMPARE, IS_GREATER | IS_EQUAL),
  SPELL("&&", TOKEN_AND, 0), SPELL("||", TOKEN_OR, 0), SPELL("!~", TOKEN_NO_MATCH, 0),
  SPELL(">>", TOKEN_APPEND, 0), SPELL("|&", TOKEN_COPROCESS, 0),
  SPELL("<", '<', IS_LESS), SPELL(">", '>', IS_GREATER),
};
// clang-format on

void awk_syntax_error(Awk *awk, uint32_t position, const char *format, ...) {
  enum { SHOWN = 200 };
  if (awk->failed) return;
  awk->failed = true;
  Buf where = {.heap = awk->heap}, message = {.heap = awk->heap};
  Str line = awk_locate(awk, position, &where);
  size_t column = MIN((size_t)(awk->program.text.data + position - line.data), line.len);
  size_t hidden = column > SHOWN ? column - SHOWN : 0;
  line = str_take(str_drop(line, hidden), (size_t)2 * SHOWN);
  buf_printf(&message, "%s%.*s\n%s", buf_cstr(&where), STR_ARG(line), buf_cstr(&where));
  buf_repeat(&message, ' ', utf8_length(str_take(line, column - hidden)));
  buf_text(&message, "^ ");
  va_list arguments;
  va_start(arguments, format);
  buf_vprintf(&message, format, arguments);
  va_end(arguments);
  err_printf(awk->task, "%s\n", buf_cstr(&message));
  awk->task->status = 1;
}

static size_t read_digits(Str text, int base, size_t most, uint32_t *value) {
  size_t count = 0;
  for (*value = 0; count < MIN(most, text.len); count++) {
    int digit = ascii_hex_value(text.data[count]);
    if (digit < 0 || digit >= base) break;
    *value = *value * (uint32_t)base + (uint32_t)digit;
  }
  return count;
}

// `text` follows a backslash. Returns how much of it was used.
static size_t unescape_one(Awk *awk, Buf *out, Str text) {
  if (str_starts(text, STR("\r\n"))) return 2;
  char letter = text.data[0];
  uint32_t code;
  size_t digits = read_digits(text, 8, 3, &code);
  if (digits) {
    buf_byte(out, (char)code);
    return digits;
  }
  if (letter == 'x' || letter == 'u')
    digits = read_digits(str_drop(text, 1), 16, letter == 'x' ? 2 : 8, &code);
  if (digits && letter == 'x') {
    buf_byte(out, (char)code);
  } else if (digits) {
    buf_utf8(out, code < UTF8_STRAY ? code : '?');
  } else if (escape_letter_value(letter) >= 0) {
    buf_byte(out, (char)escape_letter_value(letter));
  } else if (letter != '\n') {
    if (letter != '"' && letter != '\\')
      awk_warn(awk, "escape sequence `\\%c' treated as plain `%c'", letter, letter);
    buf_byte(out, letter);
  }
  return digits + 1;
}

size_t awk_continuation_length(Str text) {
  return str_starts(text, STR("\\\n")) ? 2 : str_starts(text, STR("\\\r\n")) ? 3 : 0;
}

// The length of the escape at the start of the text, as far as finding the text's end goes.
static size_t escape_length(Str text) { return MAX(awk_continuation_length(text), 2); }

void awk_unescape(Awk *awk, Buf *out, Str text) {
  for (size_t at = 0; at < text.len;) {
    char byte = text.data[at++];
    if (byte == '\\' && at < text.len)
      at += unescape_one(awk, out, str_drop(text, at));
    else
      buf_byte(out, byte);
  }
}

size_t awk_name_length(Str text) {
  if (text.len == 0 || ascii_is_digit(text.data[0])) return 0;
  size_t length = 0;
  while (length < text.len && ascii_is_word(text.data[length])) length++;
  // A name in a namespace, as in inplace::suffix.
  Str rest = str_drop(text, length);
  if (length == 0 || rest.len < 3 || !str_starts(rest, STR("::"))) return length;
  for (length += 2; length < text.len && ascii_is_word(text.data[length]);) length++;
  return length;
}

static Str rest_from(const AwkLexer *lexer, uint32_t position) {
  return str_drop(buf_view(&lexer->awk->program.text), position);
}

static void give_up(AwkLexer *lexer, const char *why) {
  awk_syntax_error(lexer->awk, lexer->start, "%s", why);
  lexer->token = TOKEN_EOF;
}

static size_t skip_space(Str text) {
  size_t at = 0;
  while (at < text.len) {
    char byte = text.data[at];
    if (ascii_is_blank(byte) || byte == '\r')
      at++;
    else if (byte == '\\' && awk_continuation_length(str_drop(text, at)))
      at += awk_continuation_length(str_drop(text, at));
    else
      break;
  }
  if (at < text.len && text.data[at] == '#')
    while (at < text.len && text.data[at] != '\n') at++;
  return at;
}

static size_t lex_word(AwkLexer *lexer, Str rest) {
  Str word = lexer->text = str_take(rest, awk_name_length(rest));
  lexer->token = word.len < rest.len && rest.data[word.len] == '(' ? TOKEN_CALL : TOKEN_NAME;
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    if (words[i].text.data[0] != word.data[0] || !str_equal(words[i].text, word)) continue;
    if (words[i].token == TOKEN_BUILTIN && map_get(lexer->locals, word)) break;
    lexer->token = words[i].token;
    lexer->detail = words[i].detail;
    break;
  }
  return word.len;
}

static size_t lex_string(AwkLexer *lexer, Str rest) {
  size_t at = 1;
  while (at < rest.len && rest.data[at] != '"' && rest.data[at] != '\n')
    at += rest.data[at] == '\\' ? escape_length(str_drop(rest, at)) : 1;
  if (at >= rest.len || rest.data[at] != '"') {
    give_up(lexer, "unterminated string");
    return 0;
  }
  lexer->token = TOKEN_STRING;
  lexer->text = (Str){rest.data + 1, at - 1};
  return at + 1;
}

static size_t lex_operator(AwkLexer *lexer, Str rest) {
  for (size_t i = 0; i < COUNT_OF(operators); i++) {
    if (operators[i].text.data[0] != rest.data[0] || !str_starts(rest, operators[i].text)) continue;
    lexer->token = operators[i].token;
    lexer->detail = operators[i].detail;
    return operators[i].text.len;
  }
  lexer->token = (unsigned char)rest.data[0];
  if (lexer->token == '\\')
    give_up(lexer, "backslash not last character on line");
  else if (!rest.data[0] || !strchr("\n{}()[];,+-*/%^!?:~$=|@", lexer->token))
    give_up(lexer, "invalid character in expression");
  return 1;
}

void awk_lex(AwkLexer *lexer) {
  lexer->start = lexer->end += (uint32_t)skip_space(rest_from(lexer, lexer->end));
  Str rest = rest_from(lexer, lexer->start);
  if (work_interrupted(4)) lexer->awk->failed = true;
  if (rest.len == 0 || lexer->awk->failed) {
    lexer->token = TOKEN_EOF;
    return;
  }
  char first = rest.data[0];
  size_t length;
  if (ascii_is_digit(first) || (first == '.' && rest.len > 1 && ascii_is_digit(rest.data[1]))) {
    lexer->token = TOKEN_NUMBER;
    length = awk_parse_constant(rest, &lexer->number);
  } else if (ascii_is_word(first)) {
    length = lex_word(lexer, rest);
  } else {
    length = first == '"' ? lex_string(lexer, rest) : lex_operator(lexer, rest);
  }
  lexer->end += (uint32_t)length;
}

void awk_lex_regex(AwkLexer *lexer) {
  Str rest = rest_from(lexer, lexer->start + 1);
  size_t members = SIZE_MAX; // where the members of an open bracket expression start
  for (size_t at = 0; at < rest.len && rest.data[at] != '\n'; at++) {
    char byte = rest.data[at];
    bool in_brackets = members != SIZE_MAX;
    if (byte == '\\') {
      at += escape_length(str_drop(rest, at)) - 1;
    } else if (byte == '/' && !in_brackets) {
      lexer->text = str_take(rest, at);
      lexer->end = lexer->start + (uint32_t)at + 2;
      return;
    } else if (byte == '[' && !in_brackets) {
      members = at + (str_starts(str_drop(rest, at), STR("[^")) ? 2 : 1);
    } else if (str_starts(str_drop(rest, at), STR("[:"))) {
      size_t end = at + 2;
      while (end < rest.len && ascii_is_alpha(rest.data[end])) end++;
      if (str_starts(str_drop(rest, end), STR(":]"))) at = end + 1;
    } else if (byte == ']' && at != members) {
      members = SIZE_MAX;
    }
  }
  give_up(lexer, "unterminated regexp");
}
