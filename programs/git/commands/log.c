// log, show, reflog, rev-list and shortlog
#include "commands/commands.h"
#include "lib/graph.h"
#include "lib/history.h"
#include "lib/pretty.h"

static struct {
  const char *style, *layout, *date_style, *decoration; // a layout is a format string
  bool terminates, abbreviates, has_graph, combines, has_shown, lacks_newline;
  Graph graph;
} view = {"medium"};

static void set_format(const char *name) {
  view.terminates = !skip(&name, "format:");
  view.style = view.layout = NULL;
  if (!view.terminates || skip(&name, "tformat:") || !*name || strchr(name, '%'))
    view.layout = name;
  else if (is_among(name, "oneline short medium full fuller raw"))
    view.style = name;
  else
    die("the --pretty format %s is invalid, or not supported here", name);
  if (view.style) view.terminates = equal(name, "oneline");
}

static void set_oneline(const char *name) {
  set_format(name);
  view.abbreviates = true;
}

static const Option log_options[] = {OPT_CALL("--pretty --format", set_format, "medium"),
                                     OPT_CALL("--oneline", set_oneline, "oneline"),
                                     OPT_FLAG("--abbrev-commit", &view.abbreviates),
                                     OPT_TEXT("--date", &view.date_style),
                                     OPT_OPTIONAL("--decorate", &view.decoration, "short"),
                                     OPT_FLAG("--graph", &view.has_graph),
                                     OPT_FLAG("--follow", &history.follows_renames),
                                     OPT_TABLE(history_options),
                                     OPT_TABLE(diff_options),
                                     {0}};

static Text describe(const Shown *shown) {
  Text text = {0};
  if (view.layout) {
    pretty_expand(&text, view.layout, shown);
    return text;
  }
  const git_oid *id = &shown->commit->id;
  text_printf(&text, "%s%s", view.terminates ? "" : "commit ",
              view.abbreviates ? abbreviate(id, shown->digits) : hex(id));
  const char *names = view.decoration && !is_among(view.decoration, "no auto")
                          ? pretty_decorations(shown->commit, equal(view.decoration, "full"))
                          : NULL;
  if (names) text_printf(&text, " (%s)", names);
  pretty_expand(&text, !view.terminates ? "%n" : shown->selector ? " %gd: %gs" : " %s", shown);
  if (!view.terminates) pretty_write(&text, view.style, shown);
  return text;
}

static void print_beside_graph(Text text) {
  size_t row, own;
  Strings rows = graph_rows(&view.graph, '*', &own);
  for (row = 0; row < own; row++) puts(rows.items[row]);
  if (!text.size) fputs(rows.items[row++], stdout);
  for (Text line; text_next_line(&text, &line);)
    printf("%s%.*s", row < rows.count ? rows.items[row++] : graph_plain_row(&view.graph),
           (int)line.size, line.data);
  for (; row < rows.count; row++) printf(view.lacks_newline ? "\n%s" : "%s\n", rows.items[row]);
  if (view.terminates && !view.lacks_newline) fputs(graph_plain_row(&view.graph), stdout);
}

static void print_commit(const Shown *shown) {
  char end = diff_settings.ends_with_nul ? 0 : '\n';
  if (view.has_graph) {
    Commits parents = {0};
    VEC_EACH (parent, shown->parents) {
      if (history_shows(*parent) &&
          (parent == shown->parents.items || !history.follows_first_parent))
        PUSH(parents, *parent);
    }
    graph_move_to(&view.graph, shown->commit, parents);
    diff_settings.indent = view.graph.width;
  }
  if (view.has_shown && !view.terminates)
    printf("%s%c", view.has_graph && !view.lacks_newline ? graph_gap_row(&view.graph) : "", end);
  view.has_shown = true;
  Text text = describe(shown);
  view.lacks_newline = text_chomp(text).size == text.size;
  if (view.has_graph)
    print_beside_graph(text);
  else
    print_text(&text);
  if (view.terminates && !equal(view.layout, "")) putchar(end);
  text_free(&text);
}

static Changes changes_in(Commit *commit) {
  const git_oid *old = commit_tree(commit_first_parent(commit));
  Changes changes = changes_of_trees(old, &commit->tree, &history.pathspec);
  if (history.follows_renames && changes.count == 1 && changes.items[0].status == 'A' &&
      find_rename_to(old, &commit->tree, changes.items[0].new.path, changes.items))
    history.pathspec = pathspec_of(changes.items[0].old.path);
  diff_refine(&changes);
  return changes;
}

