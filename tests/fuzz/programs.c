// The host's side of abi/process.h, for a program that makes whichever system calls the input
// lists.
//
// The input is DATA_SIZE bytes, which each process has at DATA_AT, and then the calls. A call is a
// byte that chooses its number, a byte of flags, and six signed 16-bit arguments.
#include "abi/syscalls.h"
#include "fuzz.h"
#include "lib/base/err.h"
#include "lib/base/heap.h"

#include <string.h>

enum { MEMORY_SIZE = 1 << 14, DATA_AT = 256, DATA_SIZE = 256, CALL_SIZE = 14, ARGUMENTS = 6 };
enum { NO_NUMBER = -11, BAD_ADDRESS = -14, ODD_FROM = 0x7000 };

typedef struct {
  char memory[MEMORY_SIZE];
  size_t at, input_number;
  bool is_stepping, has_ended;
} Fake;

static Fake *fakes[AMLA_PROCESSES_MAX];
static const char *input;
static size_t input_size, input_number;

void fuzz_set_program(const char *data, size_t size) {
  input = data;
  input_size = size;
  input_number++;
}

int32_t amla_host_process_new(const char *name, uint32_t size) {
  if (size != 5 || memcmp(name, "probe", 5) != 0) return -ERR_NOENT;
  for (int number = 0; number < AMLA_PROCESSES_MAX; number++) {
    if (fakes[number]) continue;
    Fake *fake = fakes[number] = calloc(1, sizeof(Fake));
    memcpy(fake->memory + DATA_AT, input, MIN(input_size, DATA_SIZE));
    fake->at = DATA_SIZE;
    fake->input_number = input_number;
    return number;
  }
  return NO_NUMBER;
}

static uint32_t argument_at(const char *call, size_t index) {
  static const uint32_t odd[] = {INT32_MAX, 1u << 31, 1 << 19, 1 << 17, 1 << 16, MEMORY_SIZE - 1};
  int16_t value;
  memcpy(&value, call + 2 + index * sizeof value, sizeof value);
  return value >= ODD_FROM ? odd[value % COUNT_OF(odd)] : (uint32_t)value;
}

static int32_t make_call(const char *call) {
#define X(number, name) number,
  static const uint32_t numbers[] = {AMLA_LINUX_SYSCALLS(X) AMLA_OWN_SYSCALLS(X)};
#undef X
  uint32_t number = numbers[(uint8_t)call[0] % COUNT_OF(numbers)] | (uint32_t)(call[1] & 3) << 16;
  uint32_t given[ARGUMENTS];
  for (size_t i = 0; i < ARGUMENTS; i++) given[i] = argument_at(call, i);
  return amla_syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

int32_t amla_host_process_step(uint32_t process, uint32_t argument) {
  (void)argument;
  Fake *fake = fakes[process];
  REQUIRE(fake && !fake->is_stepping && !fake->has_ended);
  fake->is_stepping = true;
  int32_t result;
  do {
    // One that has lasted from an earlier input leaves at once.
    bool has_call = fake->input_number == input_number && fake->at + CALL_SIZE <= input_size;
    result = has_call ? make_call(input + fake->at)
                      : amla_syscall(AMLA_SYS_exit_group, 0, 0, 0, 0, 0, 0);
    fake->at += CALL_SIZE;
  } while (result != AMLA_PROCESS_ENDED && result != AMLA_SYS_WAIT);
  fake->is_stepping = false;
  fake->has_ended = result == AMLA_PROCESS_ENDED;
  if (fake->has_ended) return result;
  return input[fake->at - CALL_SIZE + 1] & 4 ? AMLA_PROCESS_WAITS : AMLA_PROCESS_YIELDS;
}

int32_t amla_host_process_copy(uint32_t process, uint32_t direction, uint32_t address, void *data,
                               uint32_t size) {
  REQUIRE(process < AMLA_PROCESSES_MAX && fakes[process]);
  if ((uint64_t)address + size > MEMORY_SIZE) return BAD_ADDRESS;
  char *place = fakes[process]->memory + address;
  bool is_out = direction == AMLA_COPY_TO_PROCESS;
  memcpy(is_out ? place : data, is_out ? data : place, size);
  return 0;
}

void amla_host_process_free(uint32_t process) {
  REQUIRE(process < AMLA_PROCESSES_MAX && fakes[process] && !fakes[process]->is_stepping);
  free(fakes[process]);
  fakes[process] = NULL;
}
