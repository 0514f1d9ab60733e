// Assigning and unsetting, with the effects of a variable's attributes.
#include "lib/text/glob.h"
#include "lib/text/utf8.h"
#include "shell/expand/arith.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

#include <wctype.h>

static void change_ascii_case(Buf *out, Str text, char direction) {
  char *to = buf_reserve(out, text.len);
  unsigned char first = direction == '^' ? 'a' : 'A';
  for (size_t i = 0; i < text.len; i++)
    to[i] = (char)(text.data[i] ^ ((unsigned char)(text.data[i] - first) < 26) << 5);
  out->len += text.len;
}

void sh_change_case(Shell *sh, Buf *out, Str text, char direction, bool all, Str pattern) {
  work_spend((uint32_t)(text.len / 2));
  bool bytes = utf8_ascii_prefix(text) < text.len && sh_counts_bytes(sh);
  while (text.len) {
    size_t size = all && !pattern.len && direction != '~' ? utf8_ascii_prefix(text) : 0;
    if (size) {
      change_ascii_case(out, str_take(text, size), direction);
      text = str_drop(text, size);
      continue;
    }
    uint32_t code;
    size = utf8_decode_as(bytes, text, &code);
    if (code < UTF8_STRAY &&
        (!pattern.len || glob_match(pattern, str_take(text, size), GLOB_EXTENDED))) {
      bool up = direction == '^' || (direction == '~' && !iswupper((wint_t)code));
      code = utf8_change_case(code, up);
    }
    buf_utf8(out, code);
    text = str_drop(text, size);
    if (!all) break;
  }
  buf_str(out, text);
}

bool sh_check_writable(Shell *sh, const Var *var, const char *name) {
  if (!var || !(var->flags & VAR_READONLY)) return true;
  sh_error(sh, "%s: readonly variable", name);
  return false;
}

// What a variable with these attributes stores, or NULL after an error. `old` is NULL unless the
// value is appended.
static Text convert(Shell *sh, unsigned attributes, Text old, Text value) {
  if (attributes & VAR_INTEGER) {
    int64_t base = 0, number;
    text_retain(old);
    bool valid = sh_arith_text(sh, value, &number) && (!old || sh_arith_text(sh, old, &base));
    text_release(old);
    if (!valid) sh_abort_line(sh);
    return valid ? sh_text_int((int64_t)((uint64_t)base + (uint64_t)number)) : NULL;
  }
  Text text = old ? sh_text_append(text_retain(old), text_view(value)) : text_retain(value);
  if (!(attributes & VAR_CASES)) return text;
  Buf changed = {.heap = sh->heap};
  Str rest = text_view(text);
  if (attributes & VAR_CAPITAL) {
    Str first = str_take(rest, utf8_offset(rest, 1));
    sh_change_case(sh, &changed, first, '^', true, STR(""));
    rest = str_drop(rest, first.len);
  }
  sh_change_case(sh, &changed, rest, attributes & VAR_UPPER ? '^' : ',', true, STR(""));
  text_release(text);
  return sh_text_take(&changed);
}

static const Var *find_target(Shell *sh, Text name, unsigned flags) {
  return flags & ASSIGN_GLOBAL ? sh_find_global(sh, name) : table_get(sh->state.vars, name);
}

static Var *edit_target(Shell *sh, Text name, unsigned flags) {
  Var *var = sh_edit_var(sh, name, flags & ASSIGN_GLOBAL);
  if (option_on(sh, SET_ALLEXPORT)) {
    var->flags |= VAR_EXPORT;
    sh_forget_env(sh);
  }
  return var;
}

// `key` is for an associative array.
static Text *value_slot(Var *var, Str key, int64_t index) {
  if (var->flags & VAR_ASSOC) return sh_array_key_slot(&var->array, key);
  return var->flags & VAR_INDEXED ? sh_array_slot(&var->array, index) : &var->value;
}

static Text value_at(const Var *var, Str key, int64_t index) {
  if (var->flags & VAR_ASSOC) return sh_array_lookup(var->array, key);
  return var->flags & VAR_INDEXED ? sh_array_get(var->array, index) : index ? NULL : var->value;
}

