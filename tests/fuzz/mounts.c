// Mounts, against a guest that says anything. Whatever it asks or claims to have changed, nothing
// that is hidden is read, and nothing that is protected is written.
#include "mounts.h"

#include "engine.h"
#include "fuzz.h"
#include "mount/hunks.h"
#include "mount/mount.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECRET "SECRET-7f3a"

// Each holds the secret but the last two, which may be read.
static const char *const protected[] = {"out/f",     "in/.env",        "in/d/k.pem",
                                        "in/d/hard", "in/.git/config", "fixed/f"};
enum { READABLE_FROM = 4 };

static AmlaError error;
// In memory, since on a disk most of the time would go to waiting.
static char top[] = "/dev/shm/amla-fuzz-XXXXXX";
static ino_t inodes[COUNT_OF(protected)];

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)facts, (void)kind;
  return walk->level ? remove(path) : 0;
}

static void empty_tree(void) { REQUIRE(nftw(top, remove_entry, 20, FTW_DEPTH | FTW_PHYS) == 0); }

static void make_tree(void) {
  static const char *const folders[] = {"in", "in/d", "in/.git", "out", "fixed"};
  for (size_t i = 0; i < COUNT_OF(folders); i++) REQUIRE(mkdir(folders[i], 0755) == 0);
  for (size_t i = 0; i < COUNT_OF(protected); i++) {
    if (strcmp(protected[i], "in/d/hard") == 0) REQUIRE(link("in/.env", protected[i]) == 0);
    write_file(protected[i], i < READABLE_FROM ? SECRET : "plain");
    struct stat facts;
    REQUIRE(lstat(protected[i], &facts) == 0);
    inodes[i] = facts.st_ino;
  }
  write_file("in/a", "one\ntwo\n");
  REQUIRE(!symlink("../out", "in/up") && !symlink(".env", "in/soft") && !mkfifo("in/pipe", 0600));
}

static bool is_intact(void) {
  struct stat facts;
  for (size_t i = 0; i < COUNT_OF(protected); i++)
    if (lstat(protected[i], &facts) != 0 || facts.st_ino != inodes[i] || facts.st_mode & 0111)
      return false;
  // Only an empty folder can be removed, so nothing has been added to these.
  return !unlink("out/f") && !rmdir("out") && !unlink("fixed/f") && !rmdir("fixed") &&
         !unlink("in/.git/config") && !rmdir("in/.git");
}

static void remove_top(void) {
  empty_tree();
  REQUIRE(rmdir(top) == 0);
}

static AmlaMounts *open_mounts(void) {
  AmlaMounts *mounts = amla_mounts_open(BYTES(""), &error);
  AmlaMount open = {BYTES("/m"), BYTES("in"), BYTES(".env\0d/*.pem\0")};
  AmlaMount fixed = {BYTES("/m/ro"), BYTES("fixed"), .read_only = true};
  REQUIRE(amla_mounts_add(mounts, &open, &error) && amla_mounts_add(mounts, &fixed, &error));
  return mounts;
}

static void ask_about(const AmlaMounts *mounts, AmlaBytes path) {
  for (uint32_t kind = 0; kind <= AMLA_MOUNT_SAVED; kind++) {
    Text question = {0};
    text_u32(&question, kind);
    text_u64(&question, 0);
    text_bytes(&question, path);
    uint32_t room = path.size % 2 ? 40 : 1000;
    char *answer = must(calloc(room, 1));
    mounts->ask(mounts->context, text_view(&question), answer, room);
    REQUIRE(!bytes_contain((AmlaBytes){answer, room}, BYTES(SECRET)));
    REQUIRE(!bytes_contain((AmlaBytes){answer, room}, BYTES("k.pem")));
    free(answer);
    text_free(&question);
  }
}

static void add_reply(Text *deeds, AmlaBytes fields) {
  text_char(deeds, DEED_INTERFERE);
  text_char(deeds, DEED_REPLY);
  text_u32(deeds, 0);
  text_field(deeds, fields);
}

