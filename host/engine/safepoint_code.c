// Putting safepoints into a module's code. wasmtime validates the result.
#include "engine/safepoints.h"

enum { HEADER_SIZE = 8, SECTION_CODE = 10, NUMBER_SIZE = 5 };
enum { OP_LOOP = 0x03, OP_DROP = 0x1A, OP_LOAD_BYTE = 0x2D, OP_CONST = 0x41 };

typedef struct {
  AmlaBytes rest;
  bool is_broken;
} Reader;

static AmlaBytes take(Reader *reader, size_t size) {
  reader->is_broken |= size > reader->rest.size;
  AmlaBytes taken = {reader->rest.data, MIN(size, reader->rest.size)};
  reader->rest = bytes_drop(reader->rest, taken.size);
  return taken;
}

static uint8_t take_byte(Reader *reader) {
  AmlaBytes taken = take(reader, 1);
  return taken.size ? (uint8_t)*taken.data : 0;
}

// The low 32 bits of a LEB128.
static uint32_t take_number(Reader *reader) {
  uint32_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    uint8_t byte = take_byte(reader);
    if (shift < 32) number |= (uint32_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
}

static void skip_numbers(Reader *reader, uint64_t count) {
  while (count-- && !reader->is_broken) take_number(reader);
}

// At its full length, so that a size can be filled in later.
static void write_number(char *out, size_t number) {
  for (int i = 0; i < NUMBER_SIZE; i++, number >>= 7)
    out[i] = (char)((number & 0x7F) | (i < NUMBER_SIZE - 1 ? 0x80 : 0));
}

static size_t put_number(Text *out, size_t number) {
  write_number(text_reserve(out, NUMBER_SIZE), number);
  return out->size += NUMBER_SIZE;
}

// `start` is what put_number returned.
static void fill_in_size(Text *out, size_t start) {
  write_number(out->data + start - NUMBER_SIZE, out->size - start);
}

static void skip_other_operands(Reader *reader) {
  enum { LAST_CONVERSION = 7, MEMORY_INIT, MEMORY_COPY = 10, MEMORY_FILL };
  switch (take_number(reader)) {
  case 0 ... LAST_CONVERSION: break;
  case MEMORY_INIT:
  case MEMORY_COPY: skip_numbers(reader, 2); break;
  case MEMORY_FILL: take_number(reader); break;
  default: reader->is_broken = true;
  }
}

static void skip_vector_operands(Reader *reader) {
  switch (take_number(reader)) {
  case 0x00 ... 0x0B:
  case 0x5C ... 0x5D: skip_numbers(reader, 2); break;
  case 0x0C ... 0x0D: take(reader, 16); break;
  case 0x15 ... 0x22: take(reader, 1); break;
  case 0x54 ... 0x5B: skip_numbers(reader, 3); break;
  default: break;
  }
}

// It knows the instructions that our own modules have.
static uint8_t take_instruction(Reader *reader) {
  uint8_t opcode = take_byte(reader);
  switch (opcode) {
  case 0x00 ... 0x01:
  case 0x05:
  case 0x0B:
  case 0x0F:
  case 0x1A ... 0x1B:
  case 0x45 ... 0xC4: break;
  case 0x02 ... 0x04:
  case 0x0C ... 0x0D:
  case 0x10:
  case 0x20 ... 0x24:
  case 0x3F ... 0x42: take_number(reader); break;
  case 0x11:
  case 0x28 ... 0x3E: skip_numbers(reader, 2); break;
  case 0x0E: skip_numbers(reader, (uint64_t)take_number(reader) + 1); break;
  case 0x43: take(reader, sizeof(float)); break;
  case 0x44: take(reader, sizeof(double)); break;
  case 0xFC: skip_other_operands(reader); break;
  case 0xFD: skip_vector_operands(reader); break;
  default: reader->is_broken = true;
  }
  return opcode;
}

// Each reads another byte, or the compiler would leave out the ones that repeat an earlier read.
static void put_safepoint(Text *out, size_t number) {
  text_char(out, OP_CONST);
  put_number(out, SAFEPOINT_ADDRESS + number);
  text_add(out, (char[]){OP_LOAD_BYTE, 0, 0, OP_DROP}, 4);
}

static void copy_up_to(Text *out, const char **copied, const Reader *reader) {
  text_add(out, *copied, (size_t)(reader->rest.data - *copied));
  *copied = reader->rest.data;
}

static bool rewrite_function(AmlaBytes body, Text *out) {
  Reader reader = {body};
  size_t start = put_number(out, 0), count = 0;
  skip_numbers(&reader, 2 * (uint64_t)take_number(&reader)); // the locals
  for (bool is_due = true; reader.rest.size && !reader.is_broken;
       is_due = take_instruction(&reader) == OP_LOOP) {
    if (!is_due) continue;
    copy_up_to(out, &body.data, &reader);
    put_safepoint(out, count++);
  }
  copy_up_to(out, &body.data, &reader);
  fill_in_size(out, start);
  return !reader.is_broken && count <= WASM_PAGE;
}

static bool rewrite_code(AmlaBytes section, Text *out) {
  Reader reader = {section};
  put_number(out, take_number(&reader));
  while (reader.rest.size)
    if (!rewrite_function(take(&reader, take_number(&reader)), out)) return false;
  return !reader.is_broken;
}

bool safepoints_insert(AmlaBytes module, Text *out) {
  Reader reader = {module};
  text_bytes(out, take(&reader, HEADER_SIZE));
  while (reader.rest.size) {
    uint8_t id = take_byte(&reader);
    AmlaBytes section = take(&reader, take_number(&reader));
    text_char(out, (char)id);
    size_t start = put_number(out, 0);
    if (id != SECTION_CODE)
      text_bytes(out, section);
    else if (!rewrite_code(section, out))
      return false;
    fill_in_size(out, start);
  }
  return !reader.is_broken;
}