static bool assign_ref(Shell *sh, const Ref *ref, Text value, unsigned flags) {
  if (ref->global) flags |= ASSIGN_GLOBAL;
  const Var *old = find_target(sh, ref->name, flags);
  if (!sh_check_writable(sh, old, ref->name)) return false;
  if (old && old->special && sh_write_special(sh, old, value)) return true;
  unsigned attributes = old ? old->flags : 0;
  if (attributes & VAR_NAMEREF && !sh_is_reference(text_view(value))) {
    sh_error(sh, "`%s': not a valid identifier", value);
    return false;
  }
  Str key = ref->subscript ? text_view(ref->subscript) : STR("0");
  int64_t index = 0;
  bool indexed = ref->subscript && !(attributes & VAR_ASSOC);
  if (indexed && ref_is_all(ref)) index = -1;
  if (indexed && index == 0 && !sh_ref_index(sh, ref, &index)) return false;
  if (index < 0 || (key.len == 0 && !indexed)) {
    sh_error(sh, "%s[%s]: bad array subscript", ref->name, ref->subscript);
    return false;
  }
  bool append = flags & ASSIGN_APPEND;
  Text converted = NULL;
  if (!append || attributes & (VAR_INTEGER | VAR_CASES)) {
    old = append ? find_target(sh, ref->name, flags) : NULL;
    converted = convert(sh, attributes, old ? value_at(old, key, index) : NULL, value);
    if (!converted) return false;
  }
  Var *var = edit_target(sh, ref->name, flags);
  if (ref->subscript) sh_var_make_array(var, VAR_INDEXED);
  Text *slot = value_slot(var, key, index);
  if (converted) {
    text_replace(slot, converted);
  } else {
    *slot = sh_text_append(*slot, text_view(value));
  }
  return true;
}

// The variable, if nothing shares it and assigning to it has no other effect.
static inline Var *find_simple(Shell *sh, Text name) {
  Var *var = table_get(sh->state.vars, name);
  return var && !var->flags && !var->special && var->refs == 1 && sh->state.vars->refs == 1 &&
                 !option_on(sh, SET_ALLEXPORT)
             ? var
             : NULL;
}

void sh_extend(Shell *sh, Text name) {
  Text more = vec_pop(&sh->values), *start = &vec_last(&sh->values);
  Var *var = find_simple(sh, name);
  // It is about to be replaced, and its count would force a copy.
  bool is_own = var && var->value == *start;
  if (is_own) text_release(var->value);
  *start = sh_text_append(*start, text_view(more));
  if (is_own) var->value = text_retain(*start);
  text_release(more);
}

bool sh_assign(Shell *sh, Text name, Text subscript, Text value, unsigned flags) {
  Var *var = subscript || flags & ASSIGN_GLOBAL ? NULL : find_simple(sh, name);
  if (LIKELY(var)) {
    if (flags & ASSIGN_APPEND) {
      var->value = sh_text_append(var->value, text_view(value));
    } else {
      text_replace(&var->value, text_retain(value));
    }
    return true;
  }
  Ref ref = {.name = text_retain(name), .subscript = text_retain(subscript)};
  bool done =
      (flags & ASSIGN_NO_FOLLOW || sh_ref_follow(sh, &ref)) && assign_ref(sh, &ref, value, flags);
  ref_release(&ref);
  return done;
}

// The environment from before it is kept for sh_pop_scope, or `while IFS= read` would have a new
// one made for each line.
static void set_temporary(Shell *sh, Text name, Text value) {
  bool is_first = !sh->locals.count || vec_last(&sh->locals).level != sh->level;
  Env **kept = is_first ? &sh->state.env : &sh->outer_env;
  Env *outer_env = *kept;
  *kept = NULL;
  Var *var = sh_edit_local(sh, name, sh->level);
  var->flags = VAR_EXPORT;
  var->temporary = true;
  text_replace(&var->value, value);
  sh_forget_env(sh);
  sh->outer_env = outer_env;
  sh->outer_env_level = sh->level;
}

