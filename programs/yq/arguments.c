#include "arguments.h"

#include "formats/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

Options options = {.separates_documents = true,
                   .keeps_header = true,
                   .interpolates = true,
                   .parses_csv = true,
                   .parses_tsv = true,
                   .properties_separator = " = ",
                   .shell_separator = "_",
                   .attribute_prefix = "+@",
                   .content_name = "+content",
                   .directive_name = "+directive",
                   .instruction_prefix = "+p_"};

static const char usage[] =
    "Usage: yq [eval|eval-all] [OPTION]... [EXPRESSION] [FILE]...\n"
    "Query and edit YAML, JSON, CSV, TSV, XML, TOML and properties, as mikefarah's yq 4 does.\n\n"
    "  -i  edit the first file in place    -n  read no input\n"
    "  -p  the input's format              -o  the output's format\n"
    "  -I  the indentation                 -P  use the plainest styles\n"
    "  -r  print scalars bare              -N  print no ---\n"
    "  -e  fail on no result, null, false  -s  write each result to the file that this names\n";

// What the flags say, before it is checked.
static struct {
  Arguments arguments;
  const char *input, *output, *indent, *separator, *expression_file, *split_file;
  bool help, version, unwraps, has_unwrap, no_separators, to_json, no_colors;
} given = {.input = "auto", .output = "auto", .indent = "2", .separator = ","};

// A flag with no place is one that is not supported.
static const struct {
  const char *name;
  char letter;
  bool *on;
  const char **text;
} flags[] = {
    {"inplace", 'i', &given.arguments.in_place},
    {"null-input", 'n', &given.arguments.has_null_input},
    {"prettyPrint", 'P', &given.arguments.is_pretty},
    {"exit-status", 'e', &given.arguments.sets_exit_status},
    {"nul-output", '0', &given.arguments.ends_with_nul},
    {"expression", .text = &given.arguments.expression},
    {"split-exp", 's', .text = &given.arguments.split_expression},
    {"front-matter", 'f', .text = &given.arguments.front_matter},
    {"input-format", 'p', .text = &given.input},
    {"output-format", 'o', .text = &given.output},
    {"indent", 'I', .text = &given.indent},
    {"csv-separator", .text = &given.separator},
    {"from-file", .text = &given.expression_file},
    {"split-exp-file", .text = &given.split_file},
    {"help", 'h', &given.help},
    {"version", 'V', &given.version},
    {"unwrapScalar", 'r', &given.unwraps},
    {"no-doc", 'N', &given.no_separators},
    {"tojson", 'j', &given.to_json},
    {"no-colors", 'M', &given.no_colors},
    {"yaml-compact-seq-indent", 'c', &options.compact_sequences},
    {"yaml-fix-merge-anchor-to-spec", 0, &options.merges_to_spec},
    {"header-preprocess", 0, &options.keeps_header},
    {"string-interpolation", 0, &options.interpolates},
    {"security-disable-env-ops", 0, &options.forbids_env},
    {"security-disable-file-ops", 0, &options.forbids_files},
    {"csv-auto-parse", 0, &options.parses_csv},
    {"tsv-auto-parse", 0, &options.parses_tsv},
    {"properties-array-brackets", 0, &options.brackets_in_properties},
    {"properties-separator", .text = &options.properties_separator},
    {"shell-key-separator", .text = &options.shell_separator},
    {"xml-attribute-prefix", .text = &options.attribute_prefix},
    {"xml-content-name", .text = &options.content_name},
    {"xml-directive-name", .text = &options.directive_name},
    {"xml-proc-inst-prefix", .text = &options.instruction_prefix},
    {"xml-skip-directives", 0, &options.skips_directives},
    {"xml-skip-proc-inst", 0, &options.skips_instructions},
    {"colors", 'C'},
    {"verbose", 'v'},
    {"debug-node-info"},
    {"lua-globals"},
    {"lua-prefix"},
    {"lua-suffix"},
    {"lua-unquoted"},
    {"security-enable-system-operator"},
    {"xml-keep-namespace"},
    {"xml-raw-token"},
    {"xml-strict-mode"},
};

// `rest` is what follows the flag in its word. Returns what is left of that for more letters.
static const char *set_flag(size_t index, const char *rest, char ***next) {
  const char *name = flags[index].name;
  if (flags[index].text) {
    const char *value = *rest ? rest + (*rest == '=') : *(*next)++;
    if (!value) fail("flag needs an argument: --%s", name);
    *flags[index].text = value;
    return "";
  }
  if (!flags[index].on) fail("--%s is not supported here", name);
  given.has_unwrap |= flags[index].on == &given.unwraps;
  *flags[index].on = *rest != '=' || str_is_among(str_from(rest + 1), "true 1 t T TRUE True");
  if (!*flags[index].on && !str_is_among(str_from(rest + 1), "false 0 f F FALSE False"))
    fail("invalid argument \"%s\" for \"--%s\" flag", rest + 1, name);
  return *rest == '=' ? "" : rest;
}

