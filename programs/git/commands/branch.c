// branch, tag, for-each-ref and describe
#include "commands/commands.h"
#include "lib/pretty.h"

static struct {
  const char *contains, *merged, *unmerged, *points_at, *sort, *layout;
  bool lists;
} choice;

static const Option list_options[] = {OPT_FLAG("-l --list", &choice.lists),
                                      OPT_TEXT("--contains", &choice.contains),
                                      OPT_OPTIONAL("--merged", &choice.merged, ""),
                                      OPT_OPTIONAL("--no-merged", &choice.unmerged, ""),
                                      OPT_TEXT("--points-at", &choice.points_at),
                                      OPT_TEXT("--sort", &choice.sort),
                                      OPT_TEXT("--format", &choice.layout),
                                      OPT_TABLE(color_options),
                                      {0}};

static bool wants_list(const Operands *operands) {
  return !operands->count || choice.lists || choice.contains || choice.merged || choice.unmerged ||
         choice.points_at;
}

static char *field_of(const Ref *ref, const char *field) {
  const char *colon = strchr(field, ':'), *form = colon ? colon + 1 : NULL,
             *name = copy_string(field, strcspn(field, ":"));
  if (is_among(field, "refname refname:short"))
    return (char *)(form ? ref_shorten(ref->name) : ref->name);
  if (is_among(field, "objectname objectname:short"))
    return format("%s", form ? short_hex(&ref->id) : hex(&ref->id));
  if (equal(field, "objecttype"))
    return (char *)git_object_type2string(object_type(&ref->id, NULL));
  const char *raw = object_read(&ref->id, NULL).data, *line;
  Text out = {0};
  if (is_among(field, "subject contents:subject")) {
    message_subject(&out, object_message(raw));
  } else if (is_among(name, "authordate committerdate taggerdate creatordate")) {
    const char *role = name[1] != 'r'                 ? copy_string(name, strlen(name) - 4)
                       : object_header(raw, "tagger") ? "tagger"
                                                      : "committer";
    if ((line = object_header(raw, role))) date_write(&out, person_parse(line).date, form);
  } else {
    die_unsupported(format("the field %s", field),
                    "use refname, objectname, subject or creatordate");
  }
  return text_string(&out);
}

static int compare_refs(const void *a, const void *b) {
  const char *key = choice.sort, *left = ((const Ref *)a)->name, *right = ((const Ref *)b)->name;
  int sign = skip(&key, "-") ? -1 : 1;
  if (!skip(&key, "v:") && !skip(&key, "version:") && !strstr(key, "date"))
    return strcmp(field_of(sign > 0 ? a : b, key), field_of(sign > 0 ? b : a, key));
  if (strstr(key, "date")) key = format("%s:unix", key);
  int order = strverscmp(field_of(a, key), field_of(b, key));
  return order ? sign * order : strcmp(left, right);
}

static bool is_chosen(const Ref *ref, const Operands *patterns) {
  bool matches = !patterns->count;
  VEC_EACH (pattern, *patterns) matches |= !wildmatch(*pattern, ref_shorten(ref->name), 0);
  const char *into = choice.merged ? choice.merged : choice.unmerged;
  if (!matches || (!into && !choice.contains && !choice.points_at)) return matches;
  Commit *commit = resolve_commit(ref->name);
  return commit && (!choice.points_at || commit == need_commit(choice.points_at)) &&
         (!choice.contains || is_ancestor(need_commit(choice.contains), commit)) &&
         (!into || is_ancestor(commit, need_commit(*into ? into : "HEAD")) == !!choice.merged);
}