// A merge shows its counts against the first parent, and otherwise what differs from both.
static void write_merge(Text *out, Commit *commit, const Changes *changes) {
  if (diff_settings.formats & (DIFF_RAW | DIFF_NAME_STATUS | DIFF_CHECK) ||
      commit->parents.count > 2)
    die_unsupported("this view of a merge", "add --first-parent");
  if (diff_settings.formats & DIFF_COUNTS) stat_write(out, changes);
  VEC_EACH (change, *changes) {
    File parents[] = {change->old,
                      tree_file(commit_tree(commit->parents.items[1]), change->new.path)};
    if (same_file(&parents[1], &change->new)) continue;
    if (diff_settings.formats & DIFF_NAMES)
      text_printf(out, "%s\n", path_quoted(change->new.path));
    else if (diff_settings.formats & DIFF_PATCH)
      combined_write(out, parents, &change->new, true);
  }
}

// Returns false if the options leave it out.
static bool show_commit(Shown shown) {
  Commit *commit = commit_load(shown.commit);
  const DiffSettings *diff = &diff_settings;
  int formats = diff->formats & DIFF_NOTHING ? 0 : diff->formats;
  bool filters = diff->counted || diff->searched || diff->filter || history.follows_renames;
  bool is_merge = commit->parents.count > 1 && !history.follows_first_parent;
  Changes changes =
      (formats || filters) && (!is_merge || view.combines) ? changes_in(commit) : (Changes){0};
  if (filters && !changes.count) return false;
  shown.parents = history_parents(commit);
  shown.date_style = view.date_style;
  shown.digits = diff->digits;
  print_commit(&shown);
  if (!formats || (!changes.count && !(is_merge && view.combines))) return true;
  Text out = {0};
  if (!equal(view.layout, "") && (is_merge || !equal(view.style, "oneline")))
    text_put(&out, formats & DIFF_STAT && formats & DIFF_PATCH && !is_merge ? "---\n" : "\n");
  if (is_merge)
    write_merge(&out, commit, &changes);
  else
    diff_write(&out, &changes);
  if (!view.has_graph) print_text(&out);
  for (Text rest = out, line; text_next_line(&rest, &line);)
    printf("%s%.*s", graph_plain_row(&view.graph), (int)line.size, line.data);
  text_free(&out);
  return true;
}

static int show_history(const Operands *operands) {
  if (view.has_graph && history.is_reversed)
    die("options '--reverse' and '--graph' cannot be used together");
  if (view.has_graph && !history.order) history.order = ORDER_BY_LINE;
  history.rewrites_parents = view.has_graph;
  diff_settings.ignores_case = history.ignores_case;
  history_parse(operands);
  // Only the commits that are shown count towards the limit.
  int left = history.is_reversed ? -1 : history.max_count;
  if (!history.is_reversed) history.max_count = -1;
  for (Commit *commit; left && (commit = history_next());)
    left -= show_commit((Shown){commit}) && left > 0;
  return diff_settings.found_flaws ? 2 : 0;
}

int command_log(char **argv) {
  Operands operands = parse_options(argv, log_options);
  return show_history(&operands);
}

static void show_object(const char *name, git_oid id) {
  git_object_t type;
  Text content = object_read(&id, &type);
  if (type == GIT_OBJECT_BLOB) {
    print_text(&content);
  } else if (type == GIT_OBJECT_COMMIT) {
    show_commit((Shown){commit_for(&id)});
  } else if (type == GIT_OBJECT_TAG) {
    const char *tag = object_header(content.data, "tag"),
               *tagger = object_header(content.data, "tagger");
    Text date = {0};
    if (tagger) date_write(&date, person_parse(tagger).date, view.date_style);
    if (tag) printf("%stag %.*s\n", view.has_shown ? "\n" : "", (int)strcspn(tag, "\n"), tag);
    if (tagger && !equal(view.style, "oneline"))
      printf("Tagger: %s\n", person_address(person_parse(tagger)));
    if (tagger && equal(view.style, "medium")) printf("Date:   %s\n", date.data);
    printf("\n%s", object_message(content.data));
    view.has_shown = true;
    if (object_peel(&id, GIT_OBJECT_ANY)) show_object(name, id);
  } else {
    die_unsupported(format("showing the tree %s", name), "use `git ls-tree`");
  }
}

