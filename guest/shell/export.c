// A shell's lasting state, written as a script. The order keeps each line from being changed by
// what an earlier one defines: functions may hide builtins, and aliases may hide anything.
#include "lib/text/number.h"
#include "lib/text/quote.h"
#include "shell/start.h"

enum { PIECE_SIZE = 64 << 10 };

static void add_line(Buf *out, const char *command, Str operand) {
  buf_text(out, command);
  quote_value(out, operand);
  buf_byte(out, '\n');
}

static void export_folders(Buf *out, const ShellState *state, const Place *place) {
  buf_printf(out, "umask %04o\n", (unsigned)place->umask);
  for (size_t i = 0; i < array_count(state->folders); i++)
    add_line(out, "pushd >/dev/null -n -- ", text_view(array_at(state->folders, i)->value));
  Buf physical = {.heap = out->heap};
  if (place_path(place, &physical) == ERR_NONE) {
    buf_text(out, "cd 2>/dev/null -- ");
    quote_value(out, text_view(state->pwd));
    buf_text(out, " && [[ . -ef ");
    quote_value(out, buf_view(&physical));
    add_line(out, " ]] || cd -- ", buf_view(&physical));
  } else {
    buf_text(out, "echo >&2 'the current folder: it had been removed'\n");
  }
  buf_free(&physical);
}

// The shell compiles a line at a time, so short lines keep loading from taking much memory.
static void add_assignment(Buf *out, Text name, const Str *key, Text value) {
  Str rest = text_view(value);
  for (const char *sign = "="; *sign == '=' || rest.len; sign = "+=") {
    buf_printf(out, "\n%s%s", name, key ? "[" : "");
    if (key) quote_word(out, *key);
    buf_printf(out, "%s%s", key ? "]" : "", sign);
    Str piece = str_take(rest, PIECE_SIZE);
    quote_value(out, piece);
    rest = str_drop(rest, piece.len);
  }
}

static void export_variable(Buf *out, Text name, const Var *var) {
  const Var *initial = table_get(sh_initial_state.vars, name);
  if (!is_name(text_view(name)) || (initial && initial->flags & VAR_READONLY)) return;
  if (sh_is_computed(var)) return;
  // The value goes in before the attributes that would convert it.
  Var plain = *var;
  Array no_entries = {0};
  bool is_long = var->value && text_len(var->value) > PIECE_SIZE;
  plain.flags &= VAR_ARRAY | VAR_NAMEREF;
  if (var->array) plain.array = &no_entries;
  if (is_long) plain.value = NULL;
  sh_print_declaration(out, name, &plain);
  if (is_long) add_assignment(out, name, NULL, var->value);
  // The order in which keys are listed depends on the order in which they were added.
  if (var->flags & VAR_ASSOC && var->array) {
    MAP_EACH (entry, &var->array->map)
      add_assignment(out, name, &(Str){entry->key, map_key(entry).len}, entry->value);
  } else if (var->array) {
    for (size_t i = 0; i < array_count(var->array); i++) {
      const Element *element = array_at(var->array, i);
      char digits[NUMBER_TEXT_MAX];
      add_assignment(out, name, &(Str){digits, number_write_int(digits, element->index)},
                     element->value);
    }
  }
  if (var->flags != plain.flags) {
    buf_text(out, "; declare -");
    sh_print_attributes(out, var);
    buf_printf(out, " %s", name);
  }
  buf_byte(out, '\n');
}

static void export_variables(Buf *out, const ShellState *state) {
  // What a fresh shell has and this one may not, such as the host's variables.
  buf_text(out, "for _name in $(compgen -v; compgen -e) OLDPWD; do case $_name in ");
  Texts names = sh_table_names(out->heap, sh_initial_state.vars);
  for (size_t i = 0; i < names.count; i++) {
    const Var *initial = table_get(sh_initial_state.vars, names.items[i]);
    const Var *var = table_get(state->vars, names.items[i]);
    if (initial->flags & VAR_READONLY || (var && var->special))
      buf_printf(out, "%s|", names.items[i]);
  }
  buf_text(out, "'') ;; *) unset -v $_name; esac; done; unset -v _name; export -n PATH\n");
  vec_free(out->heap, &names);
  names = sh_table_names(out->heap, state->vars);
  for (size_t i = 0; i < names.count; i++)
    export_variable(out, names.items[i], table_get(state->vars, names.items[i]));
  vec_free(out->heap, &names);
}

// They all go on one line, which is parsed before any of it takes effect.
static void export_definitions(Buf *out, const ShellState *state) {
  Buf setup = {.heap = out->heap};
  Texts names = sh_table_names(out->heap, state->aliases);
  for (size_t i = 0; i < names.count; i++) {
    buf_printf(out, "alias -- %s", names.items[i]);
    add_line(out, "=", text_view(table_get(state->aliases, names.items[i])));
  }
  vec_free(out->heap, &names);
  buf_text(out, "shopt -s extglob\n{\n");
  for (Shopt i = 0; i < SHOPT_COUNT; i++) {
    bool on = state->shopts >> i & 1;
    if (i == SHOPT_extglob || on != (sh_initial_state.shopts >> i & 1))
      buf_printf(out, "shopt -%c %s\n", on ? 's' : 'u', sh_shopt_name(i));
  }
  names = sh_table_names(out->heap, state->functions);
  for (size_t i = 0; i < names.count; i++) {
    const Function *function = table_get(state->functions, names.items[i]);
    buf_printf(out, "function %s ", names.items[i]);
    sh_print_function(out, function->ast);
    buf_byte(out, '\n');
    if (!function->exported && !function->readonly && !function->traced) continue;
    buf_printf(&setup, "builtin declare -f%s%s%s -- ", function->exported ? "x" : "",
               function->readonly ? "r" : "", function->traced ? "t" : "");
    add_line(&setup, "", text_view(names.items[i]));
  }
  vec_free(out->heap, &names);
  names = sh_table_names(out->heap, state->disabled);
  if (names.count) buf_text(&setup, "builtin enable -n");
  for (size_t i = 0; i < names.count; i++) buf_printf(&setup, " '%s'", names.items[i]);
  vec_free(out->heap, &names);
  buf_printf(out, "%s\n}\n", buf_cstr(&setup));
  buf_free(&setup);
}

void sh_export_state(Buf *out, const ShellState *state, const Place *place) {
  if (!place) return;
  export_folders(out, state, place);
  export_variables(out, state);
  export_definitions(out, state);
}
