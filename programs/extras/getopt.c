// util-linux's getopt. It parses by itself, since musl's getopt_long has other words and rules.
#include "extras.h"

enum { STATUS_BAD_WORDS = 1, STATUS_USAGE = 2, STATUS_ENHANCED = 4 };

typedef struct {
  const char *name, *letters;
  char **longs; // each with its colons
  size_t long_count;
  bool alternative, quiet, silent, unquoted;
  char **next; // the words that are left
  int status;
} Parser;

static void print_word(const Parser *parser, const char *word) {
  program_work(20);
  if (parser->silent) return;
  fputs(parser->unquoted ? " " : " '", stdout);
  for (; *word; word++) {
    if (*word == '\'' && !parser->unquoted) fputs("'\\'", stdout);
    putchar(*word);
  }
  if (!parser->unquoted) putchar('\'');
}

// The format takes the option's dashes, and its name with the size first.
static void reject(Parser *parser, const char *format, const char *dashes, const char *name,
                   size_t size) {
  parser->status = STATUS_BAD_WORDS;
  if (parser->quiet) return;
  fprintf(stderr, "%s: ", parser->name);
  fprintf(stderr, format, dashes, (int)size, name);
  fputc('\n', stderr);
}

static bool is_letter(const Parser *parser, char letter) {
  return letter != ':' && letter != ';' && strchr(parser->letters, letter);
}

static void take_letters(Parser *parser, const char *text) {
  for (; *text; text++) {
    if (!is_letter(parser, *text)) {
      reject(parser, "invalid option -- '%s%.*s'", "", text, 1);
      continue;
    }
    size_t colons = strspn(strchr(parser->letters, *text) + 1, ":");
    if (colons == 1 && !text[1] && !*parser->next) {
      reject(parser, "option requires an argument -- '%s%.*s'", "", text, 1);
      return;
    }
    if (!parser->silent) printf(" -%c", *text);
    if (!colons) continue;
    print_word(parser, colons == 1 && !text[1] ? *parser->next++ : text + 1);
    return;
  }
}

// Returns how many options start so, or 1 if one has that very name.
static size_t find_long(const Parser *parser, const char *name, size_t size, const char **found) {
  size_t count = 0;
  program_work((int)parser->long_count);
  for (size_t i = 0; i < parser->long_count; i++) {
    if (strncmp(parser->longs[i], name, size) != 0) continue;
    *found = parser->longs[i];
    if (strcspn(*found, ":") == size) return 1;
    count++;
  }
  return count;
}

static void take_long(Parser *parser, const char *word) {
  const char *dashes = word[1] == '-' ? "--" : "-", *name = word + strlen(dashes), *option = "";
  size_t size = strcspn(name, "="), count = find_long(parser, name, size, &option);
  size_t full_size = strcspn(option, ":"), colons = strlen(option + full_size);
  const char *value = name[size] ? name + size + 1 : NULL;
  if (!count && !dashes[1] && is_letter(parser, *name)) {
    take_letters(parser, name);
  } else if (count != 1) {
    reject(parser, count ? "option '%s%.*s' is ambiguous" : "unrecognized option '%s%.*s'", dashes,
           name, strlen(name));
  } else if (value && !colons) {
    reject(parser, "option '%s%.*s' doesn't allow an argument", dashes, option, full_size);
  } else if (colons == 1 && !value && !*parser->next) {
    reject(parser, "option '%s%.*s' requires an argument", dashes, option, full_size);
  } else {
    if (!parser->silent) printf(" --%.*s", (int)full_size, option);
    if (colons) print_word(parser, value ? value : colons == 1 ? *parser->next++ : "");
  }
}

static int parse(Parser *parser) {
  char order = strspn(parser->letters, "+-") ? *parser->letters++
               : getenv("POSIXLY_CORRECT")   ? '+'
                                             : 0;
  parser->quiet |= parser->letters[0] == ':';
  // Operands gather where the words were.
  char **operands = parser->next, **end = operands;
  while (*parser->next) {
    char *word = *parser->next;
    bool is_operand = word[0] != '-' || !word[1];
    if (is_operand && order == '+') break;
    parser->next++;
    if (strcmp(word, "--") == 0) break;
    if (is_operand && order == '-')
      print_word(parser, word);
    else if (is_operand)
      *end++ = word;
    else if (word[1] == '-' || (parser->alternative && (word[2] || !is_letter(parser, word[1]))))
      take_long(parser, word);
    else
      take_letters(parser, word + 1);
  }
  if (parser->silent) return parser->status;
  fputs(" --", stdout);
  while (operands < end) print_word(parser, *operands++);
  while (*parser->next) print_word(parser, *parser->next++);
  putchar('\n');
  return parser->status;
}

static void add_longs(Parser *parser, char *list) {
  char **longs = (char **)reallocarray((void *)parser->longs, parser->long_count + strlen(list) + 1,
                                       sizeof *longs);
  if (!longs) exit(complain(3, "out of memory"));
  parser->longs = longs;
  for (char *name = strtok(list, ", \t\n"); name; name = strtok(NULL, ", \t\n"))
    longs[parser->long_count++] = name;
}

static int run(int argc, char **argv) {
  static const struct option names[] = {{"alternative", 0, 0, 'a'}, {"longoptions", 1, 0, 'l'},
                                        {"name", 1, 0, 'n'},        {"options", 1, 0, 'o'},
                                        {"quiet", 0, 0, 'q'},       {"quiet-output", 0, 0, 'Q'},
                                        {"shell", 1, 0, 's'},       {"test", 0, 0, 'T'},
                                        {"unquoted", 0, 0, 'u'},    {0}};
  Parser parser = {.name = "getopt"};
  // This is the form of the old getopt.
  if (argc > 1 && (argv[1][0] != '-' || getenv("GETOPT_COMPATIBLE"))) {
    parser.letters = argv[1] + strspn(argv[1], "+-");
    parser.unquoted = true;
    parser.next = argv + 2;
    return parse(&parser);
  }
  for (int letter; (letter = next_option(argc, argv, "+al:n:o:qQs:Tu", names)) >= 0;) {
    if (letter == 'T') exit(STATUS_ENHANCED);
    if (letter == 'l') add_longs(&parser, optarg);
    if (letter == 'n') parser.name = optarg;
    if (letter == 'o') parser.letters = optarg;
    if (letter == 's' && strcmp(optarg, "bash") != 0 && strcmp(optarg, "sh") != 0)
      usage_error("only the shells sh and bash are supported here");
    parser.alternative |= letter == 'a';
    parser.quiet |= letter == 'q';
    parser.silent |= letter == 'Q';
    parser.unquoted |= letter == 'u';
  }
  if (!parser.letters && optind == argc) usage_error("missing optstring argument");
  if (!parser.letters) parser.letters = argv[optind++];
  parser.next = argv + optind;
  int status = parse(&parser);
  free((void *)parser.longs);
  return status;
}

const Tool tool_getopt = {
    "getopt", run, STATUS_USAGE,
    "[OPTION]... -o LETTERS [--] [WORD]...\nPrint the words in order and quoted, for `eval set "
    "--`.\n\n"
    "  -o LETTERS  the short options; : follows one that takes a value\n"
    "  -l NAMES    the long options, with commas between\n"
    "  -n NAME     the name in messages\n  -a          long options may have one dash\n"
    "  -q, -Q      print no messages, or no words\n  -u          do not quote\n"
    "  -T          exit with 4\n"};