// With --format it prints them itself, and returns none.
static Refs choose(Refs all, Operands *patterns) {
  const char **into = choice.merged ? &choice.merged : &choice.unmerged;
  if (equal(*into, "") && patterns->count && !choice.lists) {
    *into = *patterns->items++;
    patterns->count--;
  }
  Refs refs = {0};
  VEC_EACH (ref, all) {
    if (is_chosen(ref, patterns)) PUSH(refs, *ref);
  }
  if (choice.sort) SORT(refs, compare_refs);
  if (!choice.layout) return refs;
  VEC_EACH (ref, refs) {
    for (const char *at = choice.layout; *at; at++) {
      if (!skip(&at, "%(")) {
        putchar(skip(&at, "%09") ? (at--, '\t') : *at);
        continue;
      }
      if (!strchr(at, ')')) die("malformed format string %s", choice.layout);
      fputs(field_of(ref, copy_string(at, strcspn(at, ")"))), stdout);
      at = strchr(at, ')');
    }
    puts("");
  }
  return (Refs){0};
}

static void list_branches(Operands *patterns, bool has_local, bool has_remote, bool is_verbose) {
  Refs all = has_local ? refs_list("refs/heads/") : (Refs){0},
       far = has_remote ? refs_list("refs/remotes/") : (Refs){0}, rows = {0};
  VEC_EACH (ref, far) PUSH(all, *ref);
  const char *current = head_branch();
  if (!current && has_local && !choice.layout && is_chosen(&(Ref){"HEAD"}, patterns))
    PUSH(rows, (Ref){current = format("(%s)", head_detachment() ? head_detachment() : "no branch"),
                     NULL, head_commit()->id});
  Refs refs = choose(all, patterns);
  VEC_EACH (ref, refs) PUSH(rows, *ref);
  int width = 0;
  for (int prints = 0; prints < 2; prints++)
    VEC_EACH (ref, rows) {
      const char *name = has_local && after(ref->name, "refs/remotes/") ? after(ref->name, "refs/")
                                                                        : ref_shorten(ref->name);
      if (is_verbose) width = LARGER(width, (int)strlen(name));
      if (!prints) continue;
      printf("%c %-*s", equal(ref->name, current) ? '*' : ' ', width, name);
      const char *tracking = is_verbose ? ref_tracking(ref->name) : "";
      if (ref->target)
        printf(" -> %s", ref_shorten(ref->target));
      else if (is_verbose)
        printf(" %s %s%s", short_hex(&ref->id), *tracking ? format("[%s] ", tracking) : "",
               commit_subject(commit_for(&ref->id)));
      puts("");
    }
}

static int delete_branch(const char *name, bool forces, bool is_quiet) {
  git_oid id;
  const char *full = format("refs/heads/%s", name);
  if (!ref_read(full, &id))
    report("error: branch '%s' not found.", name);
  else if (equal(full, head_branch()))
    report("error: Cannot delete branch '%s' checked out at '%s'", name,
           repo.top ? realpath(repo.top, NULL) : "");
  else if (!forces && !is_ancestor(commit_for(&id), need_commit("HEAD")))
    report("error: The branch '%s' is not fully merged.\nIf you are sure you want to delete it, "
           "run 'git branch -D %s'.",
           name, name);
  else {
    git_reference *ref;
    check(git_reference_lookup(&ref, repo.git, full));
    check(git_branch_delete(ref));
    return !is_quiet && printf("Deleted branch %s (was %s).\n", name, short_hex(&id)) < 0;
  }
  return 1;
}

static void rename_branch(const char *old, const char *name, bool forces) {
  if (equal(old, format("refs/heads/%s", name))) return;
  const char *full = branch_new_name(name, forces);
  git_reference *ref;
  if (old && !git_reference_lookup(&ref, repo.git, old))
    check(git_branch_move(&ref, ref, name, forces));
  else if (equal(old, head_branch()))
    ref_link("HEAD", full, NULL);
  else
    die("No branch named '%s'.", old ? ref_shorten(old) : "HEAD");
}

