#include "commands/bytes/xxd_revert.h"

// What follows the digits of a line is not read, so only this much of one is kept.
enum { LINE_KEPT = 4096, GAP_MAX = 64 << 20 };

// As ascii_hex_value, without a branch that a dump's digits would keep changing.
static inline int digit_of(char byte) {
  static const uint8_t plus_one[256] = {
      ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
      12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
  return plus_one[(uint8_t)byte] - 1;
}

// Moves the output to `address`, by seeking where it can and otherwise with zeros.
static Flow move_to(Task *task, Revert *revert, int64_t address) {
  if (address == revert->written) return FLOW_ON;
  out_flush(task);
  if (address < 0 || file_seek(task_fd(task, 1), (uint64_t)address) != ERR_NONE) {
    if (address < revert->written) return command_error(task, 5, "Sorry, cannot seek backwards.");
    if (address - revert->written > GAP_MAX)
      return command_error(task, 5, "cannot fill a gap of more than %d bytes", GAP_MAX);
    buf_repeat(&task->out, '\0', (size_t)(address - revert->written));
    out_commit(task);
  }
  revert->written = address;
  return FLOW_ON;
}

// "ADDRESS: DIGITS  TEXT". The digits end at two bytes in a row that are not digits.
static Flow revert_line(Task *task, Revert *revert, Str line) {
  size_t at = 0;
  while (at < line.len && digit_of(line.data[at]) < 0) at++;
  uint64_t address = 0;
  for (; at < line.len && digit_of(line.data[at]) >= 0; at++)
    address = address * 16 + (uint64_t)digit_of(line.data[at]);
  if (at++ >= line.len) return FLOW_ON;
  if (move_to(task, revert, (int64_t)(address + (uint64_t)revert->shift)) != FLOW_ON)
    return FLOW_EXIT;
  int high = -1, others = 1;
  for (int64_t count = 0; at < line.len && count < revert->columns && (others < 2 || count == 0);
       at++) {
    int digit = digit_of(line.data[at]);
    others = digit < 0 ? others + 1 : 0;
    if (digit >= 0 && high >= 0) {
      out_byte(task, (char)(high << 4 | digit));
      revert->written++;
      count++;
      digit = -1;
    }
    high = digit;
  }
  return FLOW_ON;
}

// White space may lie anywhere. Two other bytes after a whole byte's digits, or three after half,
// end the line's digits.
static void revert_plain(Task *task, Revert *revert, Str data) {
  char *next = buf_reserve(&task->out, data.len / 2 + 1);
  int high = revert->high_digit, others = revert->others;
  for (size_t i = 0; i < data.len; i++) {
    int digit = digit_of(data.data[i]);
    if (others >= 3) {
      if (data.data[i] == '\n') others = -1;
    } else if (digit >= 0) {
      if (high >= 0) *next++ = (char)(high << 4 | digit);
      others = high >= 0;
      high = high >= 0 ? -1 : digit;
    } else if (!ascii_is_space(data.data[i])) {
      high = -1;
      others += others >= 0;
    }
  }
  revert->high_digit = high;
  revert->others = others;
  task->out.len = (size_t)(next - task->out.data);
  out_commit(task);
}

Flow revert_begin(Task *task, Revert *revert) {
  revert->line.heap = &task->heap;
  revert->high_digit = revert->others = -1;
  return revert->plain ? move_to(task, revert, revert->shift) : FLOW_ON;
}

Flow revert_block(Task *task, Revert *revert, Str data) {
  work_spend(data.len / 4);
  if (revert->plain) {
    revert_plain(task, revert, data);
    return FLOW_ON;
  }
  for (Str part; str_split(&data, '\n', &part);) {
    buf_str(&revert->line, str_take(part, LINE_KEPT - revert->line.len));
    if (part.data + part.len == data.data) break;
    if (revert_line(task, revert, buf_view(&revert->line)) != FLOW_ON) return FLOW_EXIT;
    revert->line.len = 0;
    // A line can ask for a long gap, which a pipe's reader must get the chance to take.
    if (work_should_yield(1)) break;
  }
  task->feed->unused = data.len;
  return FLOW_ON;
}

Flow revert_finish(Task *task, Revert *revert) {
  return revert_line(task, revert, buf_view(&revert->line));
}
