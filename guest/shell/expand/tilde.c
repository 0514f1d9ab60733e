// What ~ stands for.
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

// ~N, ~+N and ~-N
static Text stacked_folder(const Shell *sh, const char *user) {
  int64_t index, count = (int64_t)array_count(sh->state.folders);
  const char *digits = user + is_one_of(user[0], "+-");
  if (!ascii_is_digit(digits[0]) || !sh_parse_int(digits, &index) || index > count) return NULL;
  if (user[0] != '-') index = count - index;
  return index == count ? sh->state.pwd : sh_array_get(sh->state.folders, index);
}

void sh_expand_tilde(Shell *sh, Text user) {
  const char *folder;
  if (!user[0] || strcmp(user, VFS_USER) == 0) {
    folder = user[0] ? NULL : sh_get_named(sh, "HOME");
    if (!folder) folder = VFS_HOME;
  } else if (strcmp(user, "+") == 0 || strcmp(user, "-") == 0) {
    folder = sh_get_named(sh, user[0] == '+' ? "PWD" : "OLDPWD");
  } else {
    folder = strcmp(user, "root") == 0 ? "/root" : stacked_folder(sh, user);
  }
  if (!folder) word_add(sh, STR("~"), RUN_LITERAL);
  word_add(sh, str_from(folder ? folder : user), RUN_QUOTED);
}

size_t sh_home_length(Shell *sh, Str path) {
  Text home = sh_get_named(sh, "HOME");
  size_t len = home ? text_len(home) : 0;
  bool inside =
      len > 1 && str_starts(path, text_view(home)) && (path.len == len || path.data[len] == '/');
  return inside ? len : 0;
}