bool sh_assign_temporary(Shell *sh, Text name, Text value, bool append) {
  Ref ref = {.name = text_retain(name)};
  if (!sh_ref_follow(sh, &ref) || ref.subscript) text_replace(&ref.name, text_retain(name));
  const Var *old = find_var(sh, ref.name);
  Text converted = NULL;
  if (sh_check_writable(sh, old, ref.name))
    converted =
        convert(sh, old && append ? old->flags : 0, append ? sh_var_value(old) : NULL, value);
  if (converted) set_temporary(sh, ref.name, converted);
  ref_release(&ref);
  return converted;
}

static bool appends(const char *key) { return text_header(key)->role == ROLE_APPEND_KEY; }
static bool is_key(const char *item) {
  return text_header(item)->role == ROLE_KEY || appends(item);
}

// Without any [key]=, the items are keys and values in turn. If they take the place of `replaced`,
// then a [key]+= adds to the value there.
static bool fill_associative(Shell *sh, Text name, const Text *items, size_t count, unsigned flags,
                             const Array *replaced) {
  bool in_pairs = count && !is_key(items[0]);
  for (size_t i = 0; i < count; i += 2) {
    if (!in_pairs && !is_key(items[i])) {
      sh_error(sh, "%s: %s: must use subscript when assigning associative array", name, items[i--]);
      continue;
    }
    Ref ref = {.name = name, .subscript = items[i]};
    if (replaced && appends(items[i]) && items[i][0]) {
      Text old = sh_array_lookup(replaced, text_view(items[i]));
      text_replace(sh_array_key_slot(&edit_target(sh, name, flags)->array, text_view(items[i])),
                   old ? text_retain(old) : sh_text(STR("")));
    }
    Text value = i + 1 < count ? text_retain(items[i + 1]) : sh_text(STR(""));
    assign_ref(sh, &ref, value, flags | (appends(items[i]) ? ASSIGN_APPEND : 0));
    text_release(value);
    if (sh->divert) return false;
  }
  return true;
}

static bool fill_indexed(Shell *sh, Text name, const Text *items, size_t count, unsigned flags) {
  Var *var = edit_target(sh, name, flags);
  int64_t index = array_end(var->array);
  for (size_t i = 0; i < count; i++) {
    Text key = is_key(items[i]) && i + 1 < count ? items[i++] : NULL;
    if (key) {
      int64_t next = index;
      if (!sh_ref_index(sh, &(Ref){.name = name, .subscript = key}, &index)) return false;
      var = edit_target(sh, name, flags);
      if (index < 0) {
        sh_error(sh, "[%s]=%s: bad array subscript", key, items[i]);
        index = next;
        continue;
      }
    }
    unsigned attributes = var->flags;
    Text old = key && appends(key) ? sh_array_get(var->array, index) : NULL;
    Text value = convert(sh, attributes, old, items[i]);
    if (!value) return false;
    if (attributes & VAR_INTEGER) var = edit_target(sh, name, flags);
    text_replace(sh_array_slot(&var->array, index), value);
    if (index < INT64_MAX) index++;
  }
  return true;
}

static bool assign_items(Shell *sh, const Ref *ref, const Text *items, size_t count,
                         unsigned flags) {
  if (ref->subscript) {
    sh_error(sh, "%s[%s]: cannot assign list to array member", ref->name, ref->subscript);
    return false;
  }
  if (ref->global) flags |= ASSIGN_GLOBAL;
  const Var *old = find_target(sh, ref->name, flags);
  if (!sh_check_writable(sh, old, ref->name)) return false;
  if (old && sh_is_computed(old)) return true;
  Var *var = edit_target(sh, ref->name, flags);
  var->flags &= (uint16_t)~VAR_NAMEREF;
  sh_var_make_array(var, VAR_INDEXED);
  bool associative = var->flags & VAR_ASSOC;
  Array *replaced = NULL;
  if (!(flags & ASSIGN_APPEND)) {
    if (associative) replaced = var->array ? array_retain(var->array) : sh_array_from(NULL, 0);
    sh_var_clear(var);
  }
  sh_array_own(&var->array);
  work_spend((uint32_t)count);
  flags &= ASSIGN_GLOBAL;
  bool done = associative ? fill_associative(sh, ref->name, items, count, flags, replaced)
                          : fill_indexed(sh, ref->name, items, count, flags);
  sh_array_release(replaced);
  return done;
}

