// Where variables live, and how names lead to them.
#include "shell/expand/arith.h"
#include "shell/expand/expand.h"
#include "shell/syntax/parser.h"
#include "shell/vars/vars.h"

enum { NAMEREF_DEPTH_MAX = 8 };

static void release_var(void *value) {
  for (Var *var = value, *next; var && --var->refs == 0; var = next) {
    next = var->shadowed;
    sh_var_clear(var);
    heap_free(&sh_heap, var);
  }
}

const TableType sh_table_of_vars = {offsetof(Var, refs), release_var};

void sh_var_clear(Var *var) {
  text_replace(&var->value, NULL);
  sh_array_release(var->array);
  var->array = NULL;
}

void sh_var_make_array(Var *var, unsigned kind) {
  if (var->flags & VAR_ARRAY) return;
  var->flags |= (uint16_t)kind;
  if (!var->value) return;
  *(kind == VAR_ASSOC ? sh_array_key_slot(&var->array, STR("0")) : sh_array_slot(&var->array, 0)) =
      var->value;
  var->value = NULL;
}

static Var *unshare(Var **link) {
  Var *shared = *link;
  if (shared->refs == 1) return shared;
  Var *var = *link = heap_alloc(&sh_heap, sizeof *var);
  *var = *shared;
  var->refs = 1;
  shared->refs--;
  text_retain(var->value);
  array_retain(var->array);
  if (var->shadowed) var->shadowed->refs++;
  return var;
}

// The link to the first variable at or below `level`.
static Var **find_link(Shell *sh, Text name, int level) {
  Var **link = (Var **)sh_table_slot(&sh->state.vars, &sh_table_of_vars, name);
  while (*link && (*link)->level > level) link = &unshare(link)->shadowed;
  return link;
}

static Var *insert(Var **link, int level) {
  Var *var = heap_alloc(&sh_heap, sizeof *var);
  *var = (Var){.refs = 1, .level = level, .shadowed = *link};
  return *link = var;
}

static Var *edit(Shell *sh, Var **link) {
  if ((*link)->flags & VAR_EXPORT) sh_forget_env(sh);
  return unshare(link);
}

Var *sh_edit_var(Shell *sh, Text name, bool global) {
  Var **link = find_link(sh, name, global ? 0 : INT32_MAX);
  return *link ? edit(sh, link) : insert(link, 0);
}

Var *sh_edit_local(Shell *sh, Text name, int level) {
  Var **link = find_link(sh, name, level);
  if (*link && (*link)->level == level) return edit(sh, link);
  vec_push(sh->heap, &sh->locals, (Local){text_retain(name), level});
  Var *var = insert(link, level);
  if (var->shadowed && var->shadowed->flags & VAR_EXPORT) var->flags = VAR_EXPORT;
  return var;
}

void sh_remove_var(Shell *sh, Text name) {
  const Var *var = table_get(sh->state.vars, name);
  if (var->flags & VAR_EXPORT || (var->shadowed && var->shadowed->flags & VAR_EXPORT))
    sh_forget_env(sh);
  if (!var->shadowed) {
    sh_table_remove(&sh->state.vars, name);
    return;
  }
  var->shadowed->refs++;
  sh_table_set(&sh->state.vars, &sh_table_of_vars, name, var->shadowed);
}

void sh_pop_scope(Shell *sh, size_t locals) {
  Env *outer_env = sh->outer_env_level == sh->level ? sh->outer_env : NULL;
  if (outer_env) sh->outer_env = NULL;
  size_t kept = locals;
  for (size_t i = locals; i < sh->locals.count; i++) {
    Local local = sh->locals.items[i];
    if (local.level < sh->level) {
      sh->locals.items[kept++] = local;
      continue;
    }
    const Var *var = table_get(sh->state.vars, local.name);
    if (var && var->level == local.level) sh_remove_var(sh, local.name);
    text_release(local.name);
  }
  sh->locals.count = kept;
  sh->level--;
  if (!outer_env) return;
  sh_forget_env(sh);
  sh->state.env = outer_env;
}

const Var *sh_find_global(Shell *sh, Text name) {
  const Var *var = find_var(sh, name);
  while (var && var->level > 0) var = var->shadowed;
  return var;
}

Text sh_var_value(const Var *var) {
  if (!var) return NULL;
  if (var->flags & VAR_ASSOC) return sh_array_lookup(var->array, STR("0"));
  return var->flags & VAR_INDEXED ? sh_array_get(var->array, 0) : var->value;
}

