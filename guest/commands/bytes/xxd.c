#include "commands/bytes/rows.h"
#include "commands/bytes/xxd_revert.h"

enum { COLUMNS_MAX = 256 };

typedef struct {
  Rows rows;
  bool autoskip, bits, capitalize, decimal, little_endian, include, plain, reverse, upper;
  int64_t columns, group, offset, seek;
  const char *name, *columns_text, *group_text, *length_text, *offset_text, *seek_text;
  size_t zero_rows; // in the present run
  uint64_t shown;
  Revert revert;
} State;

static const Option options[] = {
    OPT_FLAG('a', "autoskip", autoskip, "put * for a run of lines of zeros"),
    OPT_FLAG('b', "bits", bits, "show binary digits"),
    OPT_TEXT('c', "cols", "N", columns_text, "show N bytes on each line"),
    OPT_FLAG('C', "capitalize", capitalize, "with -i, put names in capitals"),
    OPT_FLAG('d', NULL, decimal, "show offsets in decimal"),
    OPT_FLAG('e', NULL, little_endian, "show groups as little-endian numbers"),
    OPT_TEXT('g', "groupsize", "N", group_text, "put N bytes in each group"),
    OPT_FLAG('i', "include", include, "write a C array"),
    OPT_TEXT('l', "len", "N", length_text, "show at most N bytes"),
    OPT_TEXT('n', "name", "NAME", name, "with -i, the array's name"),
    OPT_TEXT('o', "offset", "N", offset_text, "add N to the offsets shown"),
    OPT_FLAG('p', "plain", plain, "show only the digits"),
    OPT_FLAG('r', "revert", reverse, "turn a dump back into bytes"),
    OPT_TEXT('s', "seek", "N", seek_text, "start at offset N, or for -N, from the end"),
    OPT_FLAG('u', NULL, upper, "use capital digits"),
    {0}};

static const char *hex_digits(const State *xxd) {
  return xxd->upper ? "0123456789ABCDEF" : "0123456789abcdef";
}

static inline char *write_hex(char *at, const char *digits, unsigned char byte) {
  at[0] = digits[byte >> 4];
  at[1] = digits[byte & 15];
  return at + 2;
}

static void print_plain(Task *task, Str row) {
  const State *xxd = task->state;
  const char *digits = hex_digits(xxd);
  char *at = buf_reserve(&task->out, 2 * row.len + 1);
  for (size_t i = 0; i < row.len; i++) at = write_hex(at, digits, (unsigned char)row.data[i]);
  if (xxd->columns) *at++ = '\n';
  task->out.len = (size_t)(at - task->out.data);
}

static void print_array_row(Task *task, Str row) {
  const State *xxd = task->state;
  char item[] = {',', ' ', '0', xxd->upper ? 'X' : 'x', '0', '0'};
  buf_str(&task->out, xxd->shown ? STR(",\n  ") : STR("  "));
  for (size_t i = 0; i < row.len; i++) {
    write_hex(item + 4, hex_digits(xxd), (unsigned char)row.data[i]);
    buf_str(&task->out, str_drop((Str){item, sizeof item}, i ? 0 : 2));
  }
}

static void print_address(Buf *out, const State *xxd, uint64_t address) {
  char text[20];
  char *end = text + sizeof text;
  address += (uint64_t)xxd->offset;
  buf_str(out, str_span(rows_put_digits(end, address, xxd->decimal ? 'u' : 'x', 8), end));
}

static void print_line(Task *task, const State *xxd, Str row, uint64_t address) {
  Buf *out = &task->out;
  print_address(out, xxd, address);
  size_t group = (size_t)xxd->group, columns = (size_t)xxd->columns, width = xxd->bits ? 8 : 2;
  size_t shown = xxd->little_endian ? (columns + group - 1) / group * group : columns;
  size_t flip = xxd->little_endian ? group - 1 : 0;
  size_t text_at = 2 + shown * width + (shown - 1) / group + 2;
  const char *digits = hex_digits(xxd);
  char *line = memset(buf_reserve(out, text_at + row.len + 1), ' ', text_at);
  line[0] = ':';
  for (size_t i = 0, gaps = 2, in_group = 0; i < row.len; i++) {
    unsigned char byte = (unsigned char)row.data[i];
    char *at = line + (i ^ flip) * width + gaps;
    if (width == 2)
      write_hex(at, digits, byte);
    else
      for (int bit = 0; bit < 8; bit++) at[bit] = (char)('0' + (byte >> (7 - bit) & 1));
    line[text_at + i] = rows_shown((char)byte);
    if (++in_group < group) continue;
    in_group = 0;
    gaps++;
  }
  line[text_at + row.len] = '\n';
  out->len += text_at + row.len + 1;
}

