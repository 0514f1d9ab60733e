// Parameter expansion: finding what ${...} names, and adding it to the word.
#include "lib/text/quote.h"
#include "lib/text/utf8.h"
#include "shell/expand/arith.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

typedef struct {
  Ref ref;
  char all;      // '@' or '*' if it names a list
  bool variable; // rather than $1, $? and their like
  bool broken;   // a nameref that leads nowhere
  bool edited;   // bash then joins an @ list by IFS too
  Texts values;  // at most one unless it is a list
} Subject;

static bool end_for_missing(Shell *sh) {
  bool is_command_string = sh->invoked_as == 'c' && !is_subshell(sh);
  return sh_fatal(sh, is_command_string && !option_on(sh, SET_ERREXIT) ? 127 : 1);
}

bool sh_unbound(Shell *sh, const char *name) {
  sh_error(sh, "%s%s: unbound variable", sh_name_length(str_from(name)) ? "" : "$", name);
  return end_for_missing(sh);
}

// These give a count of their own, or NULL.
static Text positional(const Shell *sh, Text name) {
  int64_t number = name[0] - '0';
  if (name[1] && !str_to_int(text_view(name), &number)) return NULL;
  if (number == 0) return text_retain(sh->name);
  if ((uint64_t)number > argument_count(sh)) return NULL;
  return text_retain(argument_at(sh, (size_t)number - 1));
}

static Text special_param(Shell *sh, Text name) {
  Buf letters = {.heap = sh->heap};
  switch (name[0]) {
  case '?': return sh_text_int(sh->status);
  case '#': return sh_text_int((int64_t)argument_count(sh));
  case '$': return sh_text_int(sh->pid);
  case '!': return sh->last_job ? sh_text_int(sh->last_job) : NULL;
  case '-': sh_option_letters(sh, &letters); return sh_text_take(&letters);
  default: return positional(sh, name);
  }
}

static bool names_variable(const char *name) { return ascii_is_alpha(name[0]) || name[0] == '_'; }

static Text value_of(Shell *sh, Text name) {
  Text value = names_variable(name) ? text_retain(sh_get(sh, name)) : special_param(sh, name);
  if (!value && option_on(sh, SET_NOUNSET) && !sh->divert) sh_unbound(sh, name);
  return value;
}

// Whether it is a nameref, which could lead to a whole array.
static bool is_nameref(const Shell *sh, Text name) {
  const Var *var = table_get(sh->state.vars, name);
  return var && var->flags & VAR_NAMEREF && var->value;
}

static void build_word(Shell *sh, const Param *param, unsigned context, WordUse use) {
  word_begin(sh);
  sh_expand_param(sh, param, context | (use == USE_FIELDS ? IN_FIELDS : 0));
  sh_word_end(sh, use);
}

// What gets the value is likely to read all of it.
static void push_shared(Shell *sh, Text value) {
  work_spend((uint32_t)(text_len(value) / 64));
  push_value(sh, value);
}

void sh_push_variable(Shell *sh, const Param *param, WordUse use) {
  Text value = text_retain(plain_value(sh, param->name));
  if (!value && is_nameref(sh, param->name)) {
    build_word(sh, param, IN_QUOTES, use);
    return;
  }
  if (!value) value = value_of(sh, param->name);
  push_shared(sh, value ? value : sh_text(STR("")));
}

void sh_push_fields(Shell *sh, const Param *param) {
  Text value = plain_value(sh, param->name);
  if (value && sh_is_one_field(sh, text_view(value))) {
    push_shared(sh, text_retain(value));
  } else {
    build_word(sh, param, 0, USE_FIELDS);
  }
}

static void add_value(Shell *sh, Subject *subject, Text value) {
  if (value) vec_push(sh->heap, &subject->values, value);
}

static void clear_values(Subject *subject) {
  while (subject->values.count) text_release(vec_pop(&subject->values));
}

