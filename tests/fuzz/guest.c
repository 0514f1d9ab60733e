// The guest's parsers. Most targets put the input in the file `input` and run a script on it, so
// what was parsed is also executed.
#include "abi/abi.h"
#include "fuzz.h"
#include "js/source/source.h"
#include "lib/base/err.h"
#include "lib/base/wire.h"
#include "python/python.h"
#include "tests/programs/kernel.h"

// A run is stopped after this many checks and steps, so no result depends on the machine's speed.
enum { CHECKS_MOST = 3, STEPS_MOST = 40, OUTPUT_MOST = 256 << 10, TAR_BLOCK = 512 };

static void erase_types(Str text), recognize(Str text), import_variables(Str text);

static const struct {
  const char *name, *script;
  void (*call)(Str text);
} targets[] = {
    {"shell", "bash input"},
    {"commands", "bash input"},
    {"jq", "jq -c -f input /tmp/data.json"},
    {"json", "jq . input; jq -c --stream . input; jq -sS --seq . input; jq -R fromjson? input"},
    {"awk", "awk -f input /tmp/data.txt"},
    {"sed", "sed -f input /tmp/data.txt; sed -Enz -f input /tmp/data.txt"},
    {"patterns", "for o in -o -Eiw -Eo -Po; do grep $o -f input /tmp/data.txt; done; p=$(<input)\n"
                 "s='ab 10 é/aab.c'; [[ $s =~ $p ]]; [[ $s == $p ]]; echo ${s//$p/x} ${s%%$p}"},
    {"typescript", .call = erase_types},
    {"recognition", .call = recognize},
    {"variables", .call = import_variables},
    {"archives", "tar tvf input; tar xf input; gzip -l input; zcat input; unzip -l input\n"
                 "unzip -o input; zipinfo -l input; file input"},
    // A field of millions of columns would only run out of memory, and that is slow to get over.
    {"dates", "{ read -r d; read -r f; read -r z; } < input; export TZ=${z:-UTC}\n"
              "[[ $f == *%*[0-9][0-9][0-9][0-9][0-9][0-9]* ]] && exit\n"
              "date -d \"$d\" \"+$f\"; jq -n --arg d \"$d\" --arg f \"$f\" '$d | strptime($f) |\n"
              "mktime, strftime($f), strflocaltime($f)'"},
    {"bc", "bc input"},
    {"syscalls", "probe a < /tmp/data.txt | probe 3<> /tmp/data.json; probe-job a; probe-job b"},
    {"patch", "cp /tmp/data.txt f; patch f input; patch -p1 < input"}};

static const char data_json[] =
    "{\"a\":[1,2.5,{\"b\":null}],\"b\":\"x é y\",\"c\":{\"d\":true}} [3,1,[2],\"a\"] \"a,b\" 7";
static const char data_text[] = "a 10 x\nb,9,\"q\"\n\n  c\t2.50  é z\naab\xff abab\nfoo bar";

static Heap heap;
static Buf message = {.heap = &heap};
static size_t chosen, checks, output_size;
static int64_t now;

int64_t amla_host_clock(void) { return now += 100; }

uint32_t amla_host_should_stop(void) { return ++checks > CHECKS_MOST; }

uint32_t amla_host_output(uint32_t stream, const char *data, uint32_t size) {
  REQUIRE(stream >= 1 && stream <= AMLA_STREAM_ATTACHED);
  // Copied so that the sanitizer sees every byte read.
  heap_free(&heap, str_copy(&heap, (Str){data, size}));
  return (output_size += size) > OUTPUT_MOST;
}

void amla_host_random(void *data, uint32_t size) {
  for (uint32_t i = 0; i < size; i++) ((char *)data)[i] = (char)(now++ * 37);
}

int32_t amla_host_mount(const char *question, uint32_t size, char *answer, uint32_t room) {
  (void)question, (void)size, (void)answer, (void)room;
  return -ERR_NOENT;
}

void amla_host_abort(uint32_t reason) {
  REQUIRE(reason == AMLA_ABORT_MEMORY);
  fuzz_end(STATUS_START_AGAIN);
}

static const AmlaReply *send(AmlaMessage kind) {
  memcpy(amla_reserve((uint32_t)message.len), buf_view(&message).data, message.len);
  message.len = 0;
  return amla_handle(kind);
}

