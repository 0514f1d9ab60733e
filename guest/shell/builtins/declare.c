// declare, typeset, local, export, readonly and unset.
#include "lib/text/quote.h"
#include "shell/builtins/builtins.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

typedef struct {
  Shell *sh;
  const Args *args;
  unsigned on, off; // attributes
  bool local, global;
  bool marking; // export and readonly, which make nothing local
} Request;

// One operand: name[subscript]+=value, or name=(items).
typedef struct {
  Text word;
  Ref ref;
  Text value;
  const Text *items;
  size_t count;
  bool append;
} Operand;

static unsigned attributes_of(uint64_t letters) {
  unsigned flags = 0;
  for (int bit = 0; letters && VAR_LETTERS[bit]; bit++)
    if (letters & letter_bit(VAR_LETTERS[bit])) flags |= 1u << bit;
  return flags;
}

void sh_show_function(Shell *sh, const Function *function) {
  out_printf(sh->task, "%s ", function->ast->name);
  sh_print_function(&sh->task->out, function->ast);
  out_byte(sh->task, '\n');
}

static unsigned function_attributes(const Function *function) {
  return (function->readonly ? VAR_READONLY : 0) | (function->traced ? VAR_TRACE : 0) |
         (function->exported ? VAR_EXPORT : 0);
}

static void show_function_attributes(Shell *sh, const Function *function) {
  out_text(sh->task, "declare -f");
  sh_print_attributes(&sh->task->out, &(Var){.flags = (uint16_t)function_attributes(function)});
  out_printf(sh->task, " %s\n", function->ast->name);
}

static void list_functions(Shell *sh, unsigned required, bool names_only) {
  Texts names = sh_table_names(sh->heap, sh->state.functions);
  for (size_t i = 0; i < names.count; i++) {
    const Function *function = table_get(sh->state.functions, names.items[i]);
    unsigned attributes = function_attributes(function);
    if (required && !(attributes & required)) continue;
    if (!names_only) sh_show_function(sh, function);
    if (names_only || attributes) show_function_attributes(sh, function);
  }
  vec_free(sh->heap, &names);
}

static int declare_function(const Request *request, Text name) {
  Shell *sh = request->sh;
  const Function *function = table_get(sh->state.functions, name);
  if (!function && request->marking)
    return sh_complain(sh, request->args, "%s: not a function", name);
  if (!function)
    return has(request->args, 'p') ? sh_complain(sh, request->args, "%s: not found", name) : 1;
  if (request->on | request->off) {
    unsigned flags = (function_attributes(function) | request->on) & ~request->off;
    Function *changed = sh_edit_function(sh, name);
    changed->exported = flags & VAR_EXPORT;
    changed->traced = flags & VAR_TRACE;
    changed->readonly |= (flags & VAR_READONLY) != 0;
  } else if (!has(request->args, 'F')) {
    sh_show_function(sh, function);
    if (has(request->args, 'p') && function_attributes(function))
      show_function_attributes(sh, function);
  } else if (has(request->args, 'p')) {
    show_function_attributes(sh, function);
  } else if (shopt_on(sh, SHOPT_extdebug)) {
    out_printf(sh->task, "%s %d %s\n", name, function->ast->line, function->file);
  } else {
    out_printf(sh->task, "%s\n", name);
  }
  return 0;
}

void sh_list_variables(Shell *sh) {
  Texts names = sh_table_names(sh->heap, sh->state.vars);
  for (size_t i = 0; i < names.count; i++) {
    const Var *var = find_var(sh, names.items[i]);
    if ((!var->value && !var->array) || !is_name(text_view(names.items[i]))) continue;
    out_printf(sh->task, "%s=", names.items[i]);
    if (var->array) sh_print_array(&sh->task->out, var);
    if (var->value && var->value[0]) quote_word(&sh->task->out, text_view(var->value));
    out_byte(sh->task, '\n');
  }
  vec_free(sh->heap, &names);
  if (!option_on(sh, SET_POSIX)) list_functions(sh, 0, false);
}

