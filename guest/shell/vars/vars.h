// Variables. The table holds each name's innermost variable, which leads to those that it hides.
// A `const Var *` or a value that is read is borrowed, and lasts until something is assigned.
#pragma once

#include "shell/state.h"

// A variable or one element. It owns both texts, and the subscript, if any, is already expanded.
typedef struct {
  Text name, subscript;
  bool global; // after a local nameref that names itself
} Ref;

enum {
  ASSIGN_APPEND = 1,
  ASSIGN_GLOBAL = 2,   // pass over local variables
  ASSIGN_NO_FOLLOW = 4 // change a nameref itself
};

extern const TableType sh_table_of_vars, sh_table_of_functions;
extern Text sh_name_ifs, sh_name_path, sh_name_funcnest;

const Var *sh_read_special(Shell *sh, const Var *var);
// Without following a nameref. NULL if it is not declared.
static inline const Var *find_var(Shell *sh, Text name) {
  const Var *var = table_get(sh->state.vars, name);
  return var && UNLIKELY(var->special) ? sh_read_special(sh, var) : var;
}
// The value of an ordinary variable that has one, or NULL. Accepts NULL.
static inline Text var_plain_value(const Var *var) {
  return var && !var->special && !(var->flags & VAR_NAMEREF) ? var->value : NULL;
}
static inline Text plain_value(const Shell *sh, Text name) {
  return var_plain_value(table_get(sh->state.vars, name));
}
const Var *sh_find_global(Shell *sh, Text name);
static inline const Var *find_ref(Shell *sh, const Ref *ref) {
  return ref->global ? sh_find_global(sh, ref->name) : find_var(sh, ref->name);
}
// Its value, or that of element 0. Accepts NULL.
Text sh_var_value(const Var *var);
// The value, through namerefs, or NULL.
Text sh_get(Shell *sh, Text name);
Text sh_get_named(Shell *sh, const char *name);

// The variable, made if need be, ready to be changed.
Var *sh_edit_var(Shell *sh, Text name, bool global);
// The same for the scope at `level`. A new one has no value.
Var *sh_edit_local(Shell *sh, Text name, int level);
// Removes the innermost variable of that name.
void sh_remove_var(Shell *sh, Text name);
// Ends the innermost scope, whose variables were recorded after the first `locals`.
void sh_pop_scope(Shell *sh, size_t locals);
void sh_var_clear(Var *var);
void sh_var_make_array(Var *var, unsigned kind);

// Whether `source` is name or name[subscript].
bool sh_is_reference(Str source);
// False if it is not. The subscript is expanded if `expand` is set.
bool sh_ref_parse(Shell *sh, Str source, bool expand, Ref *ref);
// Moves `ref` along namerefs. False, after a message, if they go round.
bool sh_ref_follow(Shell *sh, Ref *ref);
static inline void ref_release(Ref *ref) {
  text_release(ref->name);
  text_release(ref->subscript);
}
static inline bool ref_is_all(const Ref *ref) {
  return ref->subscript && text_len(ref->subscript) == 1 && is_one_of(ref->subscript[0], "@*");
}
// Evaluates the subscript of an indexed array. The index is negative if it is out of range.
bool sh_ref_index(Shell *sh, const Ref *ref, int64_t *index);
// The value of a followed reference, or NULL.
Text sh_ref_get(Shell *sh, const Ref *ref);
bool sh_is_associative(Shell *sh, Text name);
// As `test -v`.
bool sh_is_set(Shell *sh, Str source);

// These give false after a message. They borrow their arguments.
bool sh_assign(Shell *sh, Text name, Text subscript, Text value, unsigned flags);
// The items are as OP_ROLE marks them.
bool sh_assign_items(Shell *sh, Text name, const Text *items, size_t count, unsigned flags);
bool sh_assign_temporary(Shell *sh, Text name, Text value, bool append);
bool sh_check_writable(Shell *sh, const Var *var, const char *name);
// These take over `value` and `array`. A `name` may have a subscript.
bool sh_set_named(Shell *sh, const char *name, Text value);
bool sh_set_array(Shell *sh, const char *name, Array *array);
bool sh_unset(Shell *sh, Ref *ref, bool follow);
void sh_unset_named(Shell *sh, const char *name);
// See OP_EXTEND.
void sh_extend(Shell *sh, Text name);
// Appends `text` with the case of letters changed: '^' up, ',' down or '~' over. Only those that
// match `pattern` change, unless it is empty.
void sh_change_case(Shell *sh, Buf *out, Str text, char direction, bool all, Str pattern);

// The variables that every shell starts with.
void sh_define_standard_vars(ShellState *state);
// Says whether the assignment to a special variable is complete.
bool sh_write_special(Shell *sh, const Var *var, Text value);
// Whether the variable's value is computed when it is read.
bool sh_is_computed(const Var *var);
// Passes over the entries that are also in `known`, which may be NULL.
void sh_import_env(Shell *sh, const Env *env, const Env *known);
// Borrowed.
Env *sh_env(Shell *sh);

// As `declare -p` prints them, without a newline.
void sh_print_declaration(Buf *out, const char *name, const Var *var);
void sh_print_attributes(Buf *out, const Var *var);
void sh_print_array(Buf *out, const Var *var);
void sh_print_key(Buf *out, Str key);
