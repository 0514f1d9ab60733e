// The state of one run of awk, and what the parts of the interpreter offer each other.
#pragma once

#include "commands/awk/array.h"
#include "commands/awk/program.h"
#include "commands/kit/paths.h"

// The gawk whose behaviour this follows.
#define AWK_GAWK_VERSION "5.4.1"
#define AWK_TIME_FORMAT "%a %b %e %H:%M:%S %Z %Y"

typedef enum {
  SPLIT_BLANKS,
  SPLIT_BYTE,
  SPLIT_CHARACTERS,
  SPLIT_REGEX,
  SPLIT_CONTENT, // FPAT
  SPLIT_WIDTHS,
  SPLIT_CSV
} SplitMode;

typedef struct {
  size_t skip, width;
} AwkWidth;

typedef struct {
  SplitMode mode;
  char byte, other_byte; // either one separates
  Regex *regex;
  VEC(AwkWidth) widths;
} AwkSplitter;

// The parts of a text that have been found so far.
typedef struct {
  Strs parts;
  size_t scanned;
  bool complete;
  Buf decoded; // holds CSV fields that had quotes
} AwkSplit;

// $0 and its fields.
typedef struct {
  Str text; // in an input's buffer, or else in `own`; 16 more bytes can be read
  Buf own;
  Value value; // the text as a value, or VALUE_NONE until that is wanted
  AwkSplit split;
  VEC(Value) assigned; // empty, or one for each field: its new value or VALUE_NONE
  bool stale;          // a field has changed since `text` was made
} AwkRecord;

typedef struct {
  File *file;
  Str window;        // what has been peeked and not yet used
  size_t used;       // what has been used and not yet consumed
  bool started;      // a record has been read
  size_t too_little; // while waiting: how many bytes are known not to be enough
  bool at_end;       // nothing follows the window
} AwkReader;

typedef enum { RECORDS_BYTE, RECORDS_PARAGRAPH, RECORDS_REGEX, RECORDS_CSV } RecordMode;

typedef enum { INPUT_BETWEEN, INPUT_OPENED, INPUT_READING, INPUT_DRAINED } InputPhase;

// The files that ARGV names.
typedef struct {
  AwkReader reader;
  InputPhase phase;
  int64_t next_argument;
  bool had_file, skip;
  Err open_error;
  char *path;
  bool in_place, editing; // -i inplace, and whether `edited` is taking the output
  Buf edited;
} AwkInput;

// A file or command that a redirection opened.
typedef struct {
  AwkRedirect kind;
  Str name;
  AwkReader reader;
  File *writer;
  uint64_t written;
  Task *child;
} AwkStream;

typedef struct {
  uint32_t return_to, base;
  bool is_hook;
} AwkFrame;

typedef enum { PHASE_BEGIN, PHASE_MAIN, PHASE_END, PHASE_CLOSING } AwkPhase;

// Where a character lies in a long string that is not ASCII, so that a loop over it is linear.
typedef struct {
  Value string;
  size_t length, character, offset;
} AwkCursor;

typedef struct Awk {
  Task *task;
  Heap *heap;
  AwkProgram program;
  Value *globals;

  VEC(Value) stack; // `count` is up to date only while the machine is not running
  VEC(AwkFrame) frames;
  const AwkInstruction *at; // the instruction being run, or to be run next
  AwkPhase phase;
  int comparing; // how many comparison functions are running
  bool failed;
  bool converting; // a number is going through CONVFMT or OFMT
  Value copy;      // the place for what must be committed
  size_t copied_field;

  AwkRecord record;
  Value missing_field; // an empty string
  AwkSplitter splitter;
  AwkVariable split_by; // FS, FPAT or FIELDWIDTHS
  RecordMode record_mode;
  char record_byte;
  Regex *record_regex;
  bool csv, ignore_case;
  bool bytes;                  // each byte is a character
  Value texts[VAR_IGNORECASE]; // the variables that act, as strings

  AwkInput input;
  Map streams;            // by a byte for the kind, and then the name
  AwkStream *latest_read; // of the streams, only this one's reader may be unsettled
  size_t command_writers;
  Buf held;    // standard output, while commands that are written to may write there first
  Task *child; // of system()

  Map regexes[2]; // compiled from strings, by whether case is ignored
  Buf scratch, digits, padded, unreturned, outgoing, stream_key;
  AwkSplit parts; // for split() and patsplit()
  AwkCursor cursor;
  VEC(Value) group_keys; // for match(), made with `group_keys_subsep`
  Value group_keys_subsep;
  double seed;
  struct AwkRandom *random; // NULL until it is needed
} Awk;

