#include "utilities/test.h"

#include "kernel/command.h"
enum { NESTING_MAX = 1000 };

char test_unary_operator(Str word) {
  if (word.len != 2 || word.data[0] != '-' || !word.data[1]) return 0;
  return strchr("abcdefghknoprstuvwxzGLNORS", word.data[1]) ? word.data[1] : (char)0;
}

static bool test_stat(char letter, const Stat *stat) {
  switch (letter) {
  case 'a':
  case 'e': return true;
  case 'c': return stat->type == NODE_DEVICE;
  case 'd': return stat->type == NODE_FOLDER;
  case 'f': return stat->type == NODE_FILE;
  case 'p': return stat->type == NODE_PIPE;
  case 's': return stat->size > 0;
  case 'u': return stat->mode & 04000;
  case 'g': return stat->mode & 02000;
  case 'k': return stat->mode & 01000;
  case 'G':
  case 'O': return stat->uid == VFS_UID;
  case 'N': return stat->mtime > stat->atime;
  default: return false; // there are no block devices or sockets
  }
}

bool test_unary(const Tester *tester, char letter, const char *operand) {
  Stat stat;
  switch (letter) {
  case 'n': return operand[0] != '\0';
  case 'z': return operand[0] == '\0';
  case 't': return false; // nothing is a terminal
  case 'o':
  case 'v':
  case 'R': return tester->ask_shell && tester->ask_shell(tester->shell, letter, operand);
  case 'r':
  case 'w':
  case 'x':
    return !task_stat(tester->task, operand, &stat) &&
           !vfs_access(&tester->task->place, operand,
                       letter == 'r'   ? ACCESS_READ
                       : letter == 'w' ? ACCESS_WRITE
                                       : ACCESS_EXECUTE);
  case 'h':
  case 'L': return !vfs_lstat(&tester->task->place, operand, &stat) && stat.type == NODE_LINK;
  default: return !task_stat(tester->task, operand, &stat) && test_stat(letter, &stat);
  }
}

TestBinary test_binary_operator(Str word) {
  static const char names[][3] = {"eq", "ne", "lt", "le", "gt", "ge", "nt", "ot", "ef"};
  if (word.len == 3 && word.data[0] == '-') {
    for (size_t i = 0; i < COUNT_OF(names); i++)
      if (word.data[1] == names[i][0] && word.data[2] == names[i][1])
        return (TestBinary)(TEST_EQ + i);
  }
  if (str_equal(word, STR("=")) || str_equal(word, STR("=="))) return TEST_SAME_TEXT;
  if (str_equal(word, STR("!="))) return TEST_OTHER_TEXT;
  if (str_equal(word, STR("<"))) return TEST_BEFORE;
  return str_equal(word, STR(">")) ? TEST_AFTER : TEST_NOT_BINARY;
}

static TestResult result_of(bool value) { return value ? TEST_TRUE : TEST_FALSE; }

static bool read_integer(const Tester *tester, const char *text, int64_t *value) {
  Str digits = str_from(text);
  while (digits.len && ascii_is_space(digits.data[0])) digits = str_drop(digits, 1);
  while (digits.len && ascii_is_blank(digits.data[digits.len - 1])) digits.len--;
  if (str_to_int(digits, value)) return true;
  buf_printf(tester->error, "%s: integer expression expected", text);
  return false;
}

static bool is_newer(const Stat *a, const Stat *b) {
  return a->mtime != b->mtime ? a->mtime > b->mtime : a->mtime_ns > b->mtime_ns;
}

static bool compare_files(const Tester *tester, TestBinary op, const char *left,
                          const char *right) {
  Stat a;
  Stat b;
  bool has_a = !task_stat(tester->task, left, &a);
  bool has_b = !task_stat(tester->task, right, &b);
  if (op == TEST_NEWER) return has_a && (!has_b || is_newer(&a, &b));
  if (op == TEST_OLDER) return has_b && (!has_a || is_newer(&b, &a));
  return has_a && has_b && a.inode == b.inode;
}

TestResult test_binary(const Tester *tester, TestBinary op, const char *left, const char *right) {
  switch (op) {
  case TEST_SAME_TEXT: return result_of(strcmp(left, right) == 0);
  case TEST_OTHER_TEXT: return result_of(strcmp(left, right) != 0);
  case TEST_BEFORE: return result_of(strcmp(left, right) < 0);
  case TEST_AFTER: return result_of(strcmp(left, right) > 0);
  case TEST_NEWER:
  case TEST_OLDER:
  case TEST_SAME_FILE: return result_of(compare_files(tester, op, left, right));
  default: break;
  }
  int64_t a = 0;
  int64_t b = 0;
  if (!read_integer(tester, left, &a) || !read_integer(tester, right, &b)) return TEST_ERROR;
  return result_of(test_integers(op, a, b));
}

typedef struct {
  const Tester *tester;
  char *const *words;
  size_t left, depth;
  bool bracket, failed;
} Parser;

// Only the first error is reported.
PRINTF_LIKE(2, 3) static bool fail(Parser *parser, const char *format, ...) {
  va_list args;
  va_start(args, format);
  if (!parser->failed) buf_vprintf(parser->tester->error, format, args);
  va_end(args);
  parser->failed = true;
  parser->left = 0;
  return false;
}

static bool word_is(const Parser *parser, size_t index, const char *text) {
  return index < parser->left && strcmp(parser->words[index], text) == 0;
}

