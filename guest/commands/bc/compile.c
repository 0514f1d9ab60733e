// Compiles bc in one pass.
#include "commands/bc/lexer.h"
#include "lib/text/escape.h"

enum { DEPTH_MAX = 500, NO_JUMP = -1 };

typedef enum {
  LEVEL_NONE,
  LEVEL_OR,
  LEVEL_AND,
  LEVEL_COMPARE,
  LEVEL_SUM,
  LEVEL_PRODUCT,
  LEVEL_POWER,
  LEVEL_UNARY
} Level;

// What an expression is at its top, which decides whether a statement prints it.
typedef enum { FORM_VALUE, FORM_ASSIGNMENT, FORM_CALL } Form;

typedef struct {
  int again, breaks; // the jumps of `break` are linked through their `arg`
} Loop;

typedef struct {
  BcLexer lexer;
  Bc *bc;
  BcFunction *function;
  Loop *loop;
  int depth, open_braces;
  bool failed;
  Buf message; // shown once the line is known to be whole
} Compiler;

static Form compile_level(Compiler *compiler, Level least);
static void compile_statement(Compiler *compiler);

BcSymbol *bc_symbol(Bc *bc, Str name) {
  MapEntry *entry = map_put(bc->heap, &bc->symbols, str_equal(name, STR(".")) ? STR("last") : name);
  if (!entry->value) {
    BcSymbol *symbol = entry->value = HEAP_NEW(bc->heap, BcSymbol);
    symbol->name = entry->key;
  }
  return entry->value;
}

static int token_of(const Compiler *compiler) {
  return compiler->failed ? BC_END : compiler->lexer.token;
}

static void advance(Compiler *compiler) {
  if (compiler->failed) return;
  compiler->open_braces += (compiler->lexer.token == '{') - (compiler->lexer.token == '}');
  bc_lex(&compiler->lexer);
}

static void fail(Compiler *compiler, const char *why) {
  if (compiler->failed) return;
  compiler->failed = true;
  const BcLexer *lexer = &compiler->lexer;
  // As in GNU bc, a newline belongs to the line that it starts.
  buf_printf(&compiler->message,
             "%s %zu: ", lexer->source->name ? lexer->source->name : "(library)",
             lexer->source->line + (lexer->token == '\n'));
  unsigned char byte = lexer->token == BC_INVALID ? (unsigned char)lexer->text.data[0] : 0;
  if (lexer->token != BC_INVALID)
    buf_printf(&compiler->message, "%s\n", why);
  else if (byte >= 127)
    buf_printf(&compiler->message, "illegal character: \\%03o\n", byte);
  else if (byte < ' ')
    buf_printf(&compiler->message, "illegal character: ^%c\n", byte + '@');
  else
    buf_printf(&compiler->message, "illegal character: %c\n", byte);
}

static bool accept(Compiler *compiler, int token) {
  if (token_of(compiler) != token) return false;
  advance(compiler);
  return true;
}

static void expect(Compiler *compiler, int token) {
  if (!accept(compiler, token)) fail(compiler, "syntax error");
}

static void skip_newlines(Compiler *compiler) {
  while (accept(compiler, '\n')) {
  }
}

static bool descend(Compiler *compiler) {
  if (compiler->depth == DEPTH_MAX) {
    fail(compiler, "nested more than 500 deep");
    compiler->bc->task->status = 1;
  }
  compiler->depth += !compiler->failed;
  return !compiler->failed;
}

static int here(const Compiler *compiler) { return (int)compiler->function->code.count; }

static int emit_full(Compiler *compiler, BcInstruction instruction) {
  vec_push(compiler->bc->heap, &compiler->function->code, instruction);
  return here(compiler) - 1;
}

static int emit(Compiler *compiler, BcOp op, int arg) {
  return emit_full(compiler, (BcInstruction){.op = op, .arg = arg});
}

static void emit_text(Compiler *compiler, BcOp op, Str text) {
  text.data = str_copy(compiler->bc->heap, text);
  emit_full(compiler, (BcInstruction){.op = op, .text = text});
}

static void emit_constant(Compiler *compiler, Str digits) {
  emit_text(compiler, BC_CONSTANT, digits);
}

static void clear_code(Heap *heap, BcCode *code) {
  while (code->count > 0) {
    const BcInstruction *instruction = &vec_pop(code);
    decimal_release(heap, instruction->number);
    heap_free(heap, (char *)instruction->text.data);
  }
}

