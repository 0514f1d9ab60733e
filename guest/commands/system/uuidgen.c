#include "commands/kit/arguments.h"
#include "lib/codec/digest.h"

static const Option options[] = {OPT_NO_EFFECT('r', "random", NULL, "the only kind made here"),
                                 {0}};

static Flow start(Task *task) {
  if (!check_operands(task, 0, 0)) return FLOW_EXIT;
  char bytes[16];
  random_bytes(bytes, sizeof bytes);
  // RFC 9562's version and variant.
  bytes[6] = (char)((bytes[6] & 0x0F) | 0x40);
  bytes[8] = (char)((bytes[8] & 0x3F) | 0x80);
  for (size_t i = 0; i < sizeof bytes; i += 2) {
    if (i >= 4 && i <= 10) out_byte(task, '-');
    buf_hex(&task->out, (Str){bytes + i, 2});
  }
  out_byte(task, '\n');
  return FLOW_EXIT;
}

const Command cmd_uuidgen = {.name = "uuidgen",
                             .usage = "[OPTION]...",
                             .summary = "print a random UUID",
                             .options = options,
                             .start = start};