static void set_value(Shell *sh, Subject *subject, Text value) {
  clear_values(subject);
  add_value(sh, subject, value);
}

static void release_subject(Shell *sh, Subject *subject) {
  clear_values(subject);
  vec_free(sh->heap, &subject->values);
  ref_release(&subject->ref);
}

static const Var *subject_var(Shell *sh, const Subject *subject) {
  return subject->variable && !subject->broken ? find_ref(sh, &subject->ref) : NULL;
}

// `written` says that a subscript of @ or * was written as such, and did not come from expansion.
static void settle(Shell *sh, Subject *subject, bool written) {
  Ref *ref = &subject->ref;
  subject->variable = names_variable(ref->name);
  if (is_one_of(ref->name[0], "@*")) subject->all = ref->name[0];
  if (!subject->variable) return;
  written |= !ref->subscript;
  subject->broken = !sh_ref_follow(sh, ref);
  if (subject->all && ref->subscript) subject->broken = true;
  if (subject->all || !written || !ref_is_all(ref)) return;
  subject->all = ref->subscript[0];
  text_replace(&ref->subscript, NULL);
}

static void fetch_list(Shell *sh, Subject *subject, bool keys, bool values) {
  const Var *var = subject_var(sh, subject);
  if (!var) return;
  size_t count = array_count(var->array);
  if (var->value && keys) add_value(sh, subject, sh_text_int(0));
  if (var->value && values) add_value(sh, subject, text_retain(var->value));
  const MapEntry **entries = var->flags & VAR_ASSOC ? sh_array_entries(sh->heap, var->array) : NULL;
  for (size_t i = 0; i < count; i++) {
    const Element *element = entries ? NULL : array_at(var->array, i);
    if (keys)
      add_value(sh, subject, entries ? sh_text(map_key(entries[i])) : sh_text_int(element->index));
    if (values) add_value(sh, subject, text_retain(entries ? entries[i]->value : element->value));
  }
  heap_free(sh->heap, (void *)entries);
}

static void fetch(Shell *sh, Subject *subject) {
  if (subject->all && subject->variable) {
    fetch_list(sh, subject, false, true);
  } else if (subject->all) {
    for (size_t i = 0; i < argument_count(sh); i++)
      add_value(sh, subject, text_retain(argument_at(sh, i)));
  } else if (!subject->variable) {
    add_value(sh, subject, special_param(sh, subject->ref.name));
  } else if (!subject->broken) {
    add_value(sh, subject, text_retain(sh_ref_get(sh, &subject->ref)));
  }
  work_spend((uint32_t)subject->values.count);
}

static void join(Buf *out, const Texts *values, Str joiner) {
  for (size_t i = 0; i < values->count; i++) {
    if (i) buf_str(out, joiner);
    buf_str(out, text_view(values->items[i]));
  }
}

static bool is_special_name(Str name) {
  int64_t number;
  if (name.len == 1 && is_one_of(name.data[0], "@*#?-$!")) return true;
  return name.len && ascii_is_digit(name.data[0]) && str_to_int(name, &number);
}

// Makes the subject what its value names.
static bool follow_indirection(Shell *sh, Subject *subject) {
  fetch(sh, subject);
  if (subject->values.count == 0) {
    subject->broken = !subject->variable || subject_var(sh, subject);
    if (!subject->broken) sh_error(sh, "%s: invalid indirect expansion", subject->ref.name);
    subject->variable = true;
    subject->all = 0;
    return subject->broken || sh_abort(sh);
  }
  Buf joined = {.heap = sh->heap};
  join(&joined, &subject->values, STR(" "));
  release_subject(sh, subject);
  *subject = (Subject){0};
  Str source = buf_view(&joined);
  if (is_special_name(source)) subject->ref.name = sh_text(source);
  bool valid = subject->ref.name || sh_ref_parse(sh, source, true, &subject->ref);
  if (valid) settle(sh, subject, true);
  if (!valid) sh_error(sh, "%.*s: invalid variable name", STR_ARG(source));
  buf_free(&joined);
  return valid || sh_abort(sh);
}