static size_t find_flag(Str name) {
  for (size_t i = 0; i < COUNT_OF(flags); i++)
    if (name.len == 2 ? flags[i].letter == name.data[1] : str_is(str_drop(name, 2), flags[i].name))
      return i;
  const char *advice = "";
  if (str_is_among(name, "--arg --argjson"))
    advice = "; pass values as NAME=value yq 'strenv(NAME)'";
  if (str_is_among(name, "-y -Y --yaml-output")) advice = "; this is mikefarah's yq: use -o yaml";
  fail("unknown flag: %.*s%s", STR_ARG(name), advice);
}

static Words read_words(char **next) {
  Words operands = {0};
  bool has_flags = true;
  for (char *word; (word = *next++);) {
    if (!has_flags || word[0] != '-' || !word[1]) {
      vec_push(&lasting_heap, &operands, word);
    } else if (strcmp(word, "--") == 0) {
      has_flags = false;
    } else if (word[1] == '-') {
      size_t size = strcspn(word, "=");
      set_flag(find_flag((Str){word, size}), word + size, &next);
    } else {
      for (const char *rest = word + 1; *rest;)
        rest = set_flag(find_flag((Str){(char[]){'-', *rest}, 2}), rest + 1, &next);
    }
  }
  return operands;
}

static bool is_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static const char *take_word(Words *words) {
  words->count--;
  return *words->items++;
}

static void read_operands(Arguments *arguments, Words words) {
  if (words.count > 0 && str_is_among(str_from(words.items[0]), "e eval ea eval-all"))
    arguments->is_eval_all = str_is_among(str_from(take_word(&words)), "ea eval-all");
  bool is_first_file = words.count > 0 && is_file(words.items[0]);
  if (is_first_file && !given.expression_file && str_ends(str_from(words.items[0]), STR(".yq")))
    given.expression_file = take_word(&words);
  if (given.expression_file)
    arguments->expression = read_file(&lasting_heap, given.expression_file).data;
  if (given.split_file)
    arguments->split_expression = read_file(&lasting_heap, given.split_file).data;
  if (!arguments->expression && words.count > 0 && !is_first_file &&
      strcmp(words.items[0], "-") != 0)
    arguments->expression = take_word(&words);
  arguments->files = words;
}

// A file's name sets both formats, but -p alone leaves the output as YAML.
static void choose_formats(Arguments *arguments) {
  bool has_input = !str_is_among(str_from(given.input), "auto a");
  bool has_output = !str_is_among(str_from(given.output), "auto a");
  const Format *by_name =
      format_of_file(arguments->files.count > 0 ? arguments->files.items[0] : "");
  arguments->input_format = has_input ? format_named(str_from(given.input)) : by_name;
  arguments->output_format = given.to_json ? format_named(STR("json"))
                             : has_output  ? format_named(str_from(given.output))
                             : has_input   ? format_named(STR("yaml"))
                                           : by_name;
  bool is_bare = arguments->output_format->write == yaml_write ||
                 arguments->output_format->write == properties_write;
  options.unwraps_scalars = given.has_unwrap ? given.unwraps : is_bare;
}

static void check(const Arguments *arguments) {
  bool has_file = arguments->files.count > 0 && strcmp(arguments->files.items[0], "-") != 0;
  if (arguments->in_place && !has_file)
    fail("write in place flag only applicable when giving an expression and at least one file");
  if (arguments->in_place && arguments->split_expression)
    fail("write in place cannot be used with split file");
  if (arguments->has_null_input && arguments->files.count > 0)
    fail("cannot pass files in when using null-input flag");
  if (arguments->front_matter &&
      !str_is_among(str_from(arguments->front_matter), "extract process"))
    fail("--front-matter takes extract or process");
}

Arguments arguments_parse(int argc, char **argv) {
  Words operands = read_words(argv + (argc > 0));
  if (given.help || given.version) {
    fputs(given.help ? usage
                     : "yq (https://github.com/mikefarah/yq/) version v4.53.2 (compatible)\n",
          stdout);
    exit(0);
  }
  int64_t indent;
  if (!str_to_int(str_from(given.indent), &indent) || indent < 0 || indent > INT16_MAX)
    fail("invalid argument \"%s\" for \"-I, --indent\" flag", given.indent);
  options.indent = (int)indent;
  if (strcmp(given.separator, "\\t") == 0) given.separator = "\t";
  if (strlen(given.separator) != 1) fail("--csv-separator takes one ASCII character");
  options.csv_separator = *given.separator;
  options.separates_documents = !given.no_separators;
  read_operands(&given.arguments, operands);
  choose_formats(&given.arguments);
  check(&given.arguments);
  return given.arguments;
}
