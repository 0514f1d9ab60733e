// What grep and rg share: selecting lines and printing them with their context.
#pragma once

#include "commands/archive/gunzip.h"
#include "commands/search/words.h"
#include "commands/text/iconv/encoding.h"
#include "kernel/command.h"
#include "lib/regex/regex.h"

enum { STATUS_TROUBLE = 2 };

typedef enum { SHOW_LINES, SHOW_COUNT, SHOW_MATCHING_FILES, SHOW_OTHER_FILES, SHOW_NOTHING } Show;

// What to do with an input that holds a NUL.
typedef enum { BINARY_REPORT, BINARY_AS_TEXT, BINARY_SKIP } BinaryPolicy;

// Appends what to print for a match in `text`.
typedef void Replacer(Task *task, Buf *out, Str text, const RegexSpan *groups);

// It must come first in the command's state.
typedef struct {
  Words pattern_texts, pattern_files;
  RegexSyntax syntax;
  unsigned regex_flags;
  // Optional: sees the patterns before they are compiled. False after command_error.
  bool (*check_patterns)(Task *task, Strs *patterns);
  Show show;
  BinaryPolicy binary_policy;
  int64_t max_count, before, after, context;
  const char *separator; // between groups of lines, or NULL
  const char *input_label;
  char delimiter;
  bool ignore_case, word, whole_line, invert, only_matching, no_messages, color;
  bool with_name, null_after_name, with_number, with_offset, initial_tab;
  bool decompress, needs_utf8;

  // These are for rg.
  bool ripgrep, with_column, line_per_match, heading, trim, pass_through, multiline;
  bool count_matches, hide_zero, hide_listing;
  int64_t max_columns;
  Replacer *replace;

  Words paths; // the files of patterns, then the inputs
  Regex *regex;
  LaterWords *later_words; // or NULL
  size_t groups_needed;    // of each match in a selected line; 0 if only the line is needed
  bool bare;               // a line or a match is printed as it is, with nothing before it
  bool selected_any, failed, printed_any;

  // The input being read. `offset` and `number` are those of the next line.
  const char *name;
  int64_t offset, number, count, match_count;
  int64_t printed_to; // the offset after the last line printed, or -1
  int64_t after_left;
  int64_t nul_offset; // or -1
  int number_width;
  bool withheld; // a selected line was not printed, as it is not text
  Buf held;      // from `held_start` on, the lines that may yet be leading context
  size_t held_start;
  int64_t held_count;
  Buf whole; // the patterns from files; later all of the input, if it is needed at once
  Buf edited;
  RegexSpan *groups;
  bool has_first_match; // `groups` hold that of the selected line already
  bool doubts_utf8;     // the lines at hand must be checked before they are printed
  Gunzip gunzip;
  bool begun;
  Encoding utf16; // its `unit` is 0 unless rg found a byte order mark
  Buf carry;      // an unfinished character of that
  Buf unpacked;   // an unfinished line, after gzip or UTF-16
} Searcher;

void searcher_init(Task *task);
// Takes the first operand as the pattern, if no option gave one. False if there is none.
bool searcher_take_pattern(Task *task);
// Adds an input.
void searcher_add(Task *task, const char *path);
// Ends the command's `start`.
Flow searcher_begin(Task *task);
void searcher_complain(Task *task, const char *path, const char *why);

// The command's callbacks.
Flow searcher_unreadable(Task *task, const char *path, Err err);
Flow searcher_open(Task *task);
Flow searcher_lines(Task *task, Str lines);
Flow searcher_close(Task *task);
Flow searcher_finish(Task *task);

#define SEARCHER_CALLBACKS                                                                         \
  .usage_status = 2, .unreadable = searcher_unreadable, .lines = searcher_lines,                   \
  .close = searcher_close, .finish = searcher_finish

OptionHandler searcher_set_before, searcher_set_after, searcher_set_context,
    searcher_drop_separator;

// The options that grep and rg spell alike.
#define SEARCHER_OPTIONS                                                                           \
  OPT_LIST('e', "regexp", "PATTERN", searcher.pattern_texts, "a pattern; may be repeated"),        \
      OPT_LIST('f', "file", "FILE", searcher.pattern_files, "read patterns from FILE"),            \
      OPT_FLAG('w', "word-regexp", searcher.word, "match only whole words"),                       \
      OPT_FLAG('x', "line-regexp", searcher.whole_line, "match only whole lines"),                 \
      OPT_FLAG('v', "invert-match", searcher.invert, "select the lines that do not match"),        \
      OPT_NUMBER('m', "max-count", "NUM", searcher.max_count, "stop after NUM lines of a file"),   \
      OPT_FLAG('b', "byte-offset", searcher.with_offset, "print offsets in bytes"),                \
      OPT_FLAG('o', "only-matching", searcher.only_matching, "print only the parts that match"),   \
      OPT_CHOICE('a', "text", searcher.binary_policy, BINARY_AS_TEXT,                              \
                 "treat binary files as text"),                                                    \
      OPT_CALL('B', "before-context", "NUM", searcher_set_before, "print NUM lines before"),       \
      OPT_CALL('A', "after-context", "NUM", searcher_set_after, "print NUM lines after"),          \
      OPT_CALL('C', "context", "NUM", searcher_set_context, "print NUM lines before and after"),   \
      OPT_NO_EFFECT(0, "line-buffered", NULL, "print lines without delay, as is always done")

// From unpack.c.
Flow unpack_and_select(Task *task, Searcher *searcher, Str data);
Flow unpack_finish(Task *task, Searcher *searcher);

// From lines.c. Their lines must be fit for scan.h. The second leaves in `rest` what lies after the
// last line that it needed.
Flow select_lines(Task *task, Searcher *searcher, Str lines);
Flow select_one_by_one(Task *task, Searcher *searcher, Str *rest);

// From print.c. `mark` is ':' for selected lines and '-' for context. False if matching failed.
void print_name(Task *task, Searcher *searcher, char mark);
bool print_lines(Task *task, Searcher *searcher, Str text, char mark);
// Moves `from` past the next match in `text`, which is left in `groups`.
RegexResult next_match(Searcher *searcher, Str text, size_t *from);

// grep shows no empty match, and rg none that touches the match before.
static inline bool is_shown(const Searcher *searcher, RegexSpan match, size_t previous_end) {
  return match.end > match.start || (searcher->ripgrep && match.end != previous_end);
}