// The first row of a run of zeros has been shown. The rest show as "*", unless there is just one.
static void end_zeros(Task *task, State *xxd, bool at_end) {
  static const char zeros[COLUMNS_MAX];
  Str row = {zeros, xxd->rows.width};
  size_t hidden = xxd->zero_rows > 0 ? xxd->zero_rows - 1 : 0;
  xxd->zero_rows = 0;
  if (hidden == 0) return;
  if (hidden - at_end > 1)
    buf_text(&task->out, "*\n");
  else if (hidden == 2)
    print_line(task, xxd, row, xxd->rows.address - 2 * row.len);
  if (at_end || hidden == 1) print_line(task, xxd, row, xxd->rows.address - row.len);
}

static void print_row(Task *task, Str row) {
  State *xxd = task->state;
  if (xxd->plain) {
    print_plain(task, row);
  } else if (xxd->include) {
    print_array_row(task, row);
  } else if (xxd->autoskip && str_count(row, '\0') == xxd->rows.width) {
    if (xxd->zero_rows++ == 0) print_line(task, xxd, row, xxd->rows.address);
  } else {
    end_zeros(task, xxd, false);
    print_line(task, xxd, row, xxd->rows.address);
  }
  xxd->shown += row.len;
}

static void print_name(Task *task, const State *xxd, const char *type, const char *suffix) {
  out_printf(task, "unsigned %s %s", type, ascii_is_digit(xxd->name[0]) ? "__" : "");
  for (const char *const *part = (const char *const[]){xxd->name, suffix, NULL}; *part; part++) {
    for (const char *at = *part; *at; at++) {
      char byte = (char)(ascii_is_word(*at) ? *at : '_');
      out_byte(task, (char)(xxd->capitalize && ascii_is_alpha(byte) ? byte & ~32 : byte));
    }
  }
}

static Flow block(Task *task, Str data) {
  State *xxd = task->state;
  return xxd->reverse ? revert_block(task, &xxd->revert, data) : rows_block(task, data);
}

static bool read_number(Task *task, const char *text, int64_t *number) {
  if (!text) return true;
  if (!rows_parse_count(text + (*text == '-' || *text == '+'), number)) {
    command_usage_error(task, "invalid number '%s'", text);
    return false;
  }
  if (*text == '-') *number = -*number;
  return true;
}

// xxd's long options take one dash: -ps, -cols 8.
static void init(Task *task) {
  static const char *const spellings[][2] = {
      {"-ps", "-p"},        {"-plain", "-p"},  {"-postscript", "-p"}, {"-revert", "-r"},
      {"-include", "-i"},   {"-bits", "-b"},   {"-autoskip", "-a"},   {"-cols", "-c"},
      {"-groupsize", "-g"}, {"-len", "-l"},    {"-seek", "-s"},       {"-skip", "-s"},
      {"-name", "-n"},      {"-offset", "-o"}, {"-capitalize", "-C"}};
  for (int i = 0; i < task->argc; i++)
    for (size_t k = 0; k < COUNT_OF(spellings); k++)
      if (strcmp(task->argv[i], spellings[k][0]) == 0)
        task->argv[i] = str_copy(&task->heap, str_from(spellings[k][1]));
}