// errors.c. After a failure, callers go on with harmless values, and the machine soon stops.
void awk_fail(Awk *awk, const char *format, ...) PRINTF_LIKE(2, 3);
void awk_warn(Awk *awk, const char *format, ...) PRINTF_LIKE(2, 3);
// Starts a message with "awk: cmd. line:1: ", and returns that line of the program.
Str awk_locate(const Awk *awk, uint32_t position, Buf *message);
void awk_set_errno(Awk *awk, const char *text);
// Sets PROCINFO["errno"] too.
void awk_set_system_error(Awk *awk, Err err);

// convert.c
double awk_to_number_slow(Value value);
static inline double to_number(Value value) {
  return LIKELY(is_number(value)) ? as_number(value) : awk_to_number_slow(value);
}
bool awk_is_true(Value value);
// `format` is VAR_CONVFMT or VAR_OFMT.
void awk_write_value(Awk *awk, Buf *out, Value value, AwkVariable format);
void awk_convert_to_text(Awk *awk, Value *value);
// Turns the value into a string where it lies, and gives its text.
static inline Str to_text(Awk *awk, Value *value) {
  if (UNLIKELY(!is_text(*value))) awk_convert_to_text(awk, value);
  return as_text(*value);
}
// These give one of IS_LESS and its like.
static inline unsigned awk_compare_numbers(double a, double b) {
  if (a < b) return IS_LESS;
  if (a > b) return IS_GREATER;
  return a == b ? IS_EQUAL : IS_UNORDERED;
}
unsigned awk_compare(Awk *awk, Value a, Value b);
int awk_compare_texts(const Awk *awk, Str a, Str b);
void awk_write_case(const Awk *awk, Buf *out, Str text, bool upper);
size_t awk_character_count(const Awk *awk, Str text);
// The size of the first `count` characters, or of all if there are fewer.
size_t awk_character_offset(const Awk *awk, Str text, size_t count);
// The offset after the character at `at`, which at the end is one past it.
size_t awk_after_character(const Awk *awk, Str text, size_t at);

// operations.c
void awk_fail_as_scalar(Awk *awk, Value array);

// variables.c
void awk_variables_create(Awk *awk);
void awk_variables_import(Awk *awk, char *const *operands, int count);
VarRef awk_global(Awk *awk, Str name);
// These take over the count of `value`.
void awk_assign(Awk *awk, VarRef variable, Value value);
static inline void awk_set(Awk *awk, AwkVariable variable, Value value) {
  store(awk->heap, &awk->globals[variable], value);
}
// Follows FS, RS and their like.
void awk_choose_separators(Awk *awk);
static inline bool awk_mentions(const Awk *awk, AwkVariable variable) {
  return awk->program.mentioned >> variable & 1;
}
// False if the text is not NAME=VALUE.
bool awk_assign_text(Awk *awk, Str assignment);
// A string in ENVIRON or PROCINFO, or NULL. `key` ends in a NUL.
const char *awk_setting(Awk *awk, AwkVariable array, Str key);

// Whether PROCINFO has `key`, for the stream `name` or for all.
bool awk_has_stream_setting(Awk *awk, Str name, const char *key);

// patterns.c
unsigned awk_regex_flags(const Awk *awk, bool ignore_case);
// A typed regular expression. `compiled` may be NULL.
Value awk_regex_value(Awk *awk, Str text, Regex *compiled);
// NULL after a failure.
Regex *awk_compile_regex(Awk *awk, Str pattern, bool ignore_case);
// Valid until the next call.
Regex *awk_regex(Awk *awk, Value *pattern);
bool awk_matches(Awk *awk, Value *pattern, Str subject);
bool awk_search(Awk *awk, Regex *regex, Str subject, size_t from, RegexSpan *spans, size_t count);
// The first match that is not empty.
bool awk_search_filled(Awk *awk, Regex *regex, Str subject, size_t from, RegexSpan *span);
// The count of replacements, which are made in `target`.
size_t awk_substitute(Awk *awk, Value *arguments, Value *target, bool global);
Value awk_gensub(Awk *awk, Value *arguments, size_t count);
Value awk_match(Awk *awk, Value *arguments, size_t count);