static void land(Compiler *compiler, int jump) {
  while (jump != NO_JUMP) {
    BcInstruction *instruction = &compiler->function->code.items[jump];
    jump = instruction->arg;
    instruction->arg = here(compiler);
  }
}

static BcSymbol *expect_name(Compiler *compiler) {
  BcSymbol *symbol = bc_symbol(compiler->bc, compiler->lexer.text);
  expect(compiler, BC_NAME);
  return symbol;
}

static void compile_expression(Compiler *compiler) { compile_level(compiler, LEVEL_OR); }

static void compile_enclosed(Compiler *compiler, int open, int close) {
  expect(compiler, open);
  compile_expression(compiler);
  expect(compiler, close);
}

// Gives the instruction that would load it, after compiling any index.
static BcInstruction compile_place(Compiler *compiler, BcSymbol *symbol) {
  BcInstruction place = {.op = BC_LOAD, .symbol = symbol, .indexed = token_of(compiler) == '['};
  if (place.indexed) compile_enclosed(compiler, '[', ']');
  return place;
}

static void emit_at(Compiler *compiler, BcInstruction place, BcOp op, int arg) {
  place.op = op;
  place.arg = arg;
  emit_full(compiler, place);
}

// argument: NAME "[" "]" | expression
static void compile_argument(Compiler *compiler) {
  BcSource source = *compiler->lexer.source;
  BcLexer ahead = {.source = &source, .text = STR("")};
  bc_lex(&ahead);
  bool is_array = token_of(compiler) == BC_NAME && ahead.token == '[';
  bc_lex(&ahead);
  if (!is_array || ahead.token != ']') {
    compile_expression(compiler);
    return;
  }
  emit_full(compiler, (BcInstruction){.op = BC_PASS_ARRAY, .symbol = expect_name(compiler)});
  expect(compiler, '[');
  expect(compiler, ']');
}

static Form compile_call(Compiler *compiler, BcSymbol *symbol) {
  int count = 0;
  expect(compiler, '(');
  for (bool more = token_of(compiler) != ')'; more; more = accept(compiler, ','), count++)
    compile_argument(compiler);
  expect(compiler, ')');
  emit_full(compiler, (BcInstruction){.op = BC_CALL, .arg = count, .symbol = symbol});
  return FORM_CALL;
}

static void compile_update(Compiler *compiler, BcInstruction place, char operation, bool by_one) {
  if (place.indexed) emit(compiler, BC_DUPLICATE, 0);
  emit_full(compiler, place);
  if (by_one)
    emit_constant(compiler, STR("1"));
  else
    compile_level(compiler, LEVEL_SUM);
  emit(compiler, BC_BINARY, operation);
  emit_at(compiler, place, BC_STORE, 0);
}

// named: NAME "(" arguments ")" | place ("++" | "--" | assignment sum)?
static Form compile_named(Compiler *compiler) {
  BcSymbol *symbol = expect_name(compiler);
  if (token_of(compiler) == '(' && symbol != compiler->bc->scale_symbol)
    return compile_call(compiler, symbol);
  if (token_of(compiler) == '(') {
    compile_enclosed(compiler, '(', ')');
    emit(compiler, BC_SCALE, 0);
    return FORM_VALUE;
  }
  BcInstruction place = compile_place(compiler, symbol);
  Str sign = compiler->lexer.text;
  if (accept(compiler, '=')) {
    compile_level(compiler, LEVEL_SUM);
    emit_at(compiler, place, BC_STORE, 0);
    return FORM_ASSIGNMENT;
  }
  if (accept(compiler, BC_UPDATE)) {
    compile_update(compiler, place, sign.data[0], false);
    return FORM_ASSIGNMENT;
  }
  if (accept(compiler, BC_INCREMENT))
    emit_at(compiler, place, BC_STEP, sign.data[0] == '+' ? 1 : -1);
  else
    emit_full(compiler, place);
  return FORM_VALUE;
}