int command_branch(char **argv) {
  enum { DELETES = 1, MOVES = 2, FORCES = 4, ALL = 8, REMOTE = 16, CURRENT = 32, QUIET = 64 };
  int asked = 0;
  bool is_verbose = false;
  Operands operands = parse_options(argv, (Option[]){OPT_BITS("-d --delete", &asked, DELETES),
                                                     OPT_BITS("-D", &asked, DELETES | FORCES),
                                                     OPT_BITS("-m --move", &asked, MOVES),
                                                     OPT_BITS("-M", &asked, MOVES | FORCES),
                                                     OPT_BITS("-f --force", &asked, FORCES),
                                                     OPT_BITS("-a --all", &asked, ALL),
                                                     OPT_BITS("-r --remotes", &asked, REMOTE),
                                                     OPT_BITS("--show-current", &asked, CURRENT),
                                                     OPT_BITS("-q --quiet", &asked, QUIET),
                                                     OPT_FLAG("-v --verbose", &is_verbose),
                                                     OPT_TABLE(list_options),
                                                     {0}});
  const char *first = operands.items[0], *second = operands.items[1];
  int status = 0;
  if (asked & (DELETES | MOVES) && !first) die("branch name required");
  if (asked & CURRENT) {
    if (head_branch()) puts(ref_shorten(head_branch()));
  } else if (asked & DELETES) {
    VEC_EACH (name, operands) status |= delete_branch(*name, asked & FORCES, asked & QUIET);
  } else if (asked & MOVES) {
    rename_branch(second ? format("refs/heads/%s", first) : head_branch(), second ? second : first,
                  asked & FORCES);
  } else if (wants_list(&operands)) {
    list_branches(&operands, !(asked & REMOTE), asked & (ALL | REMOTE), is_verbose);
  } else {
    const char *full = branch_new_name(first, asked & FORCES), *start = second ? second : "HEAD",
               *from = ref_expand(start);
    if (equal(full, head_branch()) && head_commit()) die("cannot force update the current branch");
    ref_set(full, &need_commit(start)->id, format("branch: Created from %s", start));
    if (from && after(from, "refs/remotes/")) ref_set_upstream(full, from, asked & QUIET);
  }
  return status;
}

static int delete_tag(const char *name) {
  git_oid id;
  if (!ref_read(format("refs/tags/%s", name), &id)) {
    report("error: tag '%s' not found.", name);
    return 1;
  }
  ref_delete(format("refs/tags/%s", name));
  return printf("Deleted tag '%s' (was %s)\n", name, short_hex(&id)) < 0;
}

int command_tag(char **argv) {
  bool annotates = false, deletes = false, forces = false;
  const char *lines = NULL, *file = NULL;
  Strings paragraphs = {0};
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("-a --annotate", &annotates),
                                                     OPT_FLAG("-d --delete", &deletes),
                                                     OPT_FLAG("-f --force", &forces),
                                                     OPT_LIST("-m --message", &paragraphs),
                                                     OPT_TEXT("-F --file", &file),
                                                     OPT_OPTIONAL("-n", &lines, "1"),
                                                     OPT_TABLE(list_options),
                                                     {0}});
  int status = 0;
  if (deletes) {
    VEC_EACH (name, operands) status |= delete_tag(*name);
    return status;
  }
  if (lines || wants_list(&operands)) {
    Refs refs = choose(refs_list("refs/tags/"), &operands);
    VEC_EACH (ref, refs) {
      printf(lines ? "%-15s " : "%s", ref_shorten(ref->name));
      Text rest = text_of(lines ? object_message(object_read(&ref->id, NULL).data) : ""), line;
      for (int i = 0; text_next_line(&rest, &line) && i < to_number(lines); i++)
        printf("%s%.*s", i ? "\n    " : "", (int)text_chomp(line).size, line.data);
      puts("");
    }
    return 0;
  }
  const char *name = operands.items[0], *target = operands.count > 1 ? operands.items[1] : "HEAD";
  const char *full = format("refs/tags/%s", name),
             *message = message_from_options(&paragraphs, file);
  git_oid id, old;
  if (!resolve(target, &id)) die("Failed to resolve '%s' as a valid ref.", target);
  if (*name == '-' || !ref_name_is_valid(full)) die("'%s' is not a valid tag name.", name);
  bool is_there = ref_read(full, &old);
  if (is_there && !forces) die("tag '%s' already exists", name);
  if (annotates && !message) die("there is no editor here: give the tag's message with -m or -F");
  if (message)
    id = object_write(text_of(format("object %s\ntype %s\ntag %s\ntagger %s\n\n%s", hex(&id),
                                     git_object_type2string(object_type(&id, NULL)), name,
                                     person_line(person_current("COMMITTER", true)),
                                     message_tidy(message, true))),
                      GIT_OBJECT_TAG);
  ref_set(full, &id, NULL);
  if (is_there && !same_id(&old, &id)) printf("Updated tag '%s' (was %s)\n", name, short_hex(&old));
  return 0;
}