int command_show(char **argv) {
  Operands operands =
      parse_options(argv, (Option[]){OPT_BITS("--quiet", &diff_settings.formats, DIFF_NOTHING),
                                     OPT_TABLE(log_options),
                                     {0}});
  if (!diff_settings.formats) diff_settings.formats = DIFF_PATCH;
  view.combines = true;
  git_oid id;
  const char *left, *right;
  if (operands.count && range_split(operands.items[0], &left, &right))
    return show_history(&operands);
  size_t count = 0;
  while (count < operands.before_dashes && resolve(operands.items[count], &id)) count++;
  for (size_t i = count; i < operands.before_dashes; i++) need_path(operands.items[i]);
  history.pathspec = pathspec_parse(&operands, count);
  if (!count && history.max_count > 1) return show_history(&operands);
  if (!count) show_commit((Shown){need_commit("HEAD")});
  for (size_t i = 0; i < count && resolve(operands.items[i], &id); i++)
    show_object(operands.items[i], id);
  return 0;
}

int command_reflog(char **argv) {
  set_oneline("oneline");
  Operands operands = parse_options(argv + equal(argv[1], "show"),
                                    (Option[]){OPT_NUMBER("-n --max-count -#", &history.max_count),
                                               OPT_CALL("--pretty --format", set_format, NULL),
                                               OPT_NO_EFFECT("--oneline"),
                                               {0}});
  const char *name = operands.count ? operands.items[0] : "HEAD";
  if (!ref_expand(name)) die_ambiguous(name);
  git_reflog *log = reflog_read(ref_expand(name));
  for (size_t i = 0; log && i < git_reflog_entrycount(log) && (int)i != history.max_count; i++) {
    const git_reflog_entry *entry = git_reflog_entry_byindex(log, i);
    const git_signature *who = git_reflog_entry_committer(entry);
    const char *reason = git_reflog_entry_message(entry);
    show_commit((Shown){commit_for(git_reflog_entry_id_new(entry)),
                        .selector = format("%s@{%zu}", name, i), .reason = reason ? reason : "",
                        .mover = {text_of(who->name), text_of(who->email)}});
  }
  return 0;
}

int command_rev_list(char **argv) {
  bool counts = false, has_sides = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("--count", &counts),
                                                     OPT_FLAG("--left-right", &has_sides),
                                                     OPT_TABLE(history_options),
                                                     {0}});
  if (!operands.before_dashes) die_usage("rev-list [<options>] <commit>... [-- <path>...]");
  history_parse(&operands);
  size_t totals[2] = {0};
  for (Commit *commit; (commit = history_next());) {
    bool is_right = has_sides && !(commit->marks & MARK_LEFT);
    totals[is_right]++;
    if (!counts) printf("%s%s\n", is_right ? ">" : has_sides ? "<" : "", hex(&commit->id));
  }
  if (counts) printf(has_sides ? "%zu\t%zu\n" : "%zu\n", totals[0], totals[1]);
  return 0;
}

typedef struct {
  const char *name;
  Commits commits;
} Contributor;

static int compare_names(const void *a, const void *b) {
  return strcmp(((const Contributor *)a)->name, ((const Contributor *)b)->name);
}

static int compare_counts(const void *a, const void *b) {
  int order =
      (int)((const Contributor *)b)->commits.count - (int)((const Contributor *)a)->commits.count;
  return order ? order : compare_names(a, b);
}

int command_shortlog(char **argv) {
  bool is_summary = false, by_count = false, has_emails = false;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("-s --summary", &is_summary),
                                                     OPT_FLAG("-n --numbered", &by_count),
                                                     OPT_FLAG("-e --email", &has_emails),
                                                     OPT_TABLE(history_options),
                                                     {0}});
  if (!operands.before_dashes)
    die_unsupported("reading a log from standard input", "name a revision, such as HEAD");
  history_parse(&operands);
  VEC(Contributor) people = {0};
  for (Commit *commit; (commit = history_next());) {
    Person person = person_mapped(person_parse(commit->author));
    const char *name =
        has_emails ? person_address(person) : copy_string(person.name.data, person.name.size);
    size_t i = 0;
    while (i < people.count && !equal(people.items[i].name, name)) i++;
    if (i == people.count) PUSH(people, (Contributor){name});
    PUSH(people.items[i].commits, commit);
  }
  SORT(people, by_count ? compare_counts : compare_names);
  VEC_EACH (person, people) {
    if (is_summary) {
      printf("%6zu\t%s\n", person->commits.count, person->name);
      continue;
    }
    printf("%s (%zu):\n", person->name, person->commits.count);
    for (size_t i = person->commits.count; i--;)
      printf("      %s\n", commit_subject(person->commits.items[i]));
    puts("");
  }
  return 0;
}
