#include "agent/declarations.h"

#include "abi/abi.h"
#include "agent/describe.h"
#include "machine/machine.h"

enum { QUESTION_HEAD = 4 + 8, READ_ONLY_FILE = 0100444 };
#define EXTENSION ".d.ts"

bool declarations_own(AmlaBytes question) {
  if (question.size < QUESTION_HEAD) return false;
  AmlaBytes path = bytes_drop(question, QUESTION_HEAD);
  return bytes_are(path, AMLA_TOOLS_FOLDER) || bytes_start(path, BYTES(AMLA_TOOLS_FOLDER "/"));
}

static void write_entry(Text *out, const Gate *gate, const Tool *tool) {
  Text text = {0};
  describe_declaration(&text, gate, tool);
  text_u32(out, READ_ONLY_FILE);
  text_u64(out, text.size);
  text_u64(out, 0);
  text.size = 0;
  text_printf(&text, "%s" EXTENSION, tool->flat);
  text_field(out, text_view(&text));
  text_field(out, BYTES(""));
  text_free(&text);
}

static const Tool *tool_at(const Gate *gate, AmlaBytes path) {
  size_t before = sizeof AMLA_TOOLS_FOLDER, after = strlen(EXTENSION);
  if (path.size <= before + after) return NULL;
  const Tool *tool =
      tools_find(gate->tools, (AmlaBytes){path.data + before, path.size - before - after});
  return tool && describe_offers(gate, tool) ? tool : NULL;
}

int32_t declarations_ask(void *context, AmlaBytes question, char *answer, uint32_t room) {
  const Gate *gate = context;
  uint32_t kind;
  uint64_t offset;
  memcpy(&kind, question.data, sizeof kind);
  memcpy(&offset, question.data + sizeof kind, sizeof offset);
  const Tool *tool = tool_at(gate, bytes_drop(question, QUESTION_HEAD));
  if (kind != AMLA_MOUNT_LIST && !tool) return -LINUX_ENOENT;
  Text out = {0};
  if (kind == AMLA_MOUNT_LIST) {
    for (size_t i = 0; gate->tools && i < gate->tools->count; i++)
      if (describe_offers(gate, &gate->tools->items[i]))
        write_entry(&out, gate, &gate->tools->items[i]);
  } else if (kind == AMLA_MOUNT_STAT) {
    write_entry(&out, gate, tool);
  } else {
    describe_declaration(&out, gate, tool);
  }
  AmlaBytes part = text_view(&out);
  if (kind == AMLA_MOUNT_READ) {
    part = bytes_drop(part, (size_t)MIN(offset, part.size));
    part.size = MIN(part.size, room);
  }
  if (part.size <= room) memcpy(answer, part.data, part.size);
  text_free(&out);
  return (int32_t)MIN(part.size, INT32_MAX);
}
