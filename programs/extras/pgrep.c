// pgrep and pkill, as procps has them.
#include "processes.h"

#include <ctype.h>
#include <locale.h>
#include <regex.h>
#include <signal.h>
#include <strings.h>

enum { STATUS_NO_MATCH = 1, STATUS_USAGE = 2, OPT_SIGNAL = 256 };

typedef struct {
  bool kills, by_command, exact, inverts, counts, newest, oldest, lists_name, lists_command, echoes;
  int signal, regex_flags;
  const char *parents, *users, *delimiter, *pattern;
} Settings;

// -1 if it is none.
static int signal_of(const char *text) {
  static const char *const names[] = {"",     "HUP",  "INT",    "QUIT", "ILL",  "TRAP", "ABRT",
                                      "BUS",  "FPE",  "KILL",   "USR1", "SEGV", "USR2", "PIPE",
                                      "ALRM", "TERM", "STKFLT", "CHLD", "CONT"};
  if (isdigit(text[0])) return number_between(text, 0, 64);
  if (strncasecmp(text, "SIG", 3) == 0) text += 3;
  for (int signal = 1; signal < (int)COUNT_OF(names); signal++)
    if (strcasecmp(text, names[signal]) == 0) return signal;
  return -1;
}

static void parse_options(Settings *settings, int argc, char **argv) {
  static const struct option names[] = {{"full", 0, 0, 'f'},          {"exact", 0, 0, 'x'},
                                        {"inverse", 0, 0, 'v'},       {"count", 0, 0, 'c'},
                                        {"newest", 0, 0, 'n'},        {"oldest", 0, 0, 'o'},
                                        {"list-name", 0, 0, 'l'},     {"list-full", 0, 0, 'a'},
                                        {"ignore-case", 0, 0, 'i'},   {"parent", 1, 0, 'P'},
                                        {"euid", 1, 0, 'u'},          {"uid", 1, 0, 'U'},
                                        {"delimiter", 1, 0, 'd'},     {"echo", 0, 0, 'e'},
                                        {"signal", 1, 0, OPT_SIGNAL}, {0}};
  for (int i = 1; settings->kills && i < argc; i++) {
    if (argv[i][0] != '-' || signal_of(argv[i] + 1) < 0) continue;
    settings->signal = signal_of(argv[i] + 1);
    memmove((void *)(argv + i), (void *)(argv + i + 1), (size_t)(argc-- - i) * sizeof *argv);
    break;
  }
  const char *letters = settings->kills ? "fxcnoieP:u:U:" : "fxvcnolaiP:u:U:d:";
  for (int letter; (letter = next_option(argc, argv, letters, names)) >= 0;) {
    switch (letter) {
    case 'f': settings->by_command = true; break;
    case 'x': settings->exact = true; break;
    case 'v': settings->inverts = true; break;
    case 'c': settings->counts = true; break;
    case 'n': settings->newest = true; break;
    case 'o': settings->oldest = true; break;
    case 'l': settings->lists_name = true; break;
    case 'a': settings->lists_command = true; break;
    case 'e': settings->echoes = true; break;
    case 'i': settings->regex_flags |= REG_ICASE; break;
    case 'P': settings->parents = optarg; break;
    case 'd': settings->delimiter = optarg; break;
    case OPT_SIGNAL: settings->signal = signal_of(optarg); break;
    default: settings->users = optarg;
    }
  }
  if (settings->signal < 0) usage_error("that signal is unknown, or not supported here");
  if (argc - optind > 1) usage_error("only one pattern can be provided");
  settings->pattern = argv[optind];
  if (!settings->pattern && !settings->parents && !settings->users && !settings->newest &&
      !settings->oldest)
    usage_error("no matching criteria specified");
}

static bool matches(const Settings *settings, const regex_t *regex, const Process *process) {
  if (settings->parents && !list_has_number(settings->parents, process->parent)) return false;
  if (settings->users && !list_has_user(settings->users)) return false;
  const char *text = settings->by_command ? process->command : process->name;
  program_work((int)strlen(text) * 4);
  regmatch_t match;
  if (!settings->pattern) return true;
  return regexec(regex, text, 1, &match, 0) == 0 &&
         (!settings->exact || (!match.rm_so && !text[match.rm_eo]));
}

static void act(const Settings *settings, const Process *process, bool is_last) {
  if (settings->kills) {
    kill(process->pid, settings->signal);
    if (settings->echoes) printf("%s killed (pid %d)\n", process->name, process->pid);
  } else if (!settings->counts) {
    printf("%d", process->pid);
    if (settings->lists_name || settings->lists_command)
      printf(" %s", settings->lists_command ? process->command : process->name);
    fputs(is_last ? "\n" : settings->delimiter, stdout);
  }
}

static int run(int argc, char **argv) {
  Settings settings = {.kills = strcmp(argv[0], "pkill") == 0,
                       .signal = SIGTERM,
                       .regex_flags = REG_EXTENDED,
                       .delimiter = "\n"};
  parse_options(&settings, argc, argv);
  setlocale(LC_CTYPE, "C.UTF-8");
  regex_t regex;
  if (settings.pattern && regcomp(&regex, settings.pattern, settings.regex_flags))
    return complain(STATUS_USAGE, "'%s' is not a regular expression", settings.pattern);
  Process *list = processes_list();
  size_t count = 0;
  int self = getpid(), parent = getppid();
  for (const Process *process = list; process->pid; process++) {
    // In a pipeline or a substitution, this process is listed under its subshell's pid.
    bool is_self =
        process->pid == self || (process->pid == parent && strcmp(process->name, argv[0]) == 0);
    if (is_self || matches(&settings, &regex, process) == settings.inverts) continue;
    if (settings.newest) count = 0;
    if (!settings.oldest || !count) list[count++] = *process;
  }
  for (size_t i = 0; i < count; i++) act(&settings, &list[i], i + 1 == count);
  if (settings.counts) printf("%zu\n", count);
  return count ? 0 : STATUS_NO_MATCH;
}

#define CRITERIA                                                                                   \
  "\n  -f         match the whole command line\n  -x         match exactly\n"                      \
  "  -i         ignore case\n  -P PIDS    only children of these\n  -u USERS   only these "        \
  "users'\n"                                                                                       \
  "  -n, -o     only the newest, or the oldest\n  -c         print the count\n"

const Tool tool_pgrep = {
    "pgrep", run, STATUS_USAGE,
    "[OPTION]... PATTERN\nPrint the pids of the processes that match.\n" CRITERIA
    "  -v         take those that do not match\n  -d TEXT    put this between them\n"
    "  -l, -a     add the name, or the command line\n"};
const Tool tool_pkill = {
    "pkill", run, STATUS_USAGE,
    "[-SIGNAL] [OPTION]... PATTERN\nSignal the processes that match.\n" CRITERIA
    "  -e         say which\n"};
