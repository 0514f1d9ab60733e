// ps, as procps has it. What the sandbox does not measure is shown as "-".
#include "processes.h"

enum { COLUMNS_MAX = 64, OPT_PPID = 256, OPT_NO_HEADERS };

typedef enum { PID, PARENT, USER, UID, STATE, TERMINAL, NAME, COMMAND, UNMEASURED } Field;

typedef struct {
  const char *names, *heading;
  Field field;
  int width; // as in printf
} Column;

static const Column known[] = {{"pid", "PID", PID, 5},
                               {"ppid", "PPID", PARENT, 5},
                               {"user euser ruser uname", "USER", USER, -8},
                               {"uid euid ruid", "UID", UID, 5},
                               {"stat", "STAT", STATE, -4},
                               {"s state", "S", STATE, -1},
                               {"tname", "TTY", TERMINAL, -8},
                               {"tty tt", "TT", TERMINAL, -8},
                               {"comm ucomm", "COMMAND", NAME, -15},
                               {"ucmd", "CMD", NAME, -15},
                               {"args command", "COMMAND", COMMAND, -27},
                               {"cmd", "CMD", COMMAND, -27},
                               {"%cpu pcpu", "%CPU", UNMEASURED, 4},
                               {"%mem pmem", "%MEM", UNMEASURED, 4},
                               {"vsz", "VSZ", UNMEASURED, 6},
                               {"rss", "RSS", UNMEASURED, 5},
                               {"c", "C", UNMEASURED, 2},
                               {"stime", "STIME", UNMEASURED, 5},
                               {"start_time", "START", UNMEASURED, 5},
                               {"time cputime", "TIME", UNMEASURED, 8},
                               {"bsdtime", "TIME", UNMEASURED, 6},
                               {"etime", "ELAPSED", UNMEASURED, 11}};

typedef struct {
  Column columns[COLUMNS_MAX];
  size_t count;
  const char *pids, *parents, *names, *users, *format;
  bool selects_all, has_no_headings;
} Settings;

// NAME[=HEADING], with commas or spaces between.
static void add_columns(Settings *settings, const char *format) {
  for (char *name = strtok(strdup(format), ", "); name; name = strtok(NULL, ", ")) {
    char *heading = strchr(name, '=');
    if (heading) *heading++ = '\0';
    size_t i = 0;
    while (i < COUNT_OF(known) && !list_has_word(known[i].names, name)) i++;
    if (i == COUNT_OF(known))
      usage_error("the column \"%s\" is unknown, or not supported here", name);
    if (settings->count == COLUMNS_MAX) usage_error("more than %d columns", COLUMNS_MAX);
    Column *column = &settings->columns[settings->count++];
    *column = known[i];
    if (heading) column->heading = heading;
    int size = (int)strlen(column->heading);
    if (size > abs(column->width)) column->width = column->width < 0 ? -size : size;
  }
}

static void add_to_list(const char **list, const char *more) {
  char *longer;
  if (!*list || asprintf(&longer, "%s,%s", *list, more) < 0) longer = (char *)more;
  *list = longer;
}

#define USER_FORMAT "user,pid,%cpu,%mem,vsz,rss,tname,stat,start_time,bsdtime,args"

// A word with no dash is pids, or BSD's letters. Returns the letter that takes the next word, or 0.
static int take_word(Settings *settings, const char *word) {
  if (word[strspn(word, "0123456789,")] == '\0') {
    add_to_list(&settings->pids, word);
    word = "";
  }
  if (!settings->format) settings->format = "pid,tname,stat,bsdtime,args";
  for (; *word; word++) {
    if (strchr("op", *word) && !word[1]) return *word;
    if (!strchr("axuwh", *word))
      usage_error("option '%c' is unknown, or not supported here", *word);
    if (*word == 'u') settings->format = USER_FORMAT;
    settings->selects_all |= *word == 'a' || *word == 'x';
    settings->has_no_headings |= *word == 'h';
  }
  return 0;
}