static Form compile_operand(Compiler *compiler) {
  Str text = compiler->lexer.text;
  if (accept(compiler, BC_NUMBER)) {
    emit_constant(compiler, text);
  } else if (token_of(compiler) == '(') {
    compile_enclosed(compiler, '(', ')');
  } else if (accept(compiler, '-')) {
    compile_level(compiler, LEVEL_UNARY);
    emit(compiler, BC_NEGATE, 0);
  } else if (accept(compiler, '!')) {
    compile_level(compiler, LEVEL_COMPARE);
    emit(compiler, BC_NOT, 0);
  } else if (accept(compiler, BC_INCREMENT)) {
    compile_update(compiler, compile_place(compiler, expect_name(compiler)), text.data[0], true);
  } else if (accept(compiler, BC_WORD_length) || accept(compiler, BC_WORD_sqrt)) {
    compile_enclosed(compiler, '(', ')');
    emit(compiler, text.data[0] == 'l' ? BC_LENGTH : BC_SQRT, 0);
  } else if (accept(compiler, BC_WORD_read)) {
    expect(compiler, '(');
    expect(compiler, ')');
    emit(compiler, BC_READ, 0);
  } else {
    return compile_named(compiler);
  }
  return FORM_VALUE;
}

static Level level_of(int token) {
  switch (token) {
  case BC_OR: return LEVEL_OR;
  case BC_AND: return LEVEL_AND;
  case '+':
  case '-': return LEVEL_SUM;
  case '*':
  case '/':
  case '%': return LEVEL_PRODUCT;
  case '^': return LEVEL_POWER;
  case '<':
  case '>': return LEVEL_COMPARE;
  default: return token >= BC_EQUAL && token <= BC_AT_LEAST ? LEVEL_COMPARE : LEVEL_NONE;
  }
}

// The right side of && or ||, which runs only if it decides.
static void compile_logic(Compiler *compiler, Level level) {
  if (level == LEVEL_OR) emit(compiler, BC_NOT, 0);
  int decided = emit(compiler, BC_JUMP_IF_ZERO, NO_JUMP);
  compile_level(compiler, level + 1);
  emit(compiler, BC_NOT, 0);
  emit(compiler, BC_NOT, 0);
  int done = emit(compiler, BC_JUMP, NO_JUMP);
  land(compiler, decided);
  emit_constant(compiler, level == LEVEL_OR ? STR("1") : STR("0"));
  land(compiler, done);
}

static Form compile_level(Compiler *compiler, Level least) {
  if (!descend(compiler)) return FORM_VALUE;
  Form form = compile_operand(compiler);
  for (int token; level_of(token = token_of(compiler)) >= least; form = FORM_VALUE) {
    Level level = level_of(token);
    advance(compiler);
    if (level <= LEVEL_AND) {
      compile_logic(compiler, level);
      continue;
    }
    compile_level(compiler, level == LEVEL_POWER ? level : level + 1);
    emit(compiler, BC_BINARY, token);
  }
  compiler->depth--;
  return form;
}

// Escapes work only in `print`.
static void compile_string(Compiler *compiler, bool with_escapes) {
  Str text = {compiler->lexer.text.data + 1, compiler->lexer.text.len - 2};
  Buf plain = {.heap = compiler->bc->heap};
  for (size_t at = 0; with_escapes && at < text.len; at++) {
    if (text.data[at] != '\\') {
      buf_byte(&plain, text.data[at]);
      continue;
    }
    char letter = text.data[++at];
    if (letter == 'q' || letter == '\\')
      buf_byte(&plain, letter == 'q' ? '"' : '\\');
    else if (letter != 'v' && escape_letter_value(letter) >= 0)
      buf_byte(&plain, (char)escape_letter_value(letter));
  }
  emit_text(compiler, BC_TEXT, with_escapes ? buf_view(&plain) : text);
  buf_free(&plain);
  advance(compiler);
}

// print: "print" (STRING | expression) ("," (STRING | expression))*
static void compile_print(Compiler *compiler) {
  do {
    if (token_of(compiler) == BC_STRING) {
      compile_string(compiler, true);
    } else {
      compile_expression(compiler);
      emit(compiler, BC_PRINT, false);
    }
  } while (accept(compiler, ','));
}

static void compile_body(Compiler *compiler) {
  skip_newlines(compiler);
  compile_statement(compiler);
}

// if: "if" "(" expression ")" statement ("else" statement)?
static void compile_if(Compiler *compiler) {
  compile_enclosed(compiler, '(', ')');
  int skip = emit(compiler, BC_JUMP_IF_ZERO, NO_JUMP);
  compile_body(compiler);
  if (accept(compiler, BC_WORD_else)) {
    int done = emit(compiler, BC_JUMP, NO_JUMP);
    land(compiler, skip);
    compile_body(compiler);
    skip = done;
  }
  land(compiler, skip);
}