static bool find_subject(Shell *sh, const Param *param, Text subscript, Subject *subject) {
  *subject =
      (Subject){.ref = {.name = text_retain(param->name), .subscript = text_retain(subscript)},
                .all = param->all};
  settle(sh, subject, false);
  return (!param->indirect || follow_indirection(sh, subject)) && !sh->divert;
}

static void add_to_word(Shell *sh, const Subject *subject, unsigned context) {
  const Texts *values = &subject->values;
  RunKind kind = context & IN_QUOTES ? RUN_QUOTED : RUN_SPLIT;
  Str joiner = STR(" ");
  bool separate = false;
  if (subject->all && !(context & IN_FIELDS)) {
    if (subject->all == '*' || (subject->edited && sh_joiner(sh).len)) joiner = sh_joiner(sh);
  } else if (subject->all == '@' && context & IN_QUOTES) {
    separate = true;
  } else if (subject->all) {
    joiner = sh_joiner(sh);
    separate = !joiner.len && !(context & IN_QUOTES);
  }
  for (size_t i = 0; separate && i < values->count; i++) {
    if (i) word_add(sh, STR(" "), RUN_BREAK);
    word_add(sh, text_view(values->items[i]), kind);
  }
  if (separate) return;
  join(&sh->letters, values, joiner);
  word_end_run(sh, kind);
}

// For an expansion that is ALONE.
static void push_result(Shell *sh, Subject *subject, unsigned context) {
  Texts *values = &subject->values;
  if (subject->all ? subject->all == '@' && context & IN_FIELDS : values->count == 1) {
    for (size_t i = 0; i < values->count; i++) push_shared(sh, values->items[i]);
    values->count = 0;
    return;
  }
  word_begin(sh);
  add_to_word(sh, subject, context);
  sh_word_end(sh, USE_STRING);
}

// The subject's name as it was written, for messages.
static Text describe(Shell *sh, const Param *param, const Subject *subject) {
  Buf name = {.heap = sh->heap};
  buf_printf(&name, "%s%s", param->indirect ? "!" : "", param->name);
  if (param->subscript && !param->indirect) buf_printf(&name, "[%s]", subject->ref.subscript);
  if (param->all) buf_printf(&name, "[%c]", param->all);
  return sh_text_take(&name);
}

static bool check_bound(Shell *sh, const Param *param, const Subject *subject) {
  if (sh->divert) return false;
  if (subject->values.count || subject->all || !option_on(sh, SET_NOUNSET)) return true;
  Text name = describe(sh, param, subject);
  sh_unbound(sh, name);
  text_release(name);
  return false;
}

static bool counts_bytes(Shell *sh, Text text) {
  return sh_text_is_ascii(text) || sh_counts_bytes(sh);
}

static void take_length(Shell *sh, const Param *param, Subject *subject) {
  size_t length = 0;
  if (subject->all) {
    const Var *var = subject_var(sh, subject);
    length = !subject->variable ? argument_count(sh)
             : var              ? array_count(var->array) + (var->value != NULL)
                                : 0;
    bool unset = subject->variable && !(var && (var->array || var->value));
    if (unset && option_on(sh, SET_NOUNSET)) {
      sh_error(sh, "%s: unbound variable", param->name);
      sh_abort(sh);
    }
  } else {
    fetch(sh, subject);
    Text value = subject->values.count ? subject->values.items[0] : NULL;
    if (value)
      length = counts_bytes(sh, value) ? text_len(value) : sh_cursor_length(&sh->cursor, value);
    if (!subject->ref.subscript || !subject_var(sh, subject)) check_bound(sh, param, subject);
  }
  subject->all = 0;
  set_value(sh, subject, sh_text_int((int64_t)length));
}

