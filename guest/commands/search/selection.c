#include "commands/search/selection.h"

#include "commands/search/searcher.h"
#include "vfs/walk.h"

// Names, each between spaces, and their globs.
static const struct {
  const char *names, *globs;
} types[] = {
    {" c ", "*.[chH],*.[chH].in,*.cats"},
    {" config ", "*.cfg,*.conf,*.config,*.ini"},
    {" cpp ", "*.[ChH],*.[ChH].in,*.[ch]pp,*.[ch]pp.in,*.[ch]xx,*.[ch]xx.in,*.cc,*.cc.in,*.hh,"
              "*.hh.in,*.inl"},
    {" cs csharp ", "*.cs"},
    {" css ", "*.css,*.scss"},
    {" csv ", "*.csv"},
    {" docker ", "*Dockerfile*"},
    {" go ", "*.go"},
    {" html ", "*.ejs,*.htm,*.html"},
    {" java ", "*.java,*.jsp,*.jspx,*.properties"},
    {" js ", "*.cjs,*.js,*.jsx,*.mjs,*.vue"},
    {" json ", "*.json,*.sarif,composer.lock"},
    {" jsonl ", "*.jsonl"},
    {" kotlin ", "*.kt,*.kts"},
    {" log ", "*.log"},
    {" lua ", "*.lua"},
    {" make ", "*.mak,*.mk,[Mm]akefile,[Mm]akefile.*,[Gg][Nn][Uu]makefile,[Gg][Nn][Uu]makefile.am,"
               "[Gg][Nn][Uu]makefile.in"},
    {" markdown md ", "*.markdown,*.md,*.mdown,*.mdwn,*.mdx,*.mkd,*.mkdn"},
    {" php ", "*.php,*.php[34578],*.pht,*.phtml"},
    {" py python ", "*.py,*.pyi"},
    {" rst ", "*.rst"},
    {" ruby ", "*.gemspec,*.rake,*.rb,*.rbw,.irbrc,Gemfile,Rakefile,config.ru"},
    {" rust ", "*.rs"},
    {" sh ", "*.bash,*.bashrc,*.csh,*.cshrc,*.env,*.ksh,*.kshrc,*.sh,*.tcsh,*.zsh,.bash_login,"
             ".bash_logout,.bash_profile,.login,.logout,.profile,.zprofile,.zshenv,.zshrc"},
    {" sql ", "*.psql,*.sql"},
    {" swift ", "*.swift"},
    {" tf ", "*.terraform.lock.hcl,*.terraformrc,*.tf,*.tf.json,*.tfrc,*.tfvars,*.tfvars.json"},
    {" toml ", "*.toml,Cargo.lock"},
    {" ts typescript ", "*.cts,*.mts,*.ts,*.tsx"},
    {" txt ", "*.txt"},
    {" vue ", "*.vue"},
    {" xml ", "*.dtd,*.rng,*.sch,*.xhtml,*.xjb,*.xml,*.xml.dist,*.xsd,*.xsl,*.xslt"},
    {" yaml ", "*.yaml,*.yml"},
};

bool selection_add_type(Heap *heap, Selection *selection, const char *name, bool negated) {
  Buf text = {.heap = heap};
  buf_printf(&text, " %s ", name);
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    if (!str_find(str_from(types[i].names), buf_view(&text))) continue;
    text.len = 0;
    buf_printf(&text, "%s{%s}", negated ? "!" : "", types[i].globs);
    return ignore_add(heap, &selection->types, buf_view(&text), false);
  }
  return false;
}

void selection_list_types(Buf *out) {
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    for (Str names = str_from(types[i].names + 1), name; str_split(&names, ' ', &name);) {
      buf_printf(out, "%.*s:", STR_ARG(name));
      for (Str globs = str_from(types[i].globs), glob; str_split(&globs, ',', &glob);) {
        buf_printf(out, " %.*s%c", STR_ARG(glob), globs.len ? ',' : '\n');
      }
    }
  }
}

// In order of precedence. The last two are git's.
static const char *const ignore_files[] = {".rgignore", ".ignore", ".gitignore",
                                           ".git/info/exclude"};
enum { IGNORE_FILE_COUNT = COUNT_OF(ignore_files), FIRST_GIT_FILE = 2 };

typedef struct {
  size_t prefix_size; // of its absolute path, with a "/" at the end
  bool in_repository, is_repository;
  IgnoreRules rules[IGNORE_FILE_COUNT];
} Folder;

typedef struct {
  Task *task;
  const Selection *selection;
  VEC(Folder) folders; // from the top of the file system down
  Buf path;            // absolute
} FileFilter;

static const char *path_in_folder(FileFilter *filter, Str name) {
  filter->path.len = vec_last(&filter->folders).prefix_size;
  buf_str(&filter->path, name);
  return buf_cstr(&filter->path);
}

