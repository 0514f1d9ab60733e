#include "lib/repo.h"

#include <git2/sys/config.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

// These are libgit2's own, from headers whose other names would clash with ours.
int git_sysdir_set(int which, const char *paths);
void git_rand_seed(uint64_t seed);
enum { SYSDIR_SYSTEM, SYSDIR_GLOBAL, SYSDIR_XDG, SYSDIR_HOME = 5 };

Repo repo = {.prefix = ""};

const char *home_path(const char *name) {
  return format("%s/%s", getenv("HOME") ? getenv("HOME") : "", name);
}

static void load_config(void) {
  git_config *config;
  check(repo.git ? git_repository_config(&config, repo.git) : git_config_new(&config));
  const char *global = getenv("GIT_CONFIG_GLOBAL");
  if (!global && !repo.git) global = home_path(".gitconfig");
  if (global && !equal(global, "/dev/null"))
    check(git_config_add_file_ondisk(config, global, GIT_CONFIG_LEVEL_GLOBAL, repo.git, true));
  if (repo.settings.count) {
    git_config_backend *values;
    check(git_config_backend_from_values(&values, repo.settings.items, repo.settings.count, NULL));
    check(git_config_add_backend(config, values, GIT_CONFIG_LEVEL_APP, repo.git, false));
  }
  check(git_config_snapshot(&repo.config, config));
}

static void enter_working_tree(void) {
  const char *chosen = getenv("GIT_WORK_TREE"), *start = format("%s/", getcwd(NULL, 0));
  if (!chosen && getenv("GIT_DIR") && !git_repository_is_bare(repo.git)) chosen = ".";
  if (chosen) check(git_repository_set_workdir(repo.git, chosen, false));
  const char *top = git_repository_workdir(repo.git);
  if (!top || (!chosen && after(start, git_repository_path(repo.git)))) return;
  if (chdir(top)) die("cannot change to '%s': %s", top, strerror(errno));
  repo.top = top;
  if (after(start, top)) repo.prefix = after(start, top);
}

bool repo_open(void) {
  // Temporary files are named by this.
  git_rand_seed((uint64_t)time(NULL) << 20 | getpid());
  bool has_own_global = getenv("GIT_CONFIG_GLOBAL");
  git_sysdir_set(SYSDIR_SYSTEM, "");
  git_sysdir_set(SYSDIR_HOME, home_path(""));
  git_sysdir_set(SYSDIR_GLOBAL, has_own_global ? "" : home_path(""));
  git_sysdir_set(SYSDIR_XDG, has_own_global ? "" : home_path(".config/git"));
  const char *chosen = getenv("GIT_DIR");
  int flags = chosen ? GIT_REPOSITORY_OPEN_NO_SEARCH : GIT_REPOSITORY_OPEN_CROSS_FS;
  int result = git_repository_open_ext(&repo.git, chosen ? chosen : ".", flags,
                                       getenv("GIT_CEILING_DIRECTORIES"));
  if (result != GIT_ENOTFOUND) {
    check(result);
    check(git_repository_odb(&repo.objects, repo.git));
  }
  load_config();
  if (repo.git) enter_working_tree();
  return repo.git;
}

char *repo_path(const char *name) { return format("%s%s", git_repository_path(repo.git), name); }

bool repo_has(const char *name) { return file_exists(repo_path(name)); }

char *repo_read(const char *name) {
  Text content;
  if (!file_read(repo_path(name), &content)) return NULL;
  text_cut(&content, text_chomp(content).size);
  return content.data;
}

void repo_write(const char *name, const char *content) {
  if (strchr(name, '/')) make_parents(repo_path(name));
  file_write(repo_path(name), text_of(content), 0666);
}

void repo_remove(const char *name) { remove(repo_path(name)); }

const char *config_text(const char *name, const char *fallback) {
  const char *value;
  return git_config_get_string(&value, repo.config, name) ? fallback : value;
}

bool config_flag(const char *name, bool fallback) {
  int value, result = git_config_get_bool(&value, repo.config, name);
  if (result == GIT_ENOTFOUND) return fallback;
  if (result) die("bad boolean config value '%s' for '%s'", config_text(name, ""), name);
  return value;
}

git_config *config_local(void) {
  git_config *config;
  check(git_config_open_ondisk(&config, format("%sconfig", git_repository_commondir(repo.git))));
  return config;
}

int run_shell(const char *command, const char *const *arguments, bool output_to_stderr) {
  Strings words = {0};
  PUSH(words, "sh");
  PUSH(words, "-c");
  PUSH(words, *arguments ? format("%s \"$@\"", command) : command);
  PUSH(words, "sh");
  do PUSH(words, *arguments);
  while (*arguments++);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output_to_stderr) posix_spawn_file_actions_adddup2(&actions, 2, 1);
  fflush(stdout);
  pid_t child;
  int status, error = posix_spawnp(&child, "sh", &actions, NULL, (char **)words.items, environ);
  if (error) die("cannot run %s: %s", command, strerror(error));
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool run_hook(const char *name, const char *first, const char *second) {
  const char *usual = format("%shooks", git_repository_commondir(repo.git));
  const char *path = format("%s/%s", config_text("core.hookspath", usual), name);
  return access(path, X_OK) || !run_shell("", (const char *[]){path, first, second, NULL}, true);
}

const char *hex(const git_oid *id) {
  static char results[8][GIT_OID_SHA1_HEXSIZE + 1];
  static unsigned next;
  return git_oid_tostr(results[next++ % COUNT_OF(results)], sizeof results[0], id);
}

bool same_id(const git_oid *a, const git_oid *b) { return !memcmp(a, b, sizeof *a); }

Text object_read(const git_oid *id, git_object_t *type) {
  git_odb_object *object;
  check(git_odb_read(&object, repo.objects, id));
  Text content = {0};
  text_add(&content, git_odb_object_data(object), git_odb_object_size(object));
  if (type) *type = git_odb_object_type(object);
  git_odb_object_free(object);
  program_work(200 + (int)(content.size >> 2));
  return content;
}

git_oid object_write(Text content, git_object_t type) {
  git_oid id;
  check(git_odb_write(&id, repo.objects, text_string(&content), content.size, type));
  return id;
}

git_object_t object_type(const git_oid *id, size_t *size) {
  git_object_t type;
  size_t unused;
  if (git_odb_read_header(size ? size : &unused, &type, repo.objects, id))
    return GIT_OBJECT_INVALID;
  return type;
}

bool object_peel(git_oid *id, git_object_t wanted) {
  for (git_object_t type; (type = object_type(id, NULL)) != wanted;) {
    if (type != GIT_OBJECT_TAG && (type != GIT_OBJECT_COMMIT || wanted != GIT_OBJECT_TREE))
      return wanted == GIT_OBJECT_ANY && type != GIT_OBJECT_INVALID;
    // The first line of either names what it points to.
    Text content = object_read(id, NULL);
    check(
        git_oid_fromstr(id, content.data + SMALLER(strcspn(content.data, " ") + 1, content.size)));
    text_free(&content);
  }
  return true;
}