static void take_names(Shell *sh, Subject *subject, Str prefix) {
  Texts names = sh_table_names(sh->heap, sh->state.vars);
  for (size_t i = 0; i < names.count; i++) {
    if (!str_starts(text_view(names.items[i]), prefix)) continue;
    const Var *var = find_var(sh, names.items[i]);
    if (var->value || var->array) add_value(sh, subject, text_retain(names.items[i]));
  }
  vec_free(sh->heap, &names);
}

static bool negative_length(Shell *sh, int64_t length) {
  sh_error(sh, "%lld: substring expression < 0", (long long)length);
  return sh_abort_line(sh);
}

static void slice_text(Shell *sh, Subject *subject, int64_t offset, int64_t length) {
  Text value = subject->values.items[0];
  Str text = text_view(value);
  bool bytes = counts_bytes(sh, value);
  int64_t size = (int64_t)(bytes ? text.len : sh_cursor_length(&sh->cursor, value));
  if (offset < 0) offset += size;
  if (offset < 0 || offset > size) offset = size, length = 0;
  if (length < 0 && size + length < offset) {
    negative_length(sh, length);
    return;
  }
  length = length < 0 ? size + length - offset : MIN(length, size - offset);
  text =
      str_drop(text, bytes ? (size_t)offset : sh_cursor_offset(&sh->cursor, value, (size_t)offset));
  set_value(sh, subject,
            sh_text(str_take(text, bytes ? (size_t)length : utf8_offset(text, (size_t)length))));
}

static void slice_indexed(Shell *sh, Subject *subject, const Array *array, int64_t offset,
                          int64_t length) {
  if (offset < 0) offset = (int64_t)((uint64_t)offset + (uint64_t)array_end(array));
  size_t i = offset < 0 ? array_count(array) : sh_array_position(array, offset);
  if (i < array_count(array) && length < 0) negative_length(sh, length);
  for (; i < array_count(array) && length > 0; i++, length--)
    add_value(sh, subject, text_retain(array_at(array, i)->value));
}

// $0 counts as the first of the arguments, and an associative array's values count from 1.
static void slice_list(Shell *sh, Subject *subject, int64_t offset, int64_t length) {
  Subject whole = {.ref = subject->ref, .variable = true};
  if (subject->variable) fetch_list(sh, &whole, false, true);
  int64_t count = (int64_t)(subject->variable ? whole.values.count : argument_count(sh));
  if (offset < 0) offset += count + 1;
  if (offset == 0 && subject->variable) offset = 1;
  if (offset >= 0 && offset <= count + 1 && length < 0) negative_length(sh, length);
  for (; offset >= 0 && offset <= count && length > 0; offset++, length--) {
    Text value = offset == 0         ? sh->name
                 : subject->variable ? whole.values.items[offset - 1]
                                     : argument_at(sh, (size_t)offset - 1);
    add_value(sh, subject, text_retain(value));
  }
  whole.ref = (Ref){0};
  release_subject(sh, &whole);
}

static void take_slice(Shell *sh, const Param *param, Subject *subject, Text first, Text second) {
  const Var *var = subject->all ? subject_var(sh, subject) : NULL;
  bool is_list = subject->all && (!subject->variable || (var && var->flags & VAR_ARRAY));
  if (!is_list) fetch(sh, subject);
  if (!is_list && (!check_bound(sh, param, subject) || !subject->values.count)) return;
  int64_t offset, length = INT64_MAX;
  if (!sh_arith_text(sh, first, &offset) || (second && !sh_arith_text(sh, second, &length))) {
    sh_abort_line(sh);
  } else if (!is_list) {
    slice_text(sh, subject, offset, length);
  } else if ((var = subject_var(sh, subject)) && var->flags & VAR_INDEXED) {
    slice_indexed(sh, subject, var->array, offset, length);
  } else {
    slice_list(sh, subject, offset, length);
  }
  work_spend((uint32_t)subject->values.count);
}

