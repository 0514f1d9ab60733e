// tput and clear, which know xterm and a dumb terminal.
#include "extras.h"

enum { STATUS_ABSENT = 1, STATUS_USAGE = 2, STATUS_NO_TERMINAL = 3, STATUS_NO_CAPABILITY = 4 };

// A format takes the parameters, plus `offset`.
static const struct {
  const char *name, *format;
  int parameters, offset;
} capabilities[] = {{"bold", "\33[1m"},
                    {"dim", "\33[2m"},
                    {"sitm", "\33[3m"},
                    {"ritm", "\33[23m"},
                    {"smul", "\33[4m"},
                    {"rmul", "\33[24m"},
                    {"blink", "\33[5m"},
                    {"rev", "\33[7m"},
                    {"smso", "\33[7m"},
                    {"rmso", "\33[27m"},
                    {"invis", "\33[8m"},
                    {"sgr0", "\33(B\33[m"},
                    {"op", "\33[39;49m"},
                    {"el", "\33[K"},
                    {"el1", "\33[1K"},
                    {"ed", "\33[J"},
                    {"civis", "\33[?25l"},
                    {"cnorm", "\33[?12l\33[?25h"},
                    {"sc", "\0337"},
                    {"rc", "\0338"},
                    {"home", "\33[H"},
                    {"cuu1", "\33[A"},
                    {"cub1", "\b"},
                    {"cuf1", "\33[C"},
                    {"smcup", "\33[?1049h\33[22;0;0t"},
                    {"rmcup", "\33[?1049l\33[23;0;0t"},
                    {"clear", "\33[H\33[2J\33[3J"},
                    {"cuu", "\33[%dA", 1},
                    {"cud", "\33[%dB", 1},
                    {"cuf", "\33[%dC", 1},
                    {"cub", "\33[%dD", 1},
                    {"hpa", "\33[%dG", 1, 1},
                    {"cup", "\33[%d;%dH", 2, 1},
                    {"setaf", "\33[3%dm", 1},
                    {"setab", "\33[4%dm", 1},
                    {"cr", "\r"},
                    {"bel", "\a"},
                    {"cud1", "\n"}};

typedef struct {
  int colours; // -1 if it is dumb
  bool is_named, keeps_scrollback;
} Terminal;

static bool is(const char *a, const char *b) { return strcmp(a, b) == 0; }

static int print_size(const Terminal *terminal, const char *variable, long usual) {
  const char *text = terminal->is_named ? NULL : getenv(variable);
  long size = text ? strtol(text, NULL, 10) : 0;
  return printf("%ld\n", size > 0 ? size : usual) < 0;
}

// Takes a capability and its parameters from `words`.
static int put(const Terminal *terminal, char ***words) {
  const char *name = *(*words)++;
  if (is(name, "cols")) return print_size(terminal, "COLUMNS", 80);
  if (is(name, "lines")) return print_size(terminal, "LINES", 24);
  if (is(name, "colors")) return printf("%d\n", terminal->colours) < 0;
  size_t i = 0;
  while (i < COUNT_OF(capabilities) && !is(capabilities[i].name, name)) i++;
  if (i == COUNT_OF(capabilities))
    return complain(STATUS_NO_CAPABILITY, "capability '%s' is unknown, or not supported here",
                    name);
  const char *format = capabilities[i].format;
  int values[2] = {0};
  for (int n = 0; n < capabilities[i].parameters; n++) {
    if (!**words) usage_error("%s needs a number", name);
    values[n] = number_between(*(*words)++, 0, INT16_MAX) + capabilities[i].offset;
  }
  if (terminal->colours < 0 && !strchr("\r\a\n", format[0]))
    return is(name, "clear") ? STATUS_USAGE : STATUS_ABSENT;
  if (is(name, "clear") && terminal->keeps_scrollback) format = "\33[H\33[2J";
  if (strncmp(name, "seta", 4) == 0 && terminal->colours > 8 && values[0] >= 8) {
    bool is_text = is(name, "setaf");
    if (values[0] < 16) return printf("\33[%dm", (is_text ? 82 : 92) + values[0]) < 0;
    format = is_text ? "\33[38;5;%dm" : "\33[48;5;%dm";
  }
  return printf(format, values[0], values[1]) < 0;
}

static int put_all(const Terminal *terminal, char **words) {
  int status = 0;
  while (*words && !status) status = put(terminal, &words);
  return status;
}

static int put_from_input(const Terminal *terminal) {
  int status = 0;
  char *line = NULL;
  for (size_t room = 0; status <= STATUS_ABSENT && getline(&line, &room, stdin) > 0;) {
    char *words[16] = {strtok(line, " \t\n")};
    for (size_t i = 1; i + 1 < COUNT_OF(words) && words[i - 1]; i++)
      words[i] = strtok(NULL, " \t\n");
    status = put_all(terminal, words);
    program_work(100);
  }
  free(line);
  return status;
}

static int run(int argc, char **argv) {
  bool clears = is(argv[0], "clear"), reads = false;
  Terminal terminal = {0};
  const char *type = getenv("TERM");
  for (int letter; (letter = next_option(argc, argv, clears ? "T:x" : "+ST:x", NULL)) >= 0;) {
    if (letter == 'T') type = optarg;
    terminal.is_named |= letter == 'T';
    terminal.keeps_scrollback |= letter == 'x';
    reads |= letter == 'S';
  }
  if (clears && optind < argc) usage_error("extra operand '%s'", argv[optind]);
  if (!type || !*type)
    return clears ? fputs("TERM environment variable not set.\n", stderr) >= 0
                  : complain(STATUS_USAGE, "No value for $TERM and no -T specified");
  terminal.colours = is(type, "xterm-256color") ? 256 : is(type, "xterm") ? 8 : -1;
  if (terminal.colours < 0 && !is(type, "dumb"))
    return complain(clears ? 1 : STATUS_NO_TERMINAL,
                    "unknown terminal \"%s\": those here are xterm, xterm-256color and dumb", type);
  if (clears) return put_all(&terminal, (char *[]){argv[0], NULL}) != 0;
  if (!reads && optind == argc) usage_error("no capability was given");
  return reads ? put_from_input(&terminal) : put_all(&terminal, argv + optind);
}

const Tool tool_clear = {"clear", run, 1, "[-T TERM] [-x]\nPrint the codes that clear a screen.\n"};
const Tool tool_tput = {
    "tput", run, STATUS_USAGE,
    "[-T TERM] [-S] CAPABILITY [NUMBER]...\nPrint a terminal's size (cols, lines, "
    "colors) or codes (bold, setaf, sgr0 and the like).\n"};
