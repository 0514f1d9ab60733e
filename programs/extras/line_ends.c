// dos2unix and unix2dos, as version 7.4 behaves.
#include "extras.h"

#include <fcntl.h>
#include <sys/stat.h>

#define UTF8_BOM "\xEF\xBB\xBF"

enum { BOM_SIZE = 3 };

typedef enum { BOM_REMOVE, BOM_KEEP, BOM_ADD } Bom;

typedef struct {
  bool to_dos, force, quiet, keeps_date, in_pairs, follows_links, adds_last_end, to_stdout;
  Bom bom;
  const char *info; // the letters of --info
} Settings;

typedef struct {
  size_t crlf, lf, cr;
  bool is_binary, has_bom, is_utf16;
} Survey;

static Survey survey(Bytes text) {
  Survey found = {.has_bom = text.size >= BOM_SIZE && memcmp(text.data, UTF8_BOM, BOM_SIZE) == 0,
                  .is_utf16 = text.size >= 2 && (memcmp(text.data, "\xFF\xFE", 2) == 0 ||
                                                 memcmp(text.data, "\xFE\xFF", 2) == 0)};
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.data[i];
    if (byte >= ' ') continue;
    if (byte == '\n' && i && text.data[i - 1] == '\r')
      found.crlf++;
    else if (byte == '\n')
      found.lf++;
    else if (byte == '\r')
      found.cr++;
    else if (byte != '\t' && byte != '\f')
      found.is_binary = true;
    program_work(1);
  }
  found.cr -= found.crlf;
  return found;
}

static Bytes convert(const Settings *settings, Bytes text, const Survey *found) {
  char *start = malloc(text.size + found->lf + BOM_SIZE + 2), *out = start;
  if (!start) exit(complain(1, "the input does not fit in the sandbox's memory"));
  if (settings->bom == BOM_ADD || (settings->bom == BOM_KEEP && found->has_bom))
    out = mempcpy(out, UTF8_BOM, BOM_SIZE);
  const char *end = text.data + text.size;
  for (const char *at = text.data + (found->has_bom ? BOM_SIZE : 0); at < end; program_work(2)) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    size_t size = (size_t)((newline ? newline : end) - at);
    out = mempcpy(out, at, size - (newline && size && at[size - 1] == '\r'));
    at += size + (newline != NULL);
    if (!newline && !settings->adds_last_end) break;
    if (settings->to_dos) *out++ = '\r';
    *out++ = '\n';
  }
  return (Bytes){start, (size_t)(out - start)};
}

static void print_info(const Settings *settings, const char *path, const Survey *found) {
  const char *letters = *settings->info ? settings->info : "dumbt";
  bool changes =
      (settings->to_dos ? found->lf : found->crlf) && (settings->force || !found->is_binary);
  if (strchr(letters, 'c') && !changes) return;
  if (strchr(letters, 'd')) printf("  %6zu", found->crlf);
  if (strchr(letters, 'u')) printf("  %6zu", found->lf);
  if (strchr(letters, 'm')) printf("  %6zu", found->cr);
  if (strchr(letters, 'b')) printf("  %-8s", found->has_bom ? "UTF-8" : "no_bom");
  if (strchr(letters, 't')) printf("  %-6s", found->is_binary ? "binary" : "text");
  printf("%s%s\n", path && strpbrk(letters, "dumbt") ? "  " : "", path ? path : "");
}

static int save(const Settings *settings, const char *from, const char *to, Bytes text,
                const struct stat *info) {
  if (!write_whole(to, "w", text))
    return complain(1, "%s: %s", to ? to : "stdout", strerror(errno));
  if (!to) return 0;
  if (to != from) chmod(to, info->st_mode & 0777);
  if (settings->keeps_date)
    utimensat(AT_FDCWD, to, (struct timespec[]){info->st_atim, info->st_mtim}, 0);
  if (settings->quiet) return 0;
  return complain(0, "converting file %s%s%s %s %s format...", from, to == from ? "" : " to file ",
                  to == from ? "" : to, to == from ? "to" : "in",
                  settings->to_dos ? "DOS" : "Unix");
}