static void show_variable(Shell *sh, Text name, const Var *var) {
  sh_print_declaration(&sh->task->out, name, var);
  out_byte(sh->task, '\n');
}

static void list_declarations(const Request *request, bool only_local) {
  Shell *sh = request->sh;
  unsigned kind = request->on & VAR_ARRAY, others = request->on & ~kind;
  Texts names = sh_table_names(sh->heap, sh->state.vars);
  for (size_t i = 0; i < names.count; i++) {
    const Var *var = table_get(sh->state.vars, names.items[i]);
    if ((var->flags & kind) != kind || (others && !(var->flags & others))) continue;
    if (is_name(text_view(names.items[i])) && (!only_local || var->level == sh->function_level))
      show_variable(sh, names.items[i], find_var(sh, names.items[i]));
  }
  vec_free(sh->heap, &names);
}

// False if the word does not start with a name.
static bool parse_operand(Shell *sh, Text word, Operand *operand) {
  Str text = text_view(word);
  size_t len = sh_name_length(text);
  if (len && word[len] == '[') len = sh_find_closing(text, len) + 1;
  operand->append = word[len] == '+' && word[len + 1] == '=';
  const char *equals = word + len + operand->append;
  if (len == 0 || (*equals && *equals != '=') || (len == 1 && word[1] == '[')) return false;
  if (*equals && !operand->items) operand->value = sh_text(str_span(equals + 1, word + text.len));
  return sh_ref_parse(sh, str_take(text, len), true, &operand->ref);
}

static bool check_nameref(const Request *request, const Operand *operand, const Var *old) {
  Text name = operand->ref.name, target = operand->value ? operand->value : sh_var_value(old);
  if (operand->ref.subscript || operand->items || (old && old->flags & VAR_ARRAY))
    return !sh_complain(request->sh, request->args, "%s: reference variable cannot be an array",
                        name);
  if (!target || operand->append) return true;
  if (!sh_is_reference(text_view(target)))
    return !sh_complain(request->sh, request->args,
                        "`%s': invalid variable name for name reference", target);
  if (strcmp(target, name) != 0 || request->local) return true;
  return !sh_complain(request->sh, request->args,
                      "%s: nameref variable self references not allowed", name);
}

static bool check_change(const Request *request, const Operand *operand, const Var *old) {
  Shell *sh = request->sh;
  Text name = operand->ref.name;
  unsigned flags = old ? old->flags : 0;
  bool changes = operand->value || operand->items || request->off & VAR_READONLY;
  const char *problem = NULL;
  if (flags & VAR_READONLY && changes) {
    problem = "readonly variable";
  } else if (flags & request->off & VAR_ARRAY) {
    problem = "cannot destroy array variables in this way";
  } else if (flags & VAR_INDEXED && request->on & VAR_ASSOC) {
    problem = "cannot convert indexed to associative array";
  } else if (flags & VAR_ASSOC && request->on & VAR_INDEXED) {
    problem = "cannot convert associative to indexed array";
  }
  if (problem) sh_complain(sh, request->args, "%s: %s", name, problem);
  if (problem && operand->items) sh_abort(sh);
  return !problem && (!(request->on & VAR_NAMEREF) || check_nameref(request, operand, old));
}

static bool make_local(const Request *request, Text name) {
  Shell *sh = request->sh;
  const Var *old = table_get(sh->state.vars, name);
  if (old && old->level == sh->function_level) return true;
  if (old && old->level == 0 && old->flags & VAR_READONLY)
    return !sh_complain(sh, request->args, "%s: readonly variable", name);
  Var *var = sh_edit_local(sh, name, sh->function_level);
  const Var *outer = var->shadowed;
  if (outer && outer->special && !sh_is_computed(outer)) var->special = outer->special;
  if (outer && var != table_get(sh->state.vars, name)) return true;
  bool inherits = has(request->args, 'I') || shopt_on(sh, SHOPT_localvar_inherit);
  if (outer && (inherits || outer->temporary)) {
    var->flags = outer->flags & (uint16_t)~(VAR_NAMEREF | VAR_READONLY);
    var->value = text_retain(outer->value);
    var->array = array_retain(outer->array);
  }
  return true;
}

