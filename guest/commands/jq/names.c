// Scopes: what each name in a program stands for.
#include "commands/jq/builtins.h"
#include "commands/jq/compiler.h"
#include "commands/jq/reader.h"
#include "kernel/out.h"

enum { IMPORT_DEPTH_MAX = 64 };

Name *jq_name_add(Compiler *c, Name *scope, NameKind kind, Str name, uint32_t slot) {
  Name *added = heap_alloc(c->heap, sizeof(Name));
  *added = (Name){.kind = kind, .name = name, .outer = scope, .level = c->level, .slot = slot};
  return added;
}

Name *jq_name_define(Compiler *c, Name *scope, const Exprs *definitions) {
  for (size_t i = 0; i < definitions->count; i++) {
    const Expr *definition = definitions->items[i];
    scope = jq_name_add(c, scope, NAME_FUNCTION, definition->name, 0);
    scope->definition = definition;
    scope->body = definition->a;
    scope->scope = scope;
  }
  return scope;
}

static bool matches(const Name *name, NameKind kind, Str text, size_t arity) {
  NameKind own = name->kind;
  if (own == NAME_CONSTANT) own = NAME_VARIABLE;
  if (own == NAME_CLOSURE) own = NAME_FUNCTION;
  size_t own_arity = name->definition ? name->definition->list.count : 0;
  return own == kind && own_arity == arity && str_equal(name->name, text);
}

static Name *search(Name *name, const Name *end, NameKind kind, Str text, size_t arity) {
  for (; name != end && !work_interrupted(1); name = name->outer) {
    if (matches(name, kind, text, arity)) return name;
    if (name->kind != NAME_MODULE || !str_starts(text, name->name)) continue;
    Str member = str_drop(text, name->name.len);
    if (name->name.len > 0 && !str_starts(member, STR("::"))) continue;
    if (name->name.len > 0) member = str_drop(member, 2);
    Name *found = search(name->scope, name->scope_end, kind, member, arity);
    if (found) return found;
  }
  return NULL;
}

// Builtins are read only when a program uses them.
static Name *find_builtin(Compiler *c, Str text, size_t arity) {
  for (size_t i = 0; i < c->builtins.count; i++)
    if (matches(c->builtins.items[i], NAME_FUNCTION, text, arity)) return c->builtins.items[i];
  const char *definition = jq_prelude_find(text, arity);
  if (!definition) return NULL;
  Source *source = HEAP_NEW(c->heap, Source);
  source->text = str_from(definition);
  Module module;
  if (!jq_parse(c->jq, source, true, &module)) return NULL;
  Name *name = jq_name_define(c, NULL, &module.definitions);
  name->level = 0;
  vec_push(c->heap, &c->builtins, name);
  return name;
}

static Name *constant_name(Compiler *c, Name *scope, Str text, Value value) {
  Name *name = jq_name_add(c, scope, NAME_CONSTANT, text, 0);
  name->value = value;
  return name;
}

static Name *find_global(Compiler *c, Str text) {
  Value value = JQ_NONE;
  if (str_is(text, "ENV")) {
    value = jq_environment(c->jq);
  } else if (str_is(text, "ARGS")) {
    value = jq_object(c->heap);
    jq_object_put(c->heap, &value, "positional", jq_retain(c->positional));
    jq_object_put(c->heap, &value, "named", jq_retain(c->named));
  } else {
    value = jq_object_field(c->named, str_copy(c->heap, text));
  }
  return value == JQ_NONE ? NULL : constant_name(c, NULL, text, value);
}

Name *jq_name_find(Compiler *c, Name *scope, NameKind kind, const Expr *use) {
  Name *name = search(scope, NULL, kind, use->name, use->list.count);
  if (name || kind == NAME_LABEL) return name;
  if (kind == NAME_VARIABLE) return find_global(c, use->name);
  return find_builtin(c, use->name, use->list.count);
}

static bool has_option(const Expr *import, const char *option) {
  return jq_object_field(import->a->value, option) == JQ_TRUE;
}

// Data is both $name and $name::name.
static Name *import_data(Compiler *c, Name *scope, const Expr *import, const char *path, Str text) {
  Value data;
  if (has_option(import, "raw")) {
    data = jq_string_repaired(c->heap, text);
  } else if (!jq_parse_all(c->heap, text, &data)) {
    jq_fail(c->jq, "error loading data file %s: %r", path, data);
    return scope;
  }
  Name *plain = constant_name(c, scope, import->name, data);
  Name *module = jq_name_add(c, plain, NAME_MODULE, import->name, 0);
  module->scope = plain;
  module->scope_end = scope;
  return module;
}

static Name *import_library(Compiler *c, Name *scope, const Expr *import, const char *path,
                            Str text) {
  if (c->depth >= IMPORT_DEPTH_MAX) {
    jq_fail(c->jq, "circular import of %s", path);
    return scope;
  }
  Source *source = HEAP_NEW(c->heap, Source);
  *source = (Source){.name = path, .text = {str_copy(c->heap, text), text.len}};
  Module library;
  if (!jq_parse(c->jq, source, true, &library)) {
    c->failed = true;
    return scope;
  }
  Name *module = jq_name_add(c, scope, NAME_MODULE, import->name, 0);
  const char *folder = str_copy(c->heap, path_folder(str_from(path)));
  c->depth++;
  module->scope = jq_name_module(c, &library, folder, &module->scope_end);
  c->depth--;
  return module;
}

Name *jq_name_module(Compiler *c, const Module *module, const char *folder, Name **own_end) {
  Name *scope = NULL;
  for (size_t i = 0; i < module->imports.count && !c->failed; i++) {
    const Expr *import = module->imports.items[i];
    Str text;
    const char *path = jq_module_find(c->jq, import, folder, &text);
    if (path) scope = (import->flag ? import_data : import_library)(c, scope, import, path, text);
    if (jq_failed(c->jq) && (path || !has_option(import, "optional"))) {
      err_printf(c->jq->task, "jq: error: %s\n\n", as_string(c->jq->error)->data);
      c->failed = true;
    }
    jq_raise(c->jq, JQ_NONE);
    c->failed |= work_interrupted(1000);
  }
  if (own_end) *own_end = scope;
  return jq_name_define(c, scope, &module->definitions);
}
