// The syntax tree. It lives in a Program, and lists are linked through `next`.
#pragma once

#include "shell/data/program.h"

typedef struct Ast Ast;
typedef struct Word Word;

typedef enum {
  PARAM_VALUE,     // ${x}
  PARAM_LENGTH,    // ${#x}
  PARAM_KEYS,      // ${!x[@]}
  PARAM_NAMES,     // ${!x@}
  PARAM_DEFAULT,   // ${x-a}
  PARAM_ASSIGN,    // ${x=a}
  PARAM_REQUIRE,   // ${x?a}
  PARAM_ALTERNATE, // ${x+a}
  PARAM_PREFIX,    // ${x#a}
  PARAM_SUFFIX,    // ${x%a}
  PARAM_REPLACE,   // ${x/a/b}
  PARAM_CASE,      // ${x^a}
  PARAM_SLICE,     // ${x:a:b}
  PARAM_TRANSFORM  // ${x@Q}
} ParamKind;

typedef struct {
  Text name;
  Word *subscript, *first, *second;
  uint8_t kind;
  char all;      // '@' or '*' for x[@] and x[*]
  char variant;  // the character that refines `kind`: ':', '/', '#', '%', '^', ',', '~', 'Q'...
  bool doubled;  // ##, %%, ^^, ,,
  bool indirect; // ${!x}
} Param;

// $name, ${name} or $1.
static inline bool param_is_plain(const Param *param) {
  return param->kind == PARAM_VALUE && !param->subscript && !param->all && !param->indirect &&
         ascii_is_word(param->name[0]);
}
static inline bool param_is_test(const Param *param) {
  return param->kind >= PARAM_DEFAULT && param->kind <= PARAM_ALTERNATE;
}

typedef enum {
  PART_TEXT,
  PART_TILDE,     // `text` is what follows the ~
  PART_PARAM,     // `param`
  PART_COMMAND,   // $(`body`)
  PART_BACKQUOTE, // `text` is parsed when it runs
  PART_ARITH,     // $((`word`))
  PART_READ_FROM, // <(`body`)
  PART_WRITE_TO,  // >(`body`)
  PART_BAD        // `text` is an error only when it is expanded
} PartKind;

typedef struct Part {
  struct Part *next;
  uint8_t kind;
  bool quoted;
  bool beside_list; // in the same quotes as a $@, so that being empty does not make a field
  union {
    Text text;
    Param *param;
    Ast *body;
    Word *word;
  };
} Part;

// name[subscript]+=value or name=(items). An item has no name.
typedef struct Assign {
  struct Assign *next, *items;
  Text name;
  Word *subscript, *value;
  bool append, compound;
  Str source;
} Assign;

struct Word {
  Word *next;
  Part *parts;
  Str source;
  Assign *compound; // an argument such as that of `declare a=(1 2)`
  bool assignment;  // an argument such as that of `declare a=$b`, which is not split
  bool braces;      // has an unquoted {
};

typedef enum {
  REDIRECT_READ,       // <
  REDIRECT_WRITE,      // >
  REDIRECT_CLOBBER,    // >|
  REDIRECT_APPEND,     // >>
  REDIRECT_UPDATE,     // <>
  REDIRECT_COPY_IN,    // <&
  REDIRECT_COPY_OUT,   // >&
  REDIRECT_ALL,        // &>
  REDIRECT_ALL_APPEND, // &>>
  REDIRECT_STRING,     // <<<
  REDIRECT_HERE,       // <<
  REDIRECT_HERE_TABS,  // <<-
  REDIRECT_KINDS
} RedirectKind;

extern const char *const sh_redirect_operators[REDIRECT_KINDS];

static inline int redirect_default_fd(RedirectKind kind) {
  return sh_redirect_operators[kind][0] == '<' ? 0 : 1;
}

typedef struct Redirect {
  struct Redirect *next, *next_pending;
  RedirectKind kind;
  int fd;
  Text variable; // {name}>file
  Word *target;
  Word *body; // of a here-document
  Text delimiter;
} Redirect;

typedef enum {
  AST_SIMPLE,     // `assigns` `words`
  AST_PIPELINE,   // the commands in `body`
  AST_AND_OR,     // the commands in `body`
  AST_NOT,        // ! `body`
  AST_TIME,       // time `body`; `variant` is 'p' for -p
  AST_BACKGROUND, // `body` &
  AST_COPROCESS,  // coproc `name` `body`
  AST_GROUP,      // { `body`; }
  AST_SUBSHELL,   // ( `body` )
  AST_IF,         // the AST_BRANCHes in `body`
  AST_BRANCH,     // `test`, or none for else, and `body`
  AST_WHILE,      // while `test`; do `body`; done
  AST_UNTIL,
  AST_FOR, // for `name` in `words`; do `body`; done
  AST_SELECT,
  AST_ARITH_FOR, // three `words`, and `body`
  AST_CASE,      // case `words` in, and the AST_CLAUSEs in `body`
  AST_CLAUSE,    // `words`) `body`; `variant` is ';' for ;;, '&' for ;& and '|' for ;;&
  AST_FUNCTION,  // `name`() `body`
  AST_ARITH,     // ((`words`))
  AST_CONDITION, // [[ `body` ]], made of AST_AND_OR, AST_NOT, AST_GROUP and AST_TEST
  AST_TEST       // the operator `name` and one or two `words`
} AstKind;

struct Ast {
  Ast *next, *test, *body;
  uint8_t kind;
  char variant;
  char joiner; // within an AST_AND_OR, '&' or '|' for all but the first
  int line;
  Text name;
  Word *words;
  Assign *assigns;
  Redirect *redirects;
};

// The text of a word that is nothing but unquoted text, or NULL.
static inline Text word_literal(const Word *word) {
  const Part *part = word->parts;
  return part && !part->next && part->kind == PART_TEXT && !part->quoted ? part->text : NULL;
}

// These print as `declare -f` does. A function is printed from its "()" on.
void sh_print_command(Buf *out, const Ast *command);
void sh_print_function(Buf *out, const Ast *function);
// The same, but only the first line of a loop or a case: what BASH_COMMAND shows.
void sh_print_heading(Buf *out, const Ast *command);
