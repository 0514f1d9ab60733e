// Finding the files that `import` and `include` name.
#include "commands/jq/syntax.h"

static void add_text(Jq *jq, Value *array, const char *text) {
  jq_array_push(jq->heap, array, jq_string_repaired(jq->heap, str_from(text)));
}

Value jq_search_list(Jq *jq) {
  static const char *const defaults[] = {"~/.jq", "$ORIGIN/../lib/jq", "$ORIGIN/../lib"};
  Value list = jq_array(jq->heap, 0);
  for (size_t i = 0; i < jq->library_path.count; i++)
    add_text(jq, &list, jq->library_path.items[i]);
  for (size_t i = 0; i < COUNT_OF(defaults) && jq->library_path.count == 0; i++)
    add_text(jq, &list, defaults[i]);
  return list;
}

static const char *check_name(Str name) {
  if (memchr(name.data, '\0', name.len)) return "Module path contains a NUL byte";
  if (memchr(name.data, '\\', name.len))
    return "Modules must be named by relative paths using '/', not '\\'";
  Str previous = STR("/"), part;
  while (str_split(&name, '/', &part)) {
    if (str_is(part, ".."))
      return "Relative paths to modules may not traverse to parent directories";
    if (str_equal(part, previous)) return "module names must not have equal consecutive components";
    previous = part;
  }
  return NULL;
}

static void expand_folder(Jq *jq, Buf *path, Str folder, const char *base) {
  const char *home = env_get(jq->task->env, "HOME");
  if (home && str_starts(folder, STR("~/"))) {
    buf_text(path, home);
    folder = str_drop(folder, 1);
  } else if (str_starts(folder, STR("$ORIGIN/"))) {
    buf_text(path, "/usr/bin");
    folder = str_drop(folder, strlen("$ORIGIN"));
  } else if (base && !str_starts(folder, STR("/"))) {
    buf_printf(path, "%s/", base);
  }
  buf_str(path, folder);
}

// Tries NAME.jq, NAME/jq/main.jq and NAME/NAME.jq.
static const char *find_in(Jq *jq, const Expr *import, Value folder, const char *base,
                           Str *contents) {
  if (!is_string(folder) || as_str(folder).len == 0) return NULL;
  Str name = as_str(import->value);
  const Str insides[] = {STR(""), STR("jq/main"), path_base(name)};
  Buf path = {.heap = jq->heap};
  for (size_t i = 0; i < COUNT_OF(insides); i++) {
    path.len = 0;
    expand_folder(jq, &path, as_str(folder), base);
    path_append(&path, name);
    if (i > 0) path_append(&path, insides[i]);
    buf_text(&path, import->flag ? ".json" : ".jq");
    if (vfs_read(&jq->task->place, buf_cstr(&path), contents) == ERR_NONE) return path.data;
  }
  buf_free(&path);
  return NULL;
}

static const char *find_among(Jq *jq, const Expr *import, Value folders, const char *base,
                              Str *contents) {
  if (!is_array(folders)) return find_in(jq, import, folders, base, contents);
  const char *path = NULL;
  for (uint32_t i = 0; i < jq_count(folders) && !path; i++)
    path = find_in(jq, import, jq_items(folders)[i], base, contents);
  return path;
}

const char *jq_module_find(Jq *jq, const Expr *import, const char *folder, Str *contents) {
  const char *problem = check_name(as_str(import->value));
  if (problem) {
    jq_fail(jq, "%s (%r)", problem, import->value);
    return NULL;
  }
  Value own = jq_object_field(import->a->value, "search");
  Value common = jq_search_list(jq);
  Value here = jq_string(jq->heap, STR("."));
  const char *path = own == JQ_NONE ? find_in(jq, import, here, NULL, contents)
                                    : find_among(jq, import, own, folder, contents);
  if (!path) path = find_among(jq, import, common, NULL, contents);
  if (!path) jq_fail(jq, "module not found: %r", import->value);
  jq_release(jq->heap, common);
  jq_release(jq->heap, here);
  return path;
}

static Value describe_import(Heap *heap, const Expr *import) {
  Value description = jq_retain(import->a->value);
  if (import->name.len > 0) jq_object_put(heap, &description, "as", jq_string(heap, import->name));
  jq_object_put(heap, &description, "is_data", jq_bool(import->flag));
  jq_object_put(heap, &description, "relpath", jq_retain(import->value));
  return description;
}

Value jq_module_describe(Jq *jq, Value name) {
  Heap *heap = jq->heap;
  if (!is_string(name)) return jq_fail(jq, "modulemeta input module name must be a string");
  Expr options = {.value = jq_object(heap)};
  Source source;
  source.name = jq_module_find(jq, &(Expr){.value = name, .a = &options}, NULL, &source.text);
  Module module;
  if (!source.name) return JQ_NONE;
  if (!jq_parse(jq, &source, true, &module)) return jq_fail(jq, "module %r does not compile", name);
  Value imports = jq_array(heap, 0), definitions = jq_array(heap, 0);
  for (size_t i = 0; i < module.imports.count; i++)
    jq_array_push(heap, &imports, describe_import(heap, module.imports.items[i]));
  for (size_t i = 0; i < module.definitions.count; i++) {
    const Expr *definition = module.definitions.items[i];
    buf_printf(jq_text_begin(jq), "%.*s/%zu", STR_ARG(definition->name), definition->list.count);
    jq_array_push(heap, &definitions, jq_text_end(jq));
  }
  Value description = module.metadata == JQ_NULL ? options.value : module.metadata;
  jq_object_put(heap, &description, "deps", imports);
  jq_object_put(heap, &description, "defs", definitions);
  return description;
}
