// The built-in variables, and what assigning them does.
#include "commands/awk/lexer.h"
#include "commands/awk/operations.h"

static const char *const names[] = {
#define X(name) #name,
    AWK_VARIABLES(X)
#undef X
};

VarRef awk_global(Awk *awk, Str name) {
  AwkProgram *program = &awk->program;
  MapEntry *entry = map_put(awk->heap, &program->global_names, name);
  if (!entry->value) {
    vec_push(awk->heap, &program->globals, VALUE_UNTYPED);
    awk->globals = program->globals.items;
    entry->value = (void *)program->globals.count; // NOLINT(performance-no-int-to-ptr)
  }
  return (VarRef)(intptr_t)entry->value - 1;
}

void awk_variables_create(Awk *awk) {
  static const char *const texts[VAR_COUNT] = {
      [VAR_FS] = " ",         [VAR_OFS] = " ",        [VAR_ORS] = "\n",
      [VAR_RS] = "\n",        [VAR_FIELDWIDTHS] = "", [VAR_FPAT] = "[^[:space:]]+",
      [VAR_CONVFMT] = "%.6g", [VAR_OFMT] = "%.6g",    [VAR_FILENAME] = "",
      [VAR_SUBSEP] = "\034",  [VAR_RT] = "",          [VAR_ERRNO] = ""};
  for (int i = 0; i < VAR_COUNT; i++) {
    awk_global(awk, str_from(names[i]));
    if (i >= VAR_ARGV)
      awk->globals[i] = from_pointer(TAG_ARRAY, awk_array_create(awk->heap));
    else if (texts[i])
      awk->globals[i] = awk_text_value(awk->heap, TAG_STRING, str_from(texts[i]));
    else
      awk->globals[i] = from_number(0);
    if (i < VAR_IGNORECASE) awk->texts[i] = retain(awk->globals[i]);
  }
  awk->split_by = VAR_FS;
  awk->record_byte = '\n';
  awk->record.value = VALUE_NONE;
  awk->missing_field = awk_text_value(awk->heap, TAG_INPUT, STR(""));
  awk_record_borrow(awk, (Str){buf_reserve(&awk->record.own, 16), 0});
}

static void set_info(Awk *awk, const char *key, const char *text) {
  awk_array_set_text(awk->heap, as_array(awk->globals[VAR_PROCINFO]), str_from(key),
                     awk_text_value(awk->heap, TAG_STRING, str_from(text)));
}

static void import_process(Awk *awk) {
  const Task *task = awk->task;
  AwkArray *info = as_array(awk->globals[VAR_PROCINFO]);
  awk_array_set_text(awk->heap, info, STR("pid"), from_number(task->pid));
  awk_array_set_text(awk->heap, info, STR("ppid"),
                     from_number(task->parent ? task->parent->pid : 1));
  static const char *const identities[] = {"uid", "euid", "gid", "egid"};
  for (size_t i = 0; i < COUNT_OF(identities); i++)
    awk_array_set_text(awk->heap, info, str_from(identities[i]), from_number(VFS_UID));
  set_info(awk, "version", AWK_GAWK_VERSION);
  set_info(awk, "strftime", AWK_TIME_FORMAT);
  set_info(awk, "FS", names[awk->split_by]);
  if (awk->csv) awk_array_set_text(awk->heap, info, STR("CSV"), from_number(1));
}

// ENVIRON and PROCINFO are filled only for a program that names them.
void awk_variables_import(Awk *awk, char *const *operands, int count) {
  Heap *heap = awk->heap;
  for (int i = 0; i <= count; i++) {
    Str word = str_from(i ? operands[i - 1] : awk->task->name);
    awk_array_set_index(heap, as_array(awk->globals[VAR_ARGV]), (size_t)i,
                        awk_text_value(heap, TAG_INPUT, word));
  }
  awk_set(awk, VAR_ARGC, from_number(count + 1));
  if (awk_mentions(awk, VAR_PROCINFO)) import_process(awk);
  const Env *env = awk->task->env;
  for (size_t i = 0; awk_mentions(awk, VAR_ENVIRON) && i < env->count; i++) {
    Str value = str_from(env->entries[i]), name;
    if (str_split(&value, '=', &name))
      awk_array_set_text(heap, as_array(awk->globals[VAR_ENVIRON]), name,
                         awk_text_value(heap, TAG_INPUT, value));
  }
}

const char *awk_setting(Awk *awk, AwkVariable array, Str key) {
  if (array == VAR_ENVIRON && !awk_mentions(awk, array)) return env_get(awk->task->env, key.data);
  Value name = awk_text_value(awk->heap, TAG_STRING, key);
  const Value *found = awk_array_find(as_array(awk->globals[array]), name);
  release(awk->heap, name);
  return found && is_text(*found) ? as_text(*found).data : NULL;
}