// After `name=value export name`, the value stays.
static void keep_temporary(Shell *sh, Text name) {
  const Var *var = table_get(sh->state.vars, name);
  if (!var || !var->temporary || var->level != sh->level || !top_frame(sh)->has_scope) return;
  Text value = text_retain(var->value);
  sh_remove_var(sh, name);
  if (value && sh_assign(sh, name, NULL, value, 0))
    sh_edit_var(sh, name, false)->flags |= VAR_EXPORT;
  text_release(value);
}

static bool assign_operand(const Request *request, const Operand *operand, unsigned attributes) {
  Shell *sh = request->sh;
  Text name = operand->ref.name, value = operand->value;
  unsigned flags = ASSIGN_NO_FOLLOW | (operand->append ? ASSIGN_APPEND : 0) |
                   (request->global ? ASSIGN_GLOBAL : 0);
  if (operand->items) return sh_assign_items(sh, name, operand->items, operand->count, flags);
  if (!value) return true;
  if (request->marking && option_on(sh, SET_XTRACE))
    sh_trace_assign(sh, &(Assign){.name = name, .append = operand->append}, NULL, value);
  bool is_list = value[0] == '(' && str_ends(text_view(value), STR(")")) &&
                 (request->marking ? request->on : attributes) & VAR_ARRAY &&
                 !operand->ref.subscript;
  if (!is_list) return sh_assign(sh, name, operand->ref.subscript, value, flags);
  Texts items;
  bool done = sh_expand_items_now(sh, text_view(value), attributes & VAR_ASSOC, &items) &&
              sh_assign_items(sh, name, items.items, items.count, flags);
  while (items.count) text_release(vec_pop(&items));
  vec_free(sh->heap, &items);
  return done;
}

static bool declare_variable(const Request *request, Operand *operand) {
  Shell *sh = request->sh;
  Ref *ref = &operand->ref;
  if (request->marking && ref->subscript) return !sh_invalid_name(sh, request->args, operand->word);
  if (request->local && !make_local(request, ref->name)) return false;
  if (!((request->on | request->off) & VAR_NAMEREF) && !sh_ref_follow(sh, ref)) return false;
  if (request->marking || request->on & (VAR_EXPORT | VAR_READONLY)) keep_temporary(sh, ref->name);
  const Var *old = request->global ? sh_find_global(sh, ref->name) : find_var(sh, ref->name);
  if (!check_change(request, operand, old)) return false;
  if (!old && request->marking && request->off && !operand->value && !operand->items) return true;

  Var *var = sh_edit_var(sh, ref->name, request->global);
  unsigned on = request->on;
  if (request->marking && !operand->value && !operand->items) on &= ~(unsigned)VAR_ARRAY;
  if (on & VAR_ARRAY || ref->subscript)
    sh_var_make_array(var, on & VAR_ASSOC ? VAR_ASSOC : VAR_INDEXED);
  if (on & VAR_CASES) var->flags &= (uint16_t)~VAR_CASES;
  var->flags =
      (uint16_t)((var->flags | (on & ~(unsigned)(VAR_READONLY | VAR_ARRAY))) & ~request->off);
  if (on & VAR_EXPORT) sh_forget_env(sh);
  bool done = assign_operand(request, operand, var->flags);
  if (on & VAR_READONLY) sh_edit_var(sh, ref->name, request->global)->flags |= VAR_READONLY;
  return done;
}

static void save_options(Shell *sh) {
  for (size_t i = sh->frames.count; i-- > 0;) {
    Frame *frame = &sh->frames.items[i];
    if (frame->kind != FRAME_CALL) continue;
    if (!frame->call.saved_options) frame->call.saved_options = sh->options | SAVED_OPTIONS;
    return;
  }
}