static void compile_loop_body(Compiler *compiler, Loop loop) {
  Loop *outer = compiler->loop;
  compiler->loop = &loop;
  compile_body(compiler);
  emit(compiler, BC_JUMP, loop.again);
  land(compiler, loop.breaks);
  compiler->loop = outer;
}

static void compile_effect(Compiler *compiler, int end) {
  if (token_of(compiler) != end) {
    compile_expression(compiler);
    emit(compiler, BC_POP, 0);
  }
  expect(compiler, end);
}

// for: "for" "(" expression? ";" expression? ";" expression? ")" statement
static void compile_for(Compiler *compiler) {
  expect(compiler, '(');
  compile_effect(compiler, ';');
  int test = here(compiler);
  if (token_of(compiler) == ';')
    emit_constant(compiler, STR("1"));
  else
    compile_expression(compiler);
  expect(compiler, ';');
  int leave = emit(compiler, BC_JUMP_IF_ZERO, NO_JUMP), body = emit(compiler, BC_JUMP, NO_JUMP);
  compile_effect(compiler, ')');
  emit(compiler, BC_JUMP, test);
  land(compiler, body);
  compile_loop_body(compiler, (Loop){body + 1, leave});
}

static bool ends_statement(int token) {
  return token == ';' || token == '\n' || token == '}' || token == BC_END;
}

// return: "return" ("(" ")" | expression)?
static void compile_return(Compiler *compiler) {
  if (compiler->function == &compiler->bc->main) fail(compiler, "Return outside of a function.");
  bool is_empty = token_of(compiler) == '(' && str_starts(compiler->lexer.source->rest, STR(")"));
  if (is_empty && accept(compiler, '(')) expect(compiler, ')');
  if (ends_statement(token_of(compiler)) || token_of(compiler) == BC_WORD_else)
    emit_constant(compiler, STR("0"));
  else
    compile_expression(compiler);
  emit(compiler, BC_RETURN, 0);
}

// Up to and including the closing brace.
static void compile_block(Compiler *compiler) {
  while (!compiler->failed && !accept(compiler, '}')) {
    if (accept(compiler, ';') || accept(compiler, '\n')) continue;
    compile_statement(compiler);
    if (!ends_statement(token_of(compiler))) fail(compiler, "syntax error");
  }
}

static void compile_jump(Compiler *compiler, bool is_break) {
  Loop *loop = compiler->loop;
  if (!loop)
    fail(compiler, is_break ? "Break outside a for/while" : "Continue outside a for");
  else if (is_break)
    loop->breaks = emit(compiler, BC_JUMP, loop->breaks);
  else
    emit(compiler, BC_JUMP, loop->again);
}

static void compile_while(Compiler *compiler) {
  int test = here(compiler);
  compile_enclosed(compiler, '(', ')');
  compile_loop_body(compiler, (Loop){test, emit(compiler, BC_JUMP_IF_ZERO, NO_JUMP)});
}

// A statement that starts with this token, which has been taken.
static void compile_keyword(Compiler *compiler, int token) {
  switch (token) {
  case '{': compile_block(compiler); break;
  case BC_WORD_print: compile_print(compiler); break;
  case BC_WORD_if: compile_if(compiler); break;
  case BC_WORD_for: compile_for(compiler); break;
  case BC_WORD_while: compile_while(compiler); break;
  case BC_WORD_return: compile_return(compiler); break;
  case BC_WORD_halt: emit(compiler, BC_HALT, 0); break;
  default: compile_jump(compiler, token == BC_WORD_break);
  }
}

static void compile_any_statement(Compiler *compiler) {
  static const BcOp endings[] = {
      [FORM_VALUE] = BC_PRINT, [FORM_ASSIGNMENT] = BC_POP, [FORM_CALL] = BC_SHOW_CALL};
  int token = token_of(compiler);
  switch (token) {
  case '{':
  case BC_WORD_print:
  case BC_WORD_if:
  case BC_WORD_for:
  case BC_WORD_while:
  case BC_WORD_return:
  case BC_WORD_halt:
  case BC_WORD_break:
  case BC_WORD_continue:
    advance(compiler);
    compile_keyword(compiler, token);
    break;
  case BC_STRING: compile_string(compiler, false); break;
  // It acts when read, not when run.
  case BC_WORD_quit: compiler->bc->halted = compiler->failed = true; break;
  case BC_WORD_limits:
  case BC_WORD_warranty: fail(compiler, "limits and warranty are not supported here"); break;
  default: emit(compiler, endings[compile_level(compiler, LEVEL_OR)], true);
  }
}