static Flow lay_out(Task *task, State *xxd) {
  int64_t usual = xxd->bits ? 6 : 16;
  if (xxd->plain || xxd->include) usual = xxd->plain ? 30 : 12;
  xxd->columns = usual;
  xxd->group = xxd->bits ? 1 : 2 + 2 * xxd->little_endian;
  if (!read_number(task, xxd->columns_text, &xxd->columns) ||
      !read_number(task, xxd->group_text, &xxd->group))
    return FLOW_EXIT;
  if (xxd->columns == 0 && !xxd->plain) xxd->columns = usual;
  int most = xxd->plain || xxd->include ? ROW_WIDTH_MAX : COLUMNS_MAX;
  if (xxd->columns < 0 || xxd->columns > most)
    return command_error(task, 1, "invalid number of columns (max. %d).", most);
  if (xxd->group < 1 || xxd->group > xxd->columns) xxd->group = xxd->columns;
  if (xxd->little_endian && (xxd->group & (xxd->group - 1)))
    return command_error(task, 1, "number of octets per group must be a power of 2 with -e.");
  xxd->rows.width = (size_t)(xxd->columns ? xxd->columns : usual);
  return FLOW_ON;
}

static Flow start(Task *task) {
  State *xxd = task->state;
  xxd->rows = (Rows){.print = print_row, .limit = INT64_MAX};
  if (task->argc > 2) return command_usage_error(task, "extra operand '%s'", task->argv[2]);
  if (xxd->bits + xxd->little_endian + xxd->include + xxd->plain > 1)
    return command_usage_error(task, "only one of -b, -e, -i and -p can be used");
  if (xxd->reverse && (xxd->bits || xxd->little_endian || xxd->include))
    return command_error(task, 255, "Sorry, cannot revert this type of hexdump");
  if (!read_number(task, xxd->length_text, &xxd->rows.limit) ||
      !read_number(task, xxd->seek_text, &xxd->seek) ||
      !read_number(task, xxd->offset_text, &xxd->offset))
    return FLOW_EXIT;
  if (xxd->rows.limit < 0) xxd->rows.limit = INT64_MAX;
  task->feed->count = MIN(task->feed->count, 1);
  if (!xxd->name && task->argc > 0 && strcmp(task->argv[0], "-") != 0) xxd->name = task->argv[0];
  return lay_out(task, xxd);
}

static Flow unreadable(Task *task, const char *path, Err err) {
  return command_error(task, 2, "%s: %s", path, err_text(err));
}

static Flow open_input(Task *task) {
  State *xxd = task->state;
  if (task->argc > 1 && strcmp(task->argv[1], "-") != 0) {
    File *output;
    Err err = task_open(task, task->argv[1], xxd->reverse ? OPEN_WRITE | OPEN_CREATE : OPEN_REPLACE,
                        &output);
    if (err) return command_error(task, 3, "%s: %s", task->argv[1], err_text(err));
    task_set_fd(task, 1, output);
  }
  xxd->revert = (Revert){.plain = xxd->plain, .columns = xxd->columns, .shift = xxd->seek};
  if (xxd->reverse) return revert_begin(task, &xxd->revert);
  Stat input;
  file_stat(task->feed->file, &input);
  if (xxd->seek < 0 && (input.type != NODE_FILE || (uint64_t)-xxd->seek > input.size))
    return command_error(task, 4, "Sorry, cannot seek.");
  xxd->rows.skip = xxd->seek < 0 ? (int64_t)input.size + xxd->seek : xxd->seek;
  if (xxd->include && xxd->name) {
    print_name(task, xxd, "char", "");
    out_text(task, "[] = {\n");
  }
  return FLOW_ON;
}

static Flow finish(Task *task) {
  State *xxd = task->state;
  if (xxd->reverse) return revert_finish(task, &xxd->revert);
  rows_finish(task);
  end_zeros(task, xxd, true);
  if (xxd->include ? xxd->shown > 0 : xxd->columns == 0) out_byte(task, '\n');
  if (xxd->include && xxd->name) {
    out_text(task, "};\n");
    print_name(task, xxd, "int", "_len");
    out_printf(task, " = %llu;\n", (unsigned long long)xxd->shown);
  }
  return FLOW_EXIT;
}

const Command cmd_xxd = {.name = "xxd",
                         .usage = "[OPTION]... [INPUT [OUTPUT]]",
                         .summary = "Make a hexadecimal dump, or turn one back into bytes",
                         .options = options,
                         .state_size = sizeof(State),
                         .init = init,
                         .start = start,
                         .unreadable = unreadable,
                         .open = open_input,
                         .block = block,
                         .finish = finish};