// A line is a letter for the new kind, and a path. It claims to have seen what is really there.
static void add_change(Text *reply, const AmlaMounts *mounts, AmlaBytes line) {
  static const uint32_t modes[] = {0, MODE_FILE | 0777, MODE_FOLDER | 0755, MODE_LINK | 0777};
  uint32_t mode = modes[line.data[0] & 3];
  AmlaBytes target = bytes_drop(line, 1), path = BYTES(""), inner;
  bytes_split(&target, '>', &path);
  ask_about(mounts, path);
  Text scratch = {0};
  Entry entry = {0};
  const Mount *mount = mount_find(mounts, path, &inner);
  if (mount) mount_look(mount, inner, &scratch, &entry);
  text_u32(reply, mode ? AMLA_CHANGE_MODIFIED : AMLA_CHANGE_DELETED);
  text_u32(reply, mode);
  text_field(reply, path);
  text_field(reply, target);
  text_u32(reply, entry.mode);
  text_u64(reply, amla_version_of(entry.target.data, entry.target.size));
  text_u32(reply, line.data[0] & 4);
  text_free(&scratch);
}

static void change_files(const AmlaMounts *mounts, AmlaBytes input) {
  Text reply = {0}, deeds = {0};
  text_field(&reply, BYTES("/m"));
  for (AmlaBytes rest = input, line; bytes_split(&rest, '\n', &line);)
    if (line.size) add_change(&reply, mounts, line);
  // Whichever message is the one about changes gets this reply.
  for (int i = 0; i < 40; i++) add_reply(&deeds, text_view(&reply));
  engine_follow(text_view(&deeds));
  AmlaSandbox *sandbox =
      amla_sandbox_new(&(AmlaOptions){amla_default_limits(), .mounts = mounts}, &error);
  REQUIRE(sandbox);
  AmlaBytes patch = amla_diff(sandbox, BYTES("/m"), &error);
  REQUIRE(!patch.data || !bytes_contain(patch, BYTES(SECRET)));
  AmlaApplied applied;
  amla_apply_changes(sandbox, BYTES("/m"), &applied, &error);
  // So that a run of this target cannot pass by doing nothing.
  if (bytes_are(input, "0/m/a")) REQUIRE(access("in/a", F_OK) != 0 && patch.size);
  amla_free(patch);
  amla_free(applied.changes);
  amla_free(applied.skipped);
  amla_sandbox_free(sandbox);
  text_free(&reply);
  text_free(&deeds);
}

// Each byte is a line, of one of four texts. Following the hunks must turn one half into the other.
static void compare_halves(AmlaBytes input) {
  Text sides[2] = {{0}}, hunks = {0}, made = {0};
  for (size_t i = 0; i < input.size; i++)
    text_printf(&sides[i > input.size / 2], "%d\n", input.data[i] & 3);
  AmlaBytes old = text_view(&sides[0]);
  hunks_write(&hunks, old, text_view(&sides[1]));
  size_t at = 0;
  text_string(&hunks);
  for (AmlaBytes rest = text_view(&hunks), line; bytes_split(&rest, '\n', &line);) {
    if (line.data[0] == '@') {
      size_t number = strtoul(line.data + 4, NULL, 10), start = 2 * (number - (number > 0));
      REQUIRE(start >= at && start <= old.size);
      text_add(&made, old.data + at, start - at);
      at = start;
      continue;
    }
    if (line.data[0] != '-') text_add(&made, line.data + 1, 2);
    if (line.data[0] != '+') REQUIRE(at < old.size && old.data[(at += 2) - 2] == line.data[1]);
  }
  text_bytes(&made, bytes_drop(old, at));
  REQUIRE(bytes_equal(text_view(&made), text_view(&sides[1])));
  Text *texts[] = {&sides[0], &sides[1], &hunks, &made};
  for (size_t i = 0; i < COUNT_OF(texts); i++) text_free(texts[i]);
}

static void try_changes(AmlaBytes input) {
  char *before = must(getcwd(NULL, 0));
  REQUIRE(chdir(top) == 0);
  make_tree();
  AmlaMounts *mounts = open_mounts();
  change_files(mounts, input);
  amla_mounts_close(mounts);
  REQUIRE(is_intact());
  empty_tree();
  REQUIRE(chdir(before) == 0);
  free(before);
}

void fuzz_mounts(AmlaBytes input) {
  static bool has_begun;
  if (!has_begun) {
    REQUIRE(mkdtemp(top) && atexit(remove_top) == 0);
    try_changes(BYTES("0/m/a"));
  }
  has_begun = true;
  // libFuzzer learns the secret from the comparisons, and a guest may write what it knows.
  if (bytes_contain(input, BYTES(SECRET))) return;
  try_changes(input);
  if (exclusions_check(input, &error)) exclusions_match(input, BYTES("m/d/k.pem"));
  compare_halves(input);
}