// split.c
// Picks the mode for a value of FS. The caller gives SPLIT_REGEX its expression.
void awk_splitter_choose(AwkSplitter *splitter, Value separator);
bool awk_splitter_set_widths(Heap *heap, AwkSplitter *splitter, Str widths);
static inline void awk_split_reset(AwkSplit *split) {
  split->parts.count = split->scanned = 0;
  split->complete = false;
}
// Goes on until there are `wanted` parts, or no more. 16 bytes past `text` must be readable.
void awk_split(Awk *awk, const AwkSplitter *splitter, Str text, AwkSplit *split, size_t wanted);
Value awk_split_builtin(Awk *awk, Value *arguments, size_t count, bool by_content);

// record.c
// `text` is borrowed until awk_record_detach, which comes before each step ends.
void awk_record_borrow(Awk *awk, Str text);
void awk_record_detach(Awk *awk);
Str awk_record_text(Awk *awk);
size_t awk_field_count(Awk *awk);
Value awk_field(Awk *awk, size_t index);
double awk_field_number(Awk *awk, size_t index);
// Takes over the count of `value`.
void awk_set_field(Awk *awk, size_t index, Value value);
void awk_set_field_count(Awk *awk, size_t count);

// reader.c
Io awk_read(Awk *awk, AwkReader *reader, Str *record);
// Consumes what was used. This comes before each step ends, and before anything else reads the
// file.
void awk_reader_settle(AwkReader *reader);
void awk_readers_settle(Awk *awk);

// input.c
typedef enum { READ_RECORD, READ_END, READ_WAIT, READ_BEGIN_FILE, READ_END_FILE } ReadResult;
// After READ_BEGIN_FILE and READ_END_FILE, run that hook and ask again.
ReadResult awk_input_next(Awk *awk, Str *record);
void awk_input_finish_edit(Awk *awk);

// streams.c. Those that return a bool give false if they must be called again after a wait.
void awk_print(Awk *awk, Value *arguments, size_t count, AwkRedirect redirect, bool formatted);
Io awk_stream_read(Awk *awk, AwkRedirect redirect, Str name, Str *record);
bool awk_close(Awk *awk, Value *arguments, size_t count, int *status);
bool awk_close_all(Awk *awk);
bool awk_system(Awk *awk, Str command, int *status);
// An empty name means all.
int awk_flush(Awk *awk, Str name);
void awk_flush_held(Awk *awk);

// printf.c
void awk_format(Awk *awk, Buf *out, Str format, Value *arguments, size_t count);
void awk_write_number(Awk *awk, Buf *out, double number, AwkVariable format);

// natural_order.c
typedef VEC(AwkEntry) AwkEntries;
// The entries are borrowed, and the caller frees the list. The first `text_keys` are those that
// gawk would keep as strings.
AwkEntries awk_natural_order(Awk *awk, const AwkArray *array, size_t *text_keys);

// order.c
// A list of the keys, in the order of `for (key in array)`.
AwkArray *awk_keys(Awk *awk, AwkArray *array);
Value awk_sort_builtin(Awk *awk, Value *arguments, size_t count, bool by_index);

// builtins.c. The arguments may be converted where they lie. VALUE_NONE: wait, and call again.
Value awk_builtin(Awk *awk, AwkBuiltin builtin, Value *arguments, size_t count);

// For an indirect call, whose arguments were compiled as for one of the program's functions. Gives
// BUILTIN_COUNT after a failure.
AwkBuiltin awk_prepare_builtin(Awk *awk, Str name, Value *arguments, size_t count);

// random.c
double awk_random(Awk *awk);

// machine.c
Step awk_run(Awk *awk);
// Runs a function to its end, for a sort. Takes over the arguments' counts.
double awk_call_comparison(Awk *awk, const AwkFunction *function, const Value arguments[4]);
const AwkFunction *awk_find_function(const Awk *awk, Str name);