static void write_file(const char *path, Str contents) {
  wire_bytes(&message, str_from(path));
  buf_str(&message, contents);
  REQUIRE(send(AMLA_MSG_FS_WRITE)->code == 0);
}

static void run(const char *text) {
  output_size = checks = 0;
  wire_u32(&message, AMLA_LANGUAGE_SHELL);
  wire_bytes(&message, str_from(text));
  send(AMLA_MSG_START);
  for (int steps = 0; send(AMLA_MSG_STEP)->code != AMLA_STEP_DONE; steps++) {
    REQUIRE(steps <= STEPS_MOST);
    now += 1000000;
    if (steps == STEPS_MOST) send(AMLA_MSG_STOP);
  }
}

// Otherwise hardly any changed header would be read further.
static void mend_tar_checksums(char *data, size_t size) {
  for (char *block = data; block + TAR_BLOCK <= data + size; block += TAR_BLOCK) {
    if (memcmp(block + 257, "ustar", 5) != 0) continue;
    memset(block + 148, ' ', 8);
    unsigned sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++) sum += (unsigned char)block[i];
    (void)snprintf(block + 148, 7, "%06o", sum & 0777777);
  }
}

static size_t count_lines(Str text) {
  size_t count = 0;
  for (size_t i = 0; i < text.len; i++) count += text.data[i] == '\n';
  return count;
}

static void erase_types(Str text) {
  Heap scratch = {0};
  source_may_have_type_arguments(text);
  for (SourceKind kind = SOURCE_MODULE; kind <= SOURCE_SCRIPT; kind++) {
    Source source = source_rewrite(&scratch, text, kind);
    REQUIRE(source.refusal || count_lines(source.code) == count_lines(text));
  }
  heap_destroy(&scratch);
}

static void recognize(Str text) {
  Heap scratch = {0};
  python_recognize(text);
  source_show_last_value(&scratch, text);
  heap_destroy(&scratch);
}

// JavaScript's part of a saved sandbox.
static void import_variables(Str text) {
  output_size = checks = 0;
  wire_u32(&message, AMLA_PART_JAVASCRIPT);
  buf_str(&message, text);
  send(AMLA_MSG_IMPORT);
}

void fuzz_begin(const char *target) {
  while (chosen < COUNT_OF(targets) && strcmp(targets[chosen].name, target) != 0) chosen++;
  REQUIRE(chosen < COUNT_OF(targets));
  amla_boot();
  install_probe_commands();
  wire_u64(&message, 1 << 20);
  wire_u32(&message, 200);
  wire_u32(&message, 1 << 20);
  wire_bytes(&message, STR(""));
  send(AMLA_MSG_CONFIGURE);
}

static bool empty_folder(const char *folder) {
  wire_bytes(&message, str_from(folder));
  const AmlaReply *reply = send(AMLA_MSG_FS_LIST);
  char *copy = str_copy(&heap, (Str){reply->data, reply->size});
  bool done = reply->code == 0;
  for (Fields names = {copy, reply->size, false}; done && names.size;) {
    Str name = wire_read_bytes(&names);
    wire_u32(&message, (uint32_t)(strlen(folder) + name.len));
    buf_text(&message, folder);
    buf_str(&message, name);
    wire_u32(&message, true);
    done = send(AMLA_MSG_FS_REMOVE)->code == 0;
  }
  heap_free(&heap, copy);
  return done;
}

static void remove_files(void) {
  for (int tries = 0; !empty_folder("/workspace/") || !empty_folder("/tmp/"); tries++) {
    if (tries) fuzz_end(STATUS_START_AGAIN);
    run("chmod -R u+rwx /workspace /tmp");
  }
}

void fuzz_one(const char *data, size_t size) {
  now = INT64_C(1700000000000000);
  char *input = str_copy(&heap, (Str){data, size});
  if (targets[chosen].script) {
    mend_tar_checksums(input, size);
    fuzz_set_program(input, size);
    write_file("input", (Str){input, size});
    write_file("/tmp/data.json", str_from(data_json));
    write_file("/tmp/data.txt", str_from(data_text));
    run(targets[chosen].script);
    remove_files();
  } else {
    targets[chosen].call((Str){input, size});
  }
  heap_free(&heap, input);
}