bool awk_has_stream_setting(Awk *awk, Str name, const char *key) {
  if (!awk_mentions(awk, VAR_PROCINFO)) return false;
  const AwkArray *info = as_array(awk->globals[VAR_PROCINFO]);
  Value general = awk_text_value(awk->heap, TAG_STRING, str_from(key));
  Value parts[] = {awk_text_value(awk->heap, TAG_STRING, name), retain(general)};
  Value own = awk_take_joined_keys(awk, parts, COUNT_OF(parts));
  bool found = awk_array_find(info, general) || awk_array_find(info, own);
  release(awk->heap, general);
  release(awk->heap, own);
  return found;
}

static void replace_regex(Awk *awk, Regex **regex, AwkVariable source) {
  regex_free(*regex);
  *regex = awk_compile_regex(awk, as_text(awk->texts[source]), awk->ignore_case);
}

static void choose_splitter(Awk *awk) {
  AwkSplitter *splitter = &awk->splitter;
  Value setting = awk->texts[awk->split_by];
  if (awk->csv) {
    splitter->mode = SPLIT_CSV;
  } else if (awk->split_by == VAR_FIELDWIDTHS) {
    if (!awk_splitter_set_widths(awk->heap, splitter, as_text(setting)))
      awk_fail(awk, "invalid FIELDWIDTHS value `%s'", as_text(setting).data);
  } else if (awk->split_by == VAR_FPAT) {
    splitter->mode = SPLIT_CONTENT;
  } else {
    awk_splitter_choose(splitter, setting);
    if (awk->record_mode == RECORDS_PARAGRAPH) splitter->other_byte = '\n';
  }
  if (splitter->mode == SPLIT_REGEX || splitter->mode == SPLIT_CONTENT)
    replace_regex(awk, &splitter->regex, awk->split_by);
}

void awk_choose_separators(Awk *awk) {
  Str separator = as_text(awk->texts[VAR_RS]);
  awk->record_byte = separator.data[0];
  if (awk->csv)
    awk->record_mode = RECORDS_CSV;
  else if (separator.len == 0)
    awk->record_mode = RECORDS_PARAGRAPH;
  else
    awk->record_mode = separator.len == 1 && tag_of(awk->texts[VAR_RS]) != TAG_REGEX
                           ? RECORDS_BYTE
                           : RECORDS_REGEX;
  if (awk->record_mode == RECORDS_REGEX) replace_regex(awk, &awk->record_regex, VAR_RS);
  choose_splitter(awk);
}

// False if it is as before, so that a rule that sets FS for each record stays quick.
static bool remember_text(Awk *awk, AwkVariable variable) {
  Value text = retain(awk->globals[variable]), old = awk->texts[variable];
  bool same = str_equal(to_text(awk, &text), as_text(old)) &&
              (tag_of(text) == TAG_REGEX) == (tag_of(old) == TAG_REGEX);
  work_spend(as_text(text).len / 32);
  store(awk->heap, &awk->texts[variable], text);
  return !same;
}

static void change_separators(Awk *awk, AwkVariable variable) {
  bool changed;
  if (variable == VAR_IGNORECASE) {
    changed = awk->ignore_case != awk_is_true(awk->globals[variable]);
    awk->ignore_case ^= changed;
  } else {
    changed = remember_text(awk, variable);
    if (awk->csv && changed)
      awk_warn(awk, "assignment to %s has no effect when using --csv", names[variable]);
  }
  if (variable != VAR_RS && variable != VAR_IGNORECASE && variable != awk->split_by) {
    changed = true;
    awk->split_by = variable;
    set_info(awk, "FS", names[variable]);
  }
  if (!changed) return;
  awk_field_count(awk); // the present record keeps the old separator
  awk_choose_separators(awk);
}

void awk_assign(Awk *awk, VarRef variable, Value value) {
  if (is_true_array(awk->globals[variable])) {
    awk_fail_as_scalar(awk, awk->globals[variable]);
    return;
  }
  if (variable == VAR_OFS) awk_record_text(awk); // it is joined with the old one
  store(awk->heap, &awk->globals[variable], value);
  switch (variable) {
  case VAR_NF:
    if (to_number(value) <= -1)
      awk_fail(awk, "NF set to negative value");
    else
      awk_set_field_count(awk, (size_t)MIN(awk_to_int(to_number(value)), INT32_MAX));
    break;
  case VAR_OFS:
  case VAR_ORS:
  case VAR_CONVFMT:
  case VAR_OFMT: remember_text(awk, (AwkVariable)variable); break;
  default:
    if (variable_acts(variable)) change_separators(awk, (AwkVariable)variable);
  }
}

bool awk_assign_text(Awk *awk, Str assignment) {
  size_t length = awk_name_length(assignment);
  if (length == 0 || length == assignment.len || assignment.data[length] != '=') return false;
  awk->scratch.len = 0;
  awk_unescape(awk, &awk->scratch, str_drop(assignment, length + 1));
  Value value = awk_text_value(awk->heap, TAG_INPUT, buf_view(&awk->scratch));
  awk_assign(awk, awk_global(awk, str_take(assignment, length)), value);
  return true;
}