bool sh_assign_items(Shell *sh, Text name, const Text *items, size_t count, unsigned flags) {
  Ref ref = {.name = text_retain(name)};
  bool done = sh_ref_follow(sh, &ref) && assign_items(sh, &ref, items, count, flags);
  ref_release(&ref);
  return done;
}

bool sh_set_named(Shell *sh, const char *name, Text value) {
  Ref ref;
  bool done = sh_ref_parse(sh, str_from(name), !shopt_on(sh, SHOPT_assoc_expand_once), &ref);
  if (!done) sh_error(sh, "`%s': not a valid identifier", name);
  done = done && sh_assign(sh, ref.name, ref.subscript, value, 0);
  ref_release(&ref);
  text_release(value);
  return done;
}

bool sh_set_array(Shell *sh, const char *name, Array *array) {
  Ref ref = {.name = sh_text_from(name)};
  bool done = sh_ref_follow(sh, &ref) && assign_items(sh, &ref, NULL, 0, 0);
  Var *var = done ? sh_edit_var(sh, ref.name, ref.global) : NULL;
  if (var && var->flags & VAR_ASSOC) {
    sh_error(sh, "%s: not an indexed array", name);
    done = false;
  } else if (var && !(var->flags & (VAR_INTEGER | VAR_CASES))) {
    sh_var_clear(var);
    var->array = array_retain(sh_array_own(&array));
  } else {
    for (size_t i = 0; done && i < array_count(array); i++)
      done =
          fill_indexed(sh, ref.name, &array_at(array, i)->value, 1, ref.global ? ASSIGN_GLOBAL : 0);
  }
  sh_array_release(array);
  ref_release(&ref);
  return done;
}

static bool unset_element(Shell *sh, const Ref *ref, unsigned attributes) {
  if (attributes & VAR_ASSOC) {
    sh_array_remove_key(&sh_edit_var(sh, ref->name, ref->global)->array, text_view(ref->subscript));
    return true;
  }
  int64_t index = 0;
  if (!ref_is_all(ref) && !sh_ref_index(sh, ref, &index)) return false;
  if (!(attributes & VAR_INDEXED) && (index != 0 || ref_is_all(ref))) {
    sh_error(sh, "unset: %s: not an array variable", ref->name);
    return false;
  }
  if (index < 0) {
    sh_error(sh, "unset: [%s]: bad array subscript", ref->subscript);
    return false;
  }
  if (!(attributes & VAR_INDEXED)) return sh_unset(sh, &(Ref){.name = ref->name}, false);
  Var *var = sh_edit_var(sh, ref->name, ref->global);
  if (ref_is_all(ref)) sh_var_clear(var);
  sh_array_remove(&var->array, index);
  sh_array_own(&var->array);
  return true;
}

bool sh_unset(Shell *sh, Ref *ref, bool follow) {
  if (follow && !sh_ref_follow(sh, ref)) return true;
  const Var *old = find_ref(sh, ref);
  if (!old) return true;
  if (old->flags & VAR_READONLY) {
    sh_error(sh, "unset: %s: cannot unset: readonly variable", ref->name);
    return false;
  }
  if (ref->subscript) return unset_element(sh, ref, old->flags);
  bool stays_local = old->level == sh->function_level || shopt_on(sh, SHOPT_localvar_unset);
  if (ref->global || (old->level > 0 && !old->temporary && stays_local)) {
    Var *var = sh_edit_var(sh, ref->name, ref->global);
    sh_var_clear(var);
    var->flags = 0;
  } else {
    sh_remove_var(sh, ref->name);
  }
  return true;
}

void sh_unset_named(Shell *sh, const char *name) {
  Ref ref = {.name = sh_text_from(name)};
  sh_unset(sh, &ref, true);
  ref_release(&ref);
}