// ${x@A}
static void take_declaration(Shell *sh, Subject *subject, const Var *var) {
  Buf out = {.heap = sh->heap};
  if (!subject->variable && subject->all && subject->values.count) {
    buf_text(&out, "set --");
    for (size_t i = 0; i < subject->values.count; i++) {
      buf_byte(&out, ' ');
      quote_value(&out, text_view(subject->values.items[i]));
    }
  } else if (var && subject->all && var->flags & VAR_ARRAY) {
    sh_print_declaration(&out, subject->ref.name, var);
  } else if (var && (var->flags || subject->values.count)) {
    if (var->flags) buf_text(&out, "declare -");
    sh_print_attributes(&out, var);
    buf_printf(&out, "%s%s", var->flags ? " " : "", subject->ref.name);
    if (subject->values.count) buf_byte(&out, '=');
    if (subject->values.count) quote_value(&out, text_view(subject->values.items[0]));
  }
  set_value(sh, subject, sh_text_take(&out));
}

// ${x[@]@k} and ${x[@]@K}
static void take_pairs(Shell *sh, Subject *subject, const Var *var, bool quoted) {
  bool associative = var->flags & VAR_ASSOC;
  clear_values(subject);
  fetch_list(sh, subject, true, true);
  if (!quoted) return;
  Buf out = {.heap = sh->heap};
  for (size_t i = 0; i < subject->values.count; i++) {
    (i % 2 ? quote_double : sh_print_key)(&out, text_view(subject->values.items[i]));
    if (associative || i + 1 < subject->values.count) buf_byte(&out, ' ');
  }
  set_value(sh, subject, sh_text_take(&out));
}

// The transformations that depend on the variable, and not only on its values.
static bool transform_variable(Shell *sh, Subject *subject, char letter) {
  const Var *var = subject_var(sh, subject);
  if (letter == 'A') {
    take_declaration(sh, subject, var);
  } else if (letter == 'a') {
    Buf letters = {.heap = sh->heap};
    if (var) sh_print_attributes(&letters, var);
    Text text = sh_text_take(&letters);
    for (size_t i = 0; i < subject->values.count; i++)
      text_replace(&subject->values.items[i], text_retain(text));
    if (!subject->values.count && var && !(subject->all && var->array))
      add_value(sh, subject, text_retain(text));
    text_release(text);
  } else if ((letter | 32) == 'k' && subject->all && var && var->flags & VAR_ARRAY) {
    take_pairs(sh, subject, var, letter == 'K');
  } else {
    return false;
  }
  return true;
}

static void apply(Shell *sh, const Param *param, Subject *subject, Text first, Text second) {
  switch (param->kind) {
  case PARAM_LENGTH: take_length(sh, param, subject); return;
  case PARAM_KEYS: fetch_list(sh, subject, true, false); return;
  case PARAM_NAMES: take_names(sh, subject, text_view(param->name)); return;
  case PARAM_SLICE: take_slice(sh, param, subject, first, second); return;
  default: break;
  }
  fetch(sh, subject);
  if (!check_bound(sh, param, subject) || param->kind == PARAM_VALUE) return;
  if (param->kind == PARAM_TRANSFORM && transform_variable(sh, subject, param->variant)) return;
  for (size_t i = 0; i < subject->values.count && !work_interrupted(1); i++) {
    Text *value = &subject->values.items[i];
    text_replace(value, sh_edit_value(sh, param, *value, first, second));
  }
}

static bool is_null(Shell *sh, const Subject *subject, unsigned context) {
  for (size_t i = 0; i < subject->values.count; i++)
    if (subject->values.items[i][0]) return false;
  bool joins_tightly = subject->all == '*' && context & IN_QUOTES && !sh_joiner(sh).len;
  return subject->values.count < 2 || joins_tightly;
}