int command_describe(char **argv) {
  bool takes_any = false, always = false, is_long = false, is_exact = false;
  int digits = -1;
  const char *pattern = "*", *dirty = NULL;
  Operands operands = parse_options(argv, (Option[]){OPT_FLAG("--tags", &takes_any),
                                                     OPT_FLAG("--always", &always),
                                                     OPT_FLAG("--long", &is_long),
                                                     OPT_FLAG("--exact-match", &is_exact),
                                                     OPT_OPTIONAL_NUMBER("--abbrev", &digits, "-1"),
                                                     OPT_TEXT("--match", &pattern),
                                                     OPT_OPTIONAL("--dirty", &dirty, "-dirty"),
                                                     {0}});
  if (operands.count > 1) die_unsupported("describing several commits", "name one at a time");
  Commit *commit = need_commit(operands.count ? operands.items[0] : "HEAD");
  const char *best = NULL;
  size_t least = SIZE_MAX, ahead, behind;
  int64_t newest = 0;
  Refs tags = refs_list("refs/tags/");
  VEC_EACH (tag, tags) {
    const char *tagger = object_header(object_read(&tag->id, NULL).data, "tagger");
    Commit *tagged = resolve_commit(tag->name);
    if (!tagged || (!tagger && !takes_any) || wildmatch(pattern, ref_shorten(tag->name), 0))
      continue;
    count_apart(commit, tagged, &ahead, &behind);
    int64_t time = tagger ? person_parse(tagger).date.seconds : 0;
    if (behind || (is_exact && ahead) || ahead > least || (ahead == least && time <= newest))
      continue;
    best = ref_shorten(tag->name);
    least = ahead;
    newest = time;
  }
  const char *id = abbreviate(&commit->id, LARGER(digits, 0));
  if (!best && (!always || is_exact))
    die(tags.count ? "No tags can describe '%s'." : "No names found, cannot describe anything.",
        hex(&commit->id));
  printf(best && digits && (least || is_long) ? "%s-%zu-g%s" : "%s", best ? best : id, least, id);
  puts(dirty && changes_since(&commit->tree, NULL).count ? dirty : "");
  return 0;
}

int command_for_each_ref(char **argv) {
  choice.layout = "%(objectname) %(objecttype)\t%(refname)";
  choice.lists = true;
  Operands operands = parse_options(argv, list_options);
  Refs all = refs_list("refs/"), refs = {0};
  VEC_EACH (ref, all) {
    bool matches = !operands.count;
    VEC_EACH (pattern, operands) {
      matches |= (*path_base(*pattern) ? path_is_within(ref->name, *pattern)
                                       : !!after(ref->name, *pattern)) ||
                 !wildmatch(*pattern, ref->name, WILD_STOPS_AT_SLASH);
    }
    if (matches) PUSH(refs, *ref);
  }
  choose(refs, &(Operands){0});
  return 0;
}