static void compile_statement(Compiler *compiler) {
  if (!descend(compiler)) return;
  compile_any_statement(compiler);
  compiler->depth--;
}

// locals: "*"? NAME ("[" "]")? ("," locals)?
static void compile_locals(Compiler *compiler) {
  do {
    BcLocal local = {.by_reference = accept(compiler, '*')};
    local.symbol = expect_name(compiler);
    local.is_array = accept(compiler, '[');
    if (local.is_array || local.by_reference) expect(compiler, ']');
    vec_push(compiler->bc->heap, &compiler->function->locals, local);
  } while (accept(compiler, ','));
}

// function: "define" "void"? NAME "(" locals? ")" "{" ("auto" locals)? statement* "}"
static void compile_function(Compiler *compiler) {
  BcFunction *function = compiler->function = HEAP_NEW(compiler->bc->heap, BcFunction);
  function->is_void = str_is(compiler->lexer.text, "void") && accept(compiler, BC_NAME);
  function->in_library = !compiler->lexer.source->name;
  BcSymbol *symbol = expect_name(compiler);
  function->name = symbol->name;
  expect(compiler, '(');
  if (token_of(compiler) != ')') compile_locals(compiler);
  function->parameters = function->locals.count;
  expect(compiler, ')');
  skip_newlines(compiler);
  expect(compiler, '{');
  skip_newlines(compiler);
  if (accept(compiler, BC_WORD_auto)) compile_locals(compiler);
  compile_block(compiler);
  emit_constant(compiler, STR("0"));
  emit(compiler, BC_RETURN, 0);
  if (compiler->failed) clear_code(compiler->bc->heap, &function->code);
  // What is cut short may not even have its whole name.
  if (!compiler->failed || !compiler->lexer.ran_out) {
    symbol->function = compiler->failed ? NULL : function;
    symbol->definition = NULL;
  }
  compiler->function = &compiler->bc->main;
}

static void skip_rest(Compiler *compiler) {
  compiler->failed = false;
  while (token_of(compiler) != BC_END && (token_of(compiler) != '\n' || compiler->open_braces > 0))
    advance(compiler);
}

static Compiler begin(Bc *bc, BcSource *source) {
  Compiler compiler = {.lexer = {.source = source, .text = STR("")},
                       .bc = bc,
                       .function = &bc->main,
                       .message = {.heap = bc->heap}};
  advance(&compiler);
  return compiler;
}

void bc_define(Bc *bc, const BcSymbol *symbol) {
  BcSource source = {.rest = str_from(symbol->definition)};
  Compiler compiler = begin(bc, &source);
  expect(&compiler, BC_WORD_define);
  compile_function(&compiler);
}

bool bc_compile_line(Bc *bc, BcSource *source, bool is_all) {
  BcSource start = *source;
  Compiler state = begin(bc, source), *compiler = &state;
  clear_code(bc->heap, &bc->main.code);
  while (token_of(compiler) != '\n' && token_of(compiler) != BC_END) {
    if (accept(compiler, ';')) continue;
    if (accept(compiler, BC_WORD_define)) {
      compile_function(compiler);
      continue;
    }
    compile_statement(compiler);
    if (!ends_statement(token_of(compiler))) fail(compiler, "syntax error");
  }
  emit(compiler, BC_DONE, 0);
  bool compiled = !compiler->failed;
  if (!compiled) skip_rest(compiler);
  source->line++;
  bool is_whole = is_all || !compiler->lexer.ran_out;
  if (!is_whole) {
    *source = start;
    bc->halted = false;
  } else if (compiled) {
    vec_push(bc->heap, &bc->frames, (BcFrame){.function = &bc->main});
  } else if (compiler->message.len > 0) {
    err_printf(bc->task, "%s", buf_cstr(&compiler->message));
  }
  buf_free(&compiler->message);
  return is_whole;
}