// For - = ? and +. The subscript stays on the stack if sh_param_missing will need it.
static bool test_param(Shell *sh, const Param *param, unsigned context) {
  Subject subject;
  bool needed = false;
  if (find_subject(sh, param, param->subscript ? vec_last(&sh->values) : NULL, &subject)) {
    fetch(sh, &subject);
    bool missing = !subject.values.count || (param->variant && is_null(sh, &subject, context));
    needed = missing != (param->kind == PARAM_ALTERNATE);
    if (!needed) add_to_word(sh, &subject, context);
  }
  release_subject(sh, &subject);
  bool inline_operand = param->kind == PARAM_DEFAULT || param->kind == PARAM_ALTERNATE;
  if (needed && inline_operand && context & IN_QUOTES) word_end_run(sh, RUN_QUOTED);
  if (param->subscript && (!needed || inline_operand)) text_release(vec_pop(&sh->values));
  return needed;
}

static void assign_default(Shell *sh, Subject *subject, Text value, unsigned context) {
  if (!subject->variable || subject->all) {
    sh_error(sh, "$%s: cannot assign in this way", subject->ref.name);
    sh_abort(sh);
  } else if (sh_assign(sh, subject->ref.name, subject->ref.subscript, value, 0)) {
    fetch(sh, subject);
    add_to_word(sh, subject, context);
  } else {
    sh_abort(sh);
  }
}

void sh_param_missing(Shell *sh, const Param *param, unsigned context) {
  Text operand = vec_pop(&sh->values);
  Text subscript = param->subscript ? vec_pop(&sh->values) : NULL;
  Subject subject;
  bool found = find_subject(sh, param, subscript, &subject);
  if (found && param->kind == PARAM_ASSIGN) {
    assign_default(sh, &subject, operand, context);
  } else if (found) {
    const char *problem = param->variant ? "parameter null or not set" : "parameter not set";
    Text name = describe(sh, param, &subject);
    sh_error(sh, "%s: %s", name, operand[0] ? operand : problem);
    text_release(name);
    end_for_missing(sh);
  }
  release_subject(sh, &subject);
  text_release(subscript);
  text_release(operand);
}

// $name, $1 and their like; and ${!nameref}, which is the name that it refers to.
static bool expand_plain(Shell *sh, const Param *param, unsigned context) {
  if (param->kind != PARAM_VALUE || param->subscript || param->all) return false;
  Text value = param->indirect ? NULL : text_retain(plain_value(sh, param->name));
  if (!value && (is_one_of(param->name[0], "@*") || param->indirect != is_nameref(sh, param->name)))
    return false;
  if (param->indirect) {
    Ref ref = {.name = text_retain(param->name)};
    sh_ref_follow(sh, &ref);
    value = text_retain(ref.subscript ? find_var(sh, param->name)->value : ref.name);
    ref_release(&ref);
  } else if (!value) {
    value = value_of(sh, param->name);
  }
  if (context & ALONE) {
    push_shared(sh, value ? value : sh_text(STR("")));
    return true;
  }
  word_add(sh, value ? text_view(value) : STR(""), context & IN_QUOTES ? RUN_QUOTED : RUN_SPLIT);
  text_release(value);
  return true;
}

bool sh_expand_param(Shell *sh, const Param *param, unsigned context) {
  if (expand_plain(sh, param, context)) return false;
  if (param_is_test(param)) return test_param(sh, param, context);
  Text second = param->second ? vec_pop(&sh->values) : NULL;
  Text first = param->first ? vec_pop(&sh->values) : NULL;
  Text subscript = param->subscript ? vec_pop(&sh->values) : NULL;
  Subject subject;
  if (find_subject(sh, param, subscript, &subject)) {
    apply(sh, param, &subject, first, second);
    subject.edited = param->kind == PARAM_PREFIX || param->kind == PARAM_SUFFIX ||
                     param->kind == PARAM_TRANSFORM ||
                     (param->kind != PARAM_VALUE && context & IN_QUOTES);
    if (context & ALONE) push_result(sh, &subject, context);
    if (!(context & ALONE)) add_to_word(sh, &subject, context);
  }
  release_subject(sh, &subject);
  text_release(subscript);
  text_release(first);
  text_release(second);
  return false;
}