// The folder's path is in `chooser->path`.
static void enter(FileFilter *filter, bool reads_rules) {
  Task *task = filter->task;
  const Selection *selection = filter->selection;
  bool inherited = filter->folders.count && vec_last(&filter->folders).in_repository;
  buf_byte(&filter->path, '/');
  vec_push(&task->heap, &filter->folders, (Folder){.prefix_size = filter->path.len});
  if (selection->no_ignore) return;
  Folder *folder = &vec_last(&filter->folders);
  Stat stat;
  folder->is_repository = !vfs_stat(&task->place, path_in_folder(filter, STR(".git")), &stat);
  folder->in_repository = inherited || folder->is_repository;
  bool uses_git =
      !selection->no_ignore_git && (folder->in_repository || selection->git_not_required);
  for (int i = 0; reads_rules && i < (uses_git ? IGNORE_FILE_COUNT : FIRST_GIT_FILE); i++) {
    Str text;
    if (vfs_read(&task->place, path_in_folder(filter, str_from(ignore_files[i])), &text)) continue;
    for (Str line; str_split(&text, '\n', &line);)
      ignore_add(&task->heap, &folder->rules[i], line, false);
  }
}

static void leave(FileFilter *filter) {
  Folder *folder = &vec_pop(&filter->folders);
  for (int i = 0; i < IGNORE_FILE_COUNT; i++) ignore_free(&filter->task->heap, &folder->rules[i]);
}

static void enter_root(FileFilter *filter, const char *root) {
  Buf real = {.heap = &filter->task->heap};
  vfs_realpath(&filter->task->place, root, &real);
  Str rest = buf_view(&real);
  for (Str name; str_split(&rest, '/', &name);) {
    if (filter->folders.count) path_in_folder(filter, name);
    enter(filter, rest.len == 0 || !filter->selection->no_ignore_parent);
  }
  if (filter->folders.count == 0) enter(filter, true);
  buf_free(&real);
}

static const IgnoreRule *find_in_ignore_files(const FileFilter *filter, bool is_folder) {
  for (int kind = 0; kind < IGNORE_FILE_COUNT; kind++) {
    for (size_t i = filter->folders.count; i-- > 0;) {
      const Folder *folder = &filter->folders.items[i];
      Str below = str_drop(buf_view(&filter->path), folder->prefix_size);
      const IgnoreRule *rule = ignore_find(&folder->rules[kind], below, is_folder);
      if (rule) return rule;
      if (kind >= FIRST_GIT_FILE && folder->is_repository) break;
    }
  }
  return NULL;
}

static bool lets_any_in(const IgnoreRules *rules) {
  for (size_t i = 0; i < rules->count; i++) {
    if (!rules->items[i].negated) return true;
  }
  return false;
}

static bool is_wanted(FileFilter *filter, const Walk *walk) {
  const Selection *selection = filter->selection;
  bool is_folder = walk->event == WALK_ENTER;
  Str path = str_from(walk->path);
  if (str_starts(path, STR("./"))) path = str_drop(path, 2);
  path_in_folder(filter, walk->name);

  const IgnoreRule *glob = ignore_find(&selection->globs, path, is_folder);
  if (glob) return !glob->negated;
  if (!is_folder && lets_any_in(&selection->globs)) return false;
  const IgnoreRule *ignore = find_in_ignore_files(filter, is_folder);
  if (!ignore) ignore = ignore_find(&selection->extra, path, is_folder);
  if (ignore && !ignore->negated) return false;
  if (!is_folder) {
    const IgnoreRule *type = ignore_find(&selection->types, walk->name, false);
    if (type) return !type->negated;
    if (lets_any_in(&selection->types)) return false;
  }
  return ignore || selection->hidden || walk->name.data[0] != '.';
}

void selection_walk(Task *task, const Selection *selection, const char *root) {
  FileFilter filter = {task, selection, .path = {.heap = &task->heap}};
  Walk walk = {.heap = &task->heap,
               .place = &task->place,
               .follow = selection->follow ? WALK_FOLLOW_ALL : WALK_FOLLOW_ROOT};
  for (walk_begin(&walk, root ? root : "."); walk_next(&walk);) {
    const char *path = root || walk.depth == 0 ? walk.path : walk.path + 2;
    if (walk.event == WALK_ENTER) {
      if ((int64_t)walk.depth == selection->max_depth)
        walk_skip(&walk);
      else if (walk.depth == 0)
        enter_root(&filter, walk.path);
      else if (is_wanted(&filter, &walk))
        enter(&filter, true);
      else
        walk_skip(&walk);
    } else if (walk.event == WALK_LEAVE) {
      leave(&filter);
    } else if (walk.event == WALK_FILE) {
      bool fits = selection->max_size < 0 || walk.stat.size <= (uint64_t)selection->max_size;
      if (walk.depth && walk.stat.type == NODE_FILE && fits && is_wanted(&filter, &walk)) {
        searcher_add(task, strcmp(path, "-") == 0 ? walk.path : path);
      }
    } else {
      searcher_complain(task, path, err_text(walk.event == WALK_CYCLE ? ERR_LOOP : walk.err));
    }
  }
  while (filter.folders.count) leave(&filter);
  walk_free(&walk);
}