static void parse_options(Settings *settings, int argc, char **argv) {
  static const struct option names[] = {{"pid", 1, 0, 'p'},
                                        {"ppid", 1, 0, OPT_PPID},
                                        {"format", 1, 0, 'o'},
                                        {"user", 1, 0, 'u'},
                                        {"no-headers", 0, 0, OPT_NO_HEADERS},
                                        {"no-heading", 0, 0, OPT_NO_HEADERS},
                                        {0}};
  if (argc > 1 && strcmp(argv[1], "-aux") == 0) argv[1]++;
  for (int letter; (letter = next_option(argc, argv, "-Aaefxwo:p:q:C:u:U:", names)) >= 0;) {
    if (letter == 1 && (letter = take_word(settings, optarg)) && !(optarg = argv[optind++]))
      usage_error("option '%c' needs a value", letter);
    if (letter == 'f') settings->format = "user=UID,pid,ppid,c,stime,tname,time,cmd";
    if (letter == 'o') add_columns(settings, optarg);
    if (letter == 'p' || letter == 'q') add_to_list(&settings->pids, optarg);
    if (letter == 'u' || letter == 'U') add_to_list(&settings->users, optarg);
    if (letter == 'C') add_to_list(&settings->names, optarg);
    if (letter == OPT_PPID) add_to_list(&settings->parents, optarg);
    settings->selects_all |= letter == 'A' || letter == 'a' || letter == 'e' || letter == 'x';
    settings->has_no_headings |= letter == OPT_NO_HEADERS;
  }
  if (!settings->count)
    add_columns(settings, settings->format ? settings->format : "pid,tname,time,ucmd");
  settings->selects_all |=
      !settings->pids && !settings->parents && !settings->names && !settings->users;
}

static bool is_selected(const Settings *settings, const Process *process) {
  return settings->selects_all ||
         (settings->pids && list_has_number(settings->pids, process->pid)) ||
         (settings->parents && list_has_number(settings->parents, process->parent)) ||
         (settings->names && list_has_word(settings->names, process->name)) ||
         (settings->users && list_has_user(settings->users));
}

// Without a process, prints the headings.
static void print_row(const Settings *settings, const Process *process) {
  for (size_t i = 0; i < settings->count; i++) {
    const Column *column = &settings->columns[i];
    bool is_last = i + 1 == settings->count;
    int width = is_last && column->width < 0 ? 0 : column->width;
    Field field = column->field;
    if (!process) {
      printf("%*s", width, column->heading);
    } else if (field == PID || field == PARENT || field == UID) {
      printf("%*d", width,
             field == PID      ? process->pid
             : field == PARENT ? process->parent
                               : VFS_UID);
    } else {
      const char *texts[] = {[USER] = VFS_USER,
                             [STATE] = process->is_running ? "R" : "S",
                             [TERMINAL] = "?",
                             [NAME] = process->name,
                             [COMMAND] = process->command,
                             [UNMEASURED] = "-"};
      printf("%*s", width, texts[field]);
    }
    putchar(is_last ? '\n' : ' ');
    program_work(30);
  }
}

static int run(int argc, char **argv) {
  Settings settings = {0};
  parse_options(&settings, argc, argv);
  bool has_headings = false, has_rows = false;
  for (size_t i = 0; i < settings.count; i++)
    has_headings |= settings.columns[i].heading[0] != '\0';
  if (settings.pids)
    list_has_number(settings.pids, 0); // a bad list fails before anything is printed
  if (has_headings && !settings.has_no_headings) print_row(&settings, NULL);
  for (const Process *process = processes_list(); process->pid; process++) {
    if (!is_selected(&settings, process)) continue;
    print_row(&settings, process);
    has_rows = true;
  }
  return !has_rows;
}

const Tool tool_ps = {"ps", run, 1,
                      "[aux] [OPTION]...\nList the sandbox's processes.\n\n"
                      "  -f            with parents and command lines\n"
                      "  -o COLUMNS    any of pid, ppid, user, uid, stat, comm and args\n"
                      "  -p PIDS       only these\n  --ppid PIDS   only their children\n"
                      "  -C NAMES      only these commands\n  --no-headers  print no headings\n"};