Text sh_get(Shell *sh, Text name) {
  const Var *var = find_var(sh, name);
  if (!var) return NULL;
  if (LIKELY(!(var->flags & (VAR_NAMEREF | VAR_ARRAY)))) return var->value;
  Ref ref = {.name = text_retain(name)};
  Text value = sh_ref_follow(sh, &ref) ? sh_ref_get(sh, &ref) : NULL;
  ref_release(&ref);
  return value;
}

Text sh_get_named(Shell *sh, const char *name) {
  Text key = sh_text_from(name);
  Text value = sh_get(sh, key);
  text_release(key);
  return value;
}

bool sh_is_reference(Str source) {
  size_t len = sh_name_length(source);
  if (len == 0 || len == source.len) return len > 0;
  return source.data[len] == '[' && source.len > len + 2 &&
         sh_find_closing(source, len) == source.len - 1;
}

bool sh_ref_parse(Shell *sh, Str source, bool expand, Ref *ref) {
  *ref = (Ref){0};
  size_t len = sh_name_length(source);
  // A key that has been expanded already may hold a stray quote.
  bool bracketed = len && source.len > len + 2 && source.data[len] == '[' &&
                   str_ends(source, STR("]")) && !sh_find_closing(source, len);
  if (!bracketed && !sh_is_reference(source)) return false;
  ref->name = sh_text(str_take(source, len));
  if (len == source.len) return true;
  Str subscript = {source.data + len + 1, source.len - len - 2};
  ref->subscript = expand && !bracketed ? sh_expand_subscript(sh, subscript) : sh_text(subscript);
  return true;
}

bool sh_ref_follow(Shell *sh, Ref *ref) {
  for (int depth = 0;; depth++) {
    const Var *var = table_get(sh->state.vars, ref->name);
    if (!var || !(var->flags & VAR_NAMEREF) || !var->value) return true;
    ref->global = var->level > 0 && strcmp(var->value, ref->name) == 0;
    if (ref->global || depth == NAMEREF_DEPTH_MAX) {
      sh_error(sh, "warning: %s: circular name reference", ref->name);
      return ref->global;
    }
    Text source = text_retain(var->value);
    Ref target;
    bool valid = sh_ref_parse(sh, text_view(source), true, &target);
    if (!valid || (target.subscript && ref->subscript)) {
      if (valid) sh_error(sh, "`%s': not a valid identifier", source);
      valid = false;
      ref_release(&target);
    }
    text_release(source);
    if (!valid) return false;
    text_replace(&ref->name, target.name);
    if (target.subscript) ref->subscript = target.subscript;
  }
}

bool sh_ref_index(Shell *sh, const Ref *ref, int64_t *index) {
  if (!sh_arith_text(sh, ref->subscript, index)) return sh_abort_line(sh);
  const Var *var = *index < 0 ? find_ref(sh, ref) : NULL;
  if (var && var->array) *index = (int64_t)((uint64_t)*index + (uint64_t)array_end(var->array));
  return true;
}

Text sh_ref_get(Shell *sh, const Ref *ref) {
  const Var *var = find_ref(sh, ref);
  if (!ref->subscript) return sh_var_value(var);
  int64_t index = -1;
  if (var && var->flags & VAR_ASSOC) {
    if (ref->subscript[0]) return sh_array_lookup(var->array, text_view(ref->subscript));
  } else if (!sh_ref_index(sh, ref, &index)) {
    return NULL;
  }
  if (index < 0) sh_error(sh, "%s: bad array subscript", ref->name);
  if (index < 0 && option_on(sh, SET_ERREXIT)) sh_abort(sh);
  var = find_ref(sh, ref);
  if (!var || index < 0) return NULL;
  if (var->flags & VAR_INDEXED) return sh_array_get(var->array, index);
  return index == 0 ? var->value : NULL;
}

bool sh_is_associative(Shell *sh, Text name) {
  const Var *var = table_get(sh->state.vars, name);
  for (int depth = 0; var && var->flags & VAR_NAMEREF && var->value && depth < NAMEREF_DEPTH_MAX;
       depth++)
    var = table_get(sh->state.vars, var->value);
  return var && var->flags & VAR_ASSOC;
}

bool sh_is_set(Shell *sh, Str source) {
  int64_t number;
  if (str_to_int(source, &number)) return number >= 0 && (uint64_t)number <= argument_count(sh);
  Ref ref;
  bool set = sh_ref_parse(sh, source, true, &ref) && sh_ref_follow(sh, &ref);
  const Var *var = set ? find_ref(sh, &ref) : NULL;
  if (var && ref_is_all(&ref) && !(var->flags & VAR_ASSOC)) {
    set = var->value || array_count(var->array);
  } else {
    set = var && sh_ref_get(sh, &ref);
  }
  ref_release(&ref);
  return set;
}
