// yq, as version 4 of mikefarah's behaves: reads documents, evaluates, and prints the results.
#include "arguments.h"
#include "formats/format.h"
#include "language/expression.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  Arguments arguments;
  const Expr *expression, *split_name;
  Buf edited;                       // with -i, all the output
  Str after_front;                  // what follows the front matter
  Nodes documents;                  // of eval-all
  uint32_t printed, document, file; // the last two are those of the last result
  bool has_document, has_true_result;
} Run;

static void write_file(const char *path, Str text) {
  FILE *file = fopen(path, "w");
  if (!file || fwrite(text.data, 1, text.len, file) != text.len || fclose(file) != 0)
    fail("cannot write %s: %s", path, strerror(errno));
}

// The file is replaced in one step, so that a full disk or a stop leaves it whole.
static void replace_file(const char *path, Str text) {
  struct stat status;
  const char *target = realpath(path, NULL);
  if (!target || stat(target, &status) != 0) fail("cannot write %s: %s", path, strerror(errno));
  const char *draft = text_printf("%s.yq%d", target, getpid()).data;
  FILE *file = fopen(draft, "wx");
  if (file && fwrite(text.data, 1, text.len, file) == text.len &&
      fchmod(fileno(file), status.st_mode) == 0 && fclose(file) == 0 && rename(draft, target) == 0)
    return;
  int error = errno;
  if (file) unlink(draft);
  fail("cannot write %s: %s", path, strerror(error));
}

static void print(Run *run, Str text) {
  if (run->arguments.in_place)
    buf_str(&run->edited, text);
  else if (fwrite(text.data, 1, text.len, stdout) != text.len)
    fail("write: %s", strerror(errno));
}

static void write_split(Run *run, Node *result, Str text) {
  Variable index = {STR("index"), nodes_of(new_int(run->printed))};
  const Node *name =
      evaluate_first(run->split_name, (Scope){.variables = &index}, result) ?: new_string(STR(""));
  const char *dot = str_find_last(name->value, '.'), *names = run->arguments.output_format->names;
  bool has_ending = dot && dot + 1 < name->value.data + name->value.len;
  for (const char *at = dot ? dot + 1 : NULL; has_ending && at < name->value.data + name->value.len;
       at++)
    has_ending = ascii_is_alpha(*at) || ascii_is_digit(*at);
  const char *ending = has_ending      ? ""
                       : *names == 'j' ? ".json"
                       : *names == 'p' ? ".properties"
                                       : ".yml";
  char *path = text_terminated(text_printf("%.*s%s", STR_ARG(name->value), ending));
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
    mkdir(text_terminated(str_span(path, slash)), 0750);
  write_file(path, text);
}

static void print_result(Run *run, Node *result) {
  const Format *format = run->arguments.output_format;
  const Notes *origin = node_root(result)->notes;
  if (run->printed == 0) run->file = origin->file;
  bool is_new_document =
      run->printed > 0 && (origin->document != run->document || origin->file != run->file);
  bool is_separated = is_new_document && format->write == yaml_write &&
                      options.separates_documents &&
                      !str_starts(result->notes->header, STR("---\n"));
  run->document = origin->document;
  run->has_true_result |= node_is_true(result);
  if (run->arguments.is_pretty) make_pretty(result);
  Str text = format_encode(format, result, &options);
  if (run->split_name) {
    write_split(run, result, is_separated ? text_printf("---\n%.*s", STR_ARG(text)) : text);
  } else {
    if (is_separated) print(run, STR("---\n"));
    if (run->arguments.ends_with_nul && str_count(text, '\0') > 0)
      fail("can't serialise value because it contains NUL char and you are using NUL separated "
           "output");
    print(run, run->arguments.ends_with_nul ? text_without(text, STR("\n")) : text);
    if (run->arguments.ends_with_nul) print(run, STR("\0"));
  }
  run->printed++;
}

static void print_results(Run *run, Nodes input) {
  Nodes results = evaluate(run->expression, (Scope){0}, input);
  EACH(result, results) print_result(run, result);
  heap_destroy(&document_heap);
}

static Str take_front_matter(Run *run, Str text) {
  const char *end = str_find(text, STR("\n---"));
  if (!end) return text;
  if (strcmp(run->arguments.front_matter, "process") == 0)
    run->after_front = str_span(end + 1, text.data + text.len);
  return str_span(text.data, end + 1);
}

// A file whose lines end in CR alone would be one long line, or one long comment.
static Str read_text(const char *path) {
  Str text = read_file(&lasting_heap, path);
  if (memchr(text.data, '\n', text.len)) return text;
  for (char *at = (char *)text.data; (at = strchr(at, '\r'));) *at = '\n';
  return text;
}

static void read_documents(Run *run, const char *path, uint32_t file) {
  const Arguments *arguments = &run->arguments;
  Str text = read_text(path);
  Input input =
      input_open(path, arguments->front_matter && file == 0 ? take_front_matter(run, text) : text);
  input.has_header = options.keeps_header && (file == 0 || !arguments->is_eval_all);
  for (Node *root; (root = input_next(arguments->input_format, &input));) {
    Notes *notes = node_notes(root);
    notes->file_name = path;
    notes->file = file;
    notes->document = input.count - 1;
    notes->is_together = arguments->is_eval_all;
    run->has_document = true;
    if (arguments->is_eval_all)
      nodes_add(&run->documents, root);
    else
      print_results(run, nodes_of(root));
  }
  if (!arguments->is_eval_all && !arguments->front_matter)
    heap_free(&lasting_heap, (void *)text.data);
}

int main(int argc, char **argv) {
  static char buffer[1 << 14];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  Run run = {.arguments = arguments_parse(argc, argv),
             .edited = {.heap = &lasting_heap},
             .after_front = STR("")};
  const Arguments *arguments = &run.arguments;
  run.expression = expression_parse(str_from(arguments->expression ?: ""));
  if (arguments->split_expression)
    run.split_name = expression_parse(str_from(arguments->split_expression));
  if (arguments->files.count == 0 && !arguments->has_null_input) read_documents(&run, "-", 0);
  for (size_t i = 0; i < arguments->files.count; i++)
    read_documents(&run, arguments->files.items[i], i);
  if (!run.has_document) nodes_add(&run.documents, new_scalar(TAG_NULL, STR("")));
  if (run.documents.count > 0) print_results(&run, run.documents);
  print(&run, run.after_front);
  if (arguments->sets_exit_status && !run.has_true_result) fail("no matches found");
  if (arguments->in_place) replace_file(arguments->files.items[0], buf_view(&run.edited));
  if (fflush(stdout) != 0) fail("write: %s", strerror(errno));
  return 0;
}