static int take(const Settings *settings, const char *from, const char *to) {
  struct stat info = {0};
  if (from &&
      (to == from && !settings->follows_links && !settings->info ? lstat : stat)(from, &info))
    return complain(ENOENT, "%s: %s", from, strerror(errno));
  if (from && !S_ISREG(info.st_mode)) return complain(0, "Skipping %s, not a regular file.", from);
  const char *name = from ? from : "stdin";
  Bytes text, converted = {0};
  bool is_read = read_whole(from, &text);
  Survey found = survey(text);
  int status = 0;
  if (!is_read) {
    status = complain(1, "%s: %s", name, strerror(errno));
  } else if (found.is_utf16) {
    status =
        complain(1, "%s: UTF-16 is not supported here: first use `iconv -f UTF-16 -t UTF-8`", name);
  } else if (settings->info) {
    print_info(settings, from, &found);
  } else if (found.is_binary && !settings->force) {
    status = settings->quiet ? !from : complain(!from, "Skipping binary file %s", name);
  } else {
    converted = convert(settings, text, &found);
    status = save(settings, from, to, converted, &info);
  }
  free(text.data);
  free(converted.data);
  return status;
}

static int run(int argc, char **argv) {
  static const struct option names[] = {{"keep-bom", 0, 0, 'b'},   {"add-bom", 0, 0, 'm'},
                                        {"remove-bom", 0, 0, 'r'}, {"add-eol", 0, 0, 'e'},
                                        {"force", 0, 0, 'f'},      {"safe", 0, 0, 's'},
                                        {"info", 2, 0, 'i'},       {"keepdate", 0, 0, 'k'},
                                        {"newfile", 0, 0, 'n'},    {"oldfile", 0, 0, 'o'},
                                        {"quiet", 0, 0, 'q'},      {"follow-symlink", 0, 0, 'F'},
                                        {"to-stdout", 0, 0, 'O'},  {0}};
  Settings settings = {.to_dos = argv[0][0] == 'u'};
  settings.bom = settings.to_dos ? BOM_KEEP : BOM_REMOVE;
  int status = 0, files = 0;
  const char *first = NULL;
  // Options apply to the files after them.
  for (int letter = 0;;) {
    if (letter >= 0) letter = next_option(argc, argv, "-bmrefsi::knoqFO", names);
    if (letter < 0 && optind == argc) break;
    switch (letter) {
    case 'b': settings.bom = BOM_KEEP; break;
    case 'm': settings.bom = BOM_ADD; break;
    case 'r': settings.bom = BOM_REMOVE; break;
    case 'e': settings.adds_last_end = true; break;
    case 'f':
    case 's': settings.force = letter == 'f'; break;
    case 'k': settings.keeps_date = true; break;
    case 'n':
    case 'o': settings.in_pairs = letter == 'n'; break;
    case 'q': settings.quiet = true; break;
    case 'F': settings.follows_links = true; break;
    case 'O': settings.to_stdout = true; break;
    case 'i':
      settings.info = optarg ? optarg : "";
      if (settings.info[strspn(settings.info, "dumbtc")])
        usage_error("--info takes only d, u, m, b, t and c here");
      break;
    default: {
      const char *path = letter < 0 ? argv[optind++] : optarg;
      files++;
      if (settings.in_pairs && !first) {
        first = path;
        break;
      }
      int result = take(&settings, first ? first : path, settings.to_stdout ? NULL : path);
      if (result) status = result;
      first = NULL;
    }
    }
  }
  if (first) usage_error("target of file %s not specified in new-file mode", first);
  return files ? status : take(&settings, NULL, NULL);
}

#define OPTIONS                                                                                    \
  "\n  -n IN OUT   write to another file\n  -O          write to standard output\n"                \
  "  -k          keep the file's time\n  -f          convert binary files too\n"                   \
  "  -b, -m, -r  keep, add or remove a BOM\n  -e          end the last line\n"                     \
  "  -i[dumbtc]  only count the line ends\n  -F          follow links\n  -q          say "         \
  "nothing\n"

const Tool tool_dos2unix = {"dos2unix", run, 1,
                            "[OPTION]... [FILE]...\nTurn CRLF into LF, in place.\n" OPTIONS};
const Tool tool_unix2dos = {"unix2dos", run, 1,
                            "[OPTION]... [FILE]...\nTurn LF into CRLF, in place.\n" OPTIONS};