static int declare_operands(const Request *request, Args *args) {
  Shell *sh = request->sh;
  int status = 0;
  for (; args->count && !sh->divert && !work_interrupted(8); shift_args(args)) {
    Operand operand = {.word = args->items[0]};
    if (text_header(operand.word)->role == ROLE_ARRAY_START) {
      operand.items = args->items + 1;
      for (shift_args(args); args->count > 1 && text_header(args->items[0])->role != ROLE_ARRAY_END;
           shift_args(args))
        operand.count++;
    }
    if (has(args, 'f') || has(args, 'F')) {
      status |= declare_function(request, operand.word);
    } else if (has(args, 'p') && !request->marking) {
      const Var *var = find_var(sh, operand.word);
      if (var && args->builtin->name[0] == 'l' && var->level != sh->function_level) var = NULL;
      if (var) show_variable(sh, operand.word, var);
      if (!var) status = sh_complain(sh, args, "%s: not found", operand.word);
    } else if (request->local && strcmp(operand.word, "-") == 0) {
      save_options(sh);
    } else if (!parse_operand(sh, operand.word, &operand)) {
      status = sh_invalid_name(sh, args, operand.word);
    } else if (!declare_variable(request, &operand)) {
      status = 1;
    }
    ref_release(&operand.ref);
    text_release(operand.value);
  }
  return status;
}

int sh_builtin_declare(Shell *sh, Args *args) {
  bool is_local = args->builtin->name[0] == 'l';
  if (is_local && !sh->function_level)
    return sh_complain(sh, args, "can only be used in a function");
  Request request = {sh,
                     args,
                     attributes_of(args->on),
                     attributes_of(args->off),
                     .local = sh->function_level && !has(args, 'g'),
                     .global = has(args, 'g')};
  if (request.on & VAR_LOWER && request.on & VAR_UPPER) request.off |= VAR_CASES;
  if (args->count) return declare_operands(&request, args);
  if (has(args, 'f') || has(args, 'F')) {
    list_functions(sh, request.on, has(args, 'F'));
  } else if (is_local || request.on || has(args, 'p')) {
    list_declarations(&request, is_local);
  } else {
    sh_list_variables(sh);
  }
  return 0;
}

int sh_builtin_export(Shell *sh, Args *args) {
  unsigned mark = args->builtin->name[0] == 'e' ? VAR_EXPORT : VAR_READONLY;
  Request request = {sh, args, attributes_of(args->on) & VAR_ARRAY, .marking = true};
  if (!has(args, 'n')) request.on |= mark;
  if (has(args, 'n')) request.off = mark & VAR_EXPORT;
  if (args->count) return declare_operands(&request, args);
  request.on |= mark;
  if (has(args, 'f')) {
    list_functions(sh, mark, false);
  } else {
    list_declarations(&request, false);
  }
  return 0;
}

static int unset_function(Shell *sh, const Args *args, Text name) {
  const Function *function = table_get(sh->state.functions, name);
  if (!function) return 0;
  if (function->readonly) return sh_complain(sh, args, "%s: cannot unset: readonly function", name);
  if (function->exported) sh_forget_env(sh);
  sh_table_remove(&sh->state.functions, name);
  return 0;
}

static int unset(Shell *sh, const Args *args, Text word) {
  if (has(args, 'f')) return unset_function(sh, args, word);
  Ref ref;
  if (!sh_ref_parse(sh, text_view(word), !shopt_on(sh, SHOPT_assoc_expand_once), &ref))
    return has(args, 'v') ? sh_invalid_name(sh, args, word) : unset_function(sh, args, word);
  const Var *var = table_get(sh->state.vars, ref.name);
  int status = 0;
  if (!var && !args->on) {
    status = unset_function(sh, args, word);
  } else if (var && (!has(args, 'n') || var->flags & VAR_NAMEREF)) {
    status = !sh_unset(sh, &ref, !has(args, 'n'));
  }
  ref_release(&ref);
  return status;
}

int sh_builtin_unset(Shell *sh, Args *args) {
  if (has(args, 'f') && has(args, 'v'))
    return sh_complain(sh, args, "cannot simultaneously unset a function and a variable");
  int status = 0;
  for (size_t i = 0; i < args->count && !sh->divert; i++) status |= unset(sh, args, args->items[i]);
  return status;
}
