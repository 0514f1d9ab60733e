// Commands as source text, laid out as bash lays them out.
#include "shell/syntax/ast.h"

typedef struct {
  Buf *out;
  int indent;
  bool in_function; // where a list has a line for each command
  VEC(const Redirect *) documents;
} Printer;

static void print_command(Printer *printer, const Ast *command);

static void put(Printer *printer, const char *text) { buf_text(printer->out, text); }

// Says whether there were any.
static bool print_documents(Printer *printer) {
  size_t count = printer->documents.count;
  for (size_t i = 0; i < count; i++) {
    const Redirect *redirect = printer->documents.items[i];
    buf_printf(printer->out, "%s%.*s%s\n", i ? "" : "\n", STR_ARG(redirect->body->source),
               redirect->delimiter);
  }
  printer->documents.count = 0;
  return count > 0;
}

static void new_line(Printer *printer, const char *text) {
  print_documents(printer);
  put(printer, "\n");
  buf_repeat(printer->out, ' ', (size_t)printer->indent * 4);
  put(printer, text);
}

static void end_command(Printer *printer) {
  Str text = buf_view(printer->out);
  bool ended = str_ends(text, STR(" &")) || str_ends(text, STR("\n"));
  if (!print_documents(printer) && !ended) put(printer, ";");
}

static void print_words(Printer *printer, const Word *words, const char *separator) {
  for (const Word *word = words; word; word = word->next) {
    buf_str(printer->out, word->source);
    if (word->next) put(printer, separator);
  }
}

static void print_redirect(Printer *printer, const Redirect *redirect) {
  bool copies = redirect->kind == REDIRECT_COPY_IN || redirect->kind == REDIRECT_COPY_OUT;
  bool is_document = redirect->kind >= REDIRECT_HERE;
  Str target = redirect->target->source;
  if (redirect->variable) {
    buf_printf(printer->out, "{%s}", redirect->variable);
  } else if (redirect->fd != redirect_default_fd(redirect->kind) ||
             (copies && (ascii_is_digit(target.data[0]) || str_is(target, "-")))) {
    buf_int(printer->out, redirect->fd);
  }
  put(printer, copies && str_is(target, "-") ? ">&" : sh_redirect_operators[redirect->kind]);
  if (!copies && !is_document) put(printer, " ");
  buf_str(printer->out, target);
  if (is_document) vec_push(printer->out->heap, &printer->documents, redirect);
}

static void print_list(Printer *printer, const Ast *list) {
  for (const Ast *command = list; command; command = command->next) {
    print_command(printer, command);
    if (!command->next) break;
    end_command(printer);
    if (printer->in_function && command->kind != AST_BACKGROUND) {
      new_line(printer, "");
    } else {
      put(printer, " ");
    }
  }
}

static void print_block(Printer *printer, const Ast *list) {
  printer->indent++;
  new_line(printer, "");
  print_list(printer, list);
  printer->indent--;
}

static void print_body(Printer *printer, const Ast *list, const char *closer) {
  print_block(printer, list);
  end_command(printer);
  new_line(printer, closer);
}

static void print_if(Printer *printer, const Ast *branch) {
  int depth = 0;
  for (;; branch = branch->next) {
    put(printer, "if ");
    print_list(printer, branch->test);
    end_command(printer);
    put(printer, " then");
    print_body(printer, branch->body, branch->next ? "else" : "fi");
    if (!branch->next || !branch->next->test) break;
    // Bash shows an elif as a nested if, which a long chain could not be parsed from again.
    if (depth == 16) {
      printer->out->len -= strlen("se");
      continue;
    }
    depth++;
    printer->indent++;
    new_line(printer, "");
  }
  if (branch->next) print_body(printer, branch->next->body, "fi");
  for (; depth > 0; depth--) {
    printer->indent--;
    put(printer, ";");
    new_line(printer, "fi");
  }
}

static void print_heading(Printer *printer, const Ast *command) {
  if (command->kind == AST_ARITH_FOR) {
    put(printer, "for ((");
    print_words(printer, command->words, "; ");
    put(printer, "))");
  } else if (command->kind == AST_CASE) {
    buf_printf(printer->out, "case %.*s in ", STR_ARG(command->words->source));
  } else {
    buf_printf(printer->out, "%s %s in ", command->kind == AST_FOR ? "for" : "select",
               command->name);
    print_words(printer, command->words, " ");
  }
}

static void print_clauses(Printer *printer, const Ast *clauses) {
  printer->indent++;
  for (const Ast *clause = clauses; clause; clause = clause->next) {
    new_line(printer, "");
    print_words(printer, clause->words, " | ");
    put(printer, ")");
    if (clause->body) print_block(printer, clause->body);
    if (!clause->body) put(printer, "\n");
    new_line(printer, clause->variant == ';' ? ";;" : clause->variant == '&' ? ";&" : ";;&");
  }
  printer->indent--;
  new_line(printer, "esac");
}