static const char *take(Parser *parser) {
  parser->left--;
  return *parser->words++;
}

static bool accept(Parser *parser, const char *text) {
  return word_is(parser, 0, text) && take(parser);
}

static bool parse_unary(Parser *parser) {
  const char *word = take(parser);
  char letter = test_unary_operator(str_from(word));
  if (!letter) return fail(parser, "%s: unary operator expected", word);
  return test_unary(parser->tester, letter, take(parser));
}

static TestBinary next_binary(const Parser *parser) {
  return parser->left >= 3 ? test_binary_operator(str_from(parser->words[1])) : TEST_NOT_BINARY;
}

static bool parse_binary(Parser *parser, TestBinary op) {
  TestResult result = test_binary(parser->tester, op, parser->words[0], parser->words[2]);
  parser->words += 3;
  parser->left -= 3;
  if (result == TEST_ERROR) {
    parser->failed = true;
    parser->left = 0;
  }
  return result == TEST_TRUE;
}

static bool parse_or(Parser *parser);

static bool parse_parentheses(Parser *parser) {
  if (++parser->depth > NESTING_MAX) return fail(parser, "nested more than %d deep", NESTING_MAX);
  bool value = parse_or(parser);
  parser->depth--;
  if (accept(parser, ")")) return value;
  if (!parser->left && !parser->bracket) return fail(parser, "`)' expected");
  return fail(parser, "`)' expected, found %s", parser->left ? parser->words[0] : "]");
}

// primary: "(" or ")" | word binary word | unary word | word
static bool parse_primary(Parser *parser) {
  if (!parser->left) return fail(parser, "argument expected");
  if (accept(parser, "(")) return parse_parentheses(parser);
  TestBinary op = next_binary(parser);
  if (op) return parse_binary(parser, op);
  if (parser->left >= 2 && test_unary_operator(str_from(parser->words[0])))
    return parse_unary(parser);
  return take(parser)[0] != '\0';
}

// and: "!"* primary ("-a" and)?
static bool parse_and(Parser *parser) {
  bool value = true;
  do {
    bool negated = false;
    while (accept(parser, "!")) negated = !negated;
    if (parse_primary(parser) == negated) value = false;
  } while (accept(parser, "-a"));
  return value;
}

// or: and ("-o" or)?
static bool parse_or(Parser *parser) {
  bool value = false;
  do {
    if (parse_and(parser)) value = true;
  } while (accept(parser, "-o"));
  return value;
}

// POSIX decides the meaning of up to four words by their number.
static bool parse_counted(Parser *parser) {
  size_t count = parser->left;
  if (count <= 1) return count == 1 && take(parser)[0] != '\0';
  if (count > 4) return parse_or(parser);
  if (count == 3) {
    TestBinary op = next_binary(parser);
    if (op) return parse_binary(parser, op);
    if (word_is(parser, 1, "-a") || word_is(parser, 1, "-o")) {
      bool left = take(parser)[0] != '\0';
      bool both = take(parser)[1] == 'a';
      bool right = take(parser)[0] != '\0';
      return both ? left && right : left || right;
    }
  }
  if (accept(parser, "!")) return !parse_counted(parser);
  if (count == 2) return parse_unary(parser);
  if (word_is(parser, count - 1, ")") && accept(parser, "(")) {
    parser->left--;
    return parse_counted(parser);
  }
  if (count == 3) return fail(parser, "%s: binary operator expected", parser->words[1]);
  return parse_or(parser);
}

TestResult test_evaluate(const Tester *tester, bool bracket, size_t count, char *const *words) {
  Parser parser = {.tester = tester, .words = words, .left = count, .bracket = bracket};
  if (bracket) {
    if (count && word_is(&parser, count - 1, "]"))
      parser.left--;
    else
      fail(&parser, "missing `]'");
  }
  bool value = parse_counted(&parser);
  if (parser.left && parser.words[0][0] == '-')
    fail(&parser, "syntax error: `%s' unexpected", parser.words[0]);
  if (parser.left) fail(&parser, "too many arguments");
  return parser.failed ? TEST_ERROR : result_of(value);
}

static Flow start(Task *task) {
  Buf error = {.heap = &task->heap};
  Tester tester = {.task = task, .error = &error};
  bool bracket = task->name[0] == '[';
  TestResult result = test_evaluate(&tester, bracket, (size_t)task->argc, task->argv);
  if (result == TEST_ERROR) command_error(task, 0, "%s", buf_cstr(&error));
  task->status = (int)result;
  return FLOW_EXIT;
}

#define SUMMARY                                                                                    \
  "check files and compare values\n"                                                               \
  "Files: -e -f -d -L -s -r -w -x FILE, and FILE -nt -ot -ef FILE.\n"                              \
  "Text: -z -n TEXT, and TEXT = != < > TEXT. Integers: -eq -ne -lt -le -gt -ge.\n"                 \
  "Combine them with ! -a -o and ( )."

const Command cmd_test = {.name = "test",
                          .usage = "EXPRESSION",
                          .summary = SUMMARY,
                          .flags = COMMAND_OWN_PARSER,
                          .start = start};

const Command cmd_bracket = {.name = "[",
                             .usage = "EXPRESSION ]",
                             .summary = SUMMARY,
                             .flags = COMMAND_OWN_PARSER,
                             .start = start};