static void print_condition(Printer *printer, const Ast *condition) {
  const Word *words = condition->words;
  if (condition->kind == AST_TEST) {
    if (words->next) buf_printf(printer->out, "%.*s ", STR_ARG(words->source));
    buf_printf(printer->out, "%s ", condition->name);
    buf_str(printer->out, words->next ? words->next->source : words->source);
    return;
  }
  put(printer, condition->kind == AST_NOT ? "! " : condition->kind == AST_GROUP ? "( " : "");
  for (const Ast *term = condition->body; term; term = term->next) {
    if (term->joiner) put(printer, term->joiner == '&' ? " && " : " || ");
    print_condition(printer, term);
  }
  if (condition->kind == AST_GROUP) put(printer, " )");
}

static void print_redirects(Printer *printer, const Ast *command) {
  bool is_first = command->kind == AST_SIMPLE && !command->words && !command->assigns;
  for (const Redirect *redirect = command->redirects; redirect; redirect = redirect->next) {
    if (!is_first) put(printer, " ");
    is_first = false;
    print_redirect(printer, redirect);
  }
}

static void print_function(Printer *printer, const Ast *function) {
  bool outer = printer->in_function, is_group = function->body->kind == AST_GROUP;
  printer->in_function = true;
  put(printer, "() ");
  new_line(printer, "{ ");
  print_block(printer, is_group ? function->body->body : function->body);
  new_line(printer, "}");
  if (is_group) print_redirects(printer, function->body);
  printer->in_function = outer;
}

static void print_group(Printer *printer, const Ast *group) {
  put(printer, "{ ");
  if (printer->in_function) {
    print_block(printer, group->body);
    new_line(printer, "}");
    return;
  }
  print_list(printer, group->body);
  end_command(printer);
  put(printer, " }");
}

static void print_chain(Printer *printer, const Ast *chain) {
  for (const Ast *command = chain->body; command; command = command->next) {
    print_command(printer, command);
    if (!command->next) break;
    put(printer, chain->kind == AST_PIPELINE ? " |" : command->next->joiner == '&' ? " &&" : " ||");
    put(printer, print_documents(printer) ? "  " : " ");
  }
}

static void print_command(Printer *printer, const Ast *command) {
  switch ((AstKind)command->kind) {
  case AST_SIMPLE:
    for (const Assign *assign = command->assigns; assign; assign = assign->next) {
      buf_str(printer->out, assign->source);
      if (assign->next || command->words) put(printer, " ");
    }
    print_words(printer, command->words, " ");
    break;
  case AST_PIPELINE:
  case AST_AND_OR: print_chain(printer, command); break;
  case AST_NOT:
  case AST_TIME:
    put(printer, command->kind == AST_NOT ? "! " : command->variant ? "time -p " : "time ");
    print_list(printer, command->body);
    break;
  case AST_BACKGROUND:
    print_command(printer, command->body);
    put(printer, " &");
    break;
  case AST_COPROCESS:
    put(printer, "coproc ");
    if (command->body->kind != AST_SIMPLE) buf_printf(printer->out, "%s ", command->name);
    print_command(printer, command->body);
    break;
  case AST_GROUP: print_group(printer, command); break;
  case AST_SUBSHELL:
    put(printer, "( ");
    print_list(printer, command->body);
    print_documents(printer);
    put(printer, " )");
    break;
  case AST_IF: print_if(printer, command->body); break;
  case AST_WHILE:
  case AST_UNTIL:
    put(printer, command->kind == AST_WHILE ? "while " : "until ");
    print_list(printer, command->test);
    end_command(printer);
    put(printer, " do");
    print_body(printer, command->body, "done");
    break;
  case AST_FOR:
  case AST_SELECT:
  case AST_ARITH_FOR:
    print_heading(printer, command);
    if (command->kind != AST_ARITH_FOR) put(printer, ";");
    new_line(printer, "do");
    print_body(printer, command->body, "done");
    break;
  case AST_CASE:
    print_heading(printer, command);
    print_clauses(printer, command->body);
    break;
  case AST_FUNCTION:
    buf_printf(printer->out, "function %s ", command->name);
    print_function(printer, command);
    break;
  case AST_ARITH: buf_printf(printer->out, "((%.*s))", STR_ARG(command->words->source)); break;
  default:
    put(printer, "[[ ");
    print_condition(printer, command->body);
    put(printer, " ]]");
  }
  print_redirects(printer, command);
}

static void print_with(Buf *out, const Ast *command, void (*print)(Printer *, const Ast *)) {
  Printer printer = {.out = out};
  print(&printer, command);
  print_documents(&printer);
  vec_free(out->heap, &printer.documents);
}

void sh_print_command(Buf *out, const Ast *command) { print_with(out, command, print_command); }
void sh_print_function(Buf *out, const Ast *function) { print_with(out, function, print_function); }

void sh_print_heading(Buf *out, const Ast *command) {
  bool has_heading = command->kind >= AST_FOR && command->kind <= AST_CASE;
  print_with(out, command, has_heading ? print_heading : print_command);
}
