#include "lib/pretty.h"

#include "lib/history.h"

#include <ctype.h>
#include <wchar.h>

static void decorate(git_oid id, const char *name) {
  if (!object_peel(&id, GIT_OBJECT_COMMIT)) return;
  Commit *commit = commit_for(&id);
  commit->decorations = format(commit->decorations ? "%s, %s" : "%s", name, commit->decorations);
}

static void load_decorations(bool in_full) {
  const char *branch = head_branch();
  Refs refs = refs_list("refs/");
  VEC_EACH (ref, refs) {
    const char *name = in_full ? ref->name : ref_shorten(ref->name);
    if (after(ref->name, "refs/tags/"))
      decorate(ref->id, format("tag: %s", name));
    else if (equal(ref->name, "refs/stash"))
      decorate(ref->id, ref->name);
    else if (!equal(ref->name, branch) &&
             (after(ref->name, "refs/heads/") || after(ref->name, "refs/remotes/")))
      decorate(ref->id, name);
  }
  if (head_commit())
    decorate(head_commit()->id,
             branch ? format("HEAD -> %s", in_full ? branch : ref_shorten(branch)) : "HEAD");
  Text ends;
  git_oid id;
  if (!file_read(repo_path("shallow"), &ends)) return;
  for (Text line; text_next_line(&ends, &line) && !git_oid_fromstr(&id, line.data);)
    decorate(id, "grafted");
}

const char *pretty_decorations(Commit *commit, bool in_full) {
  static bool is_loaded;
  if (!is_loaded) load_decorations(in_full);
  is_loaded = true;
  return commit->decorations;
}

static bool expand_person(Text *out, const char *line, char part, const char *date_style) {
  static const char letters[] = "dDrtiIs";
  const char *styles[] = {date_style, "rfc", "relative", "unix", "iso", "iso-strict", "short"};
  if (part == 'h') die_unsupported("a date in the human format", "use %ar or %ad");
  if (!part || !strchr("nNeElLdDrtiIs", part)) return false;
  Person person = person_parse(line);
  if (strchr("NEL", part)) person = person_mapped(person);
  if (strchr("lL", part))
    person.email.size = SMALLER(person.email.size, strcspn(person.email.data, "@"));
  Text word = strchr("nN", part) ? person.name : person.email;
  if (strchr(letters, part))
    date_write(out, person.date, styles[strchr(letters, part) - letters]);
  else
    text_add(out, word.data, word.size);
  return true;
}

static void write_slug(Text *out, const char *subject) {
  size_t start = out->size;
  bool has_gap = false;
  for (; *subject && *subject != '\n'; subject++) {
    bool is_kept = isalnum((unsigned char)*subject) || strchr("._", *subject);
    if (is_kept && has_gap && out->size > start) text_put(out, "-");
    if (is_kept && !after(subject, "..")) text_add(out, subject, 1);
    has_gap = !is_kept || (has_gap && after(subject, ".."));
  }
  while (out->size > start && strchr(".-", out->data[out->size - 1])) text_cut(out, out->size - 1);
}

static bool expand_reflog(Text *out, char part, const Shown *shown) {
  if (!part || !strchr("dDsnNeE", part)) return false;
  if (!shown->selector) return true;
  if (strchr("dD", part))
    text_put(out, part == 'd' ? ref_shorten(shown->selector) : shown->selector);
  else if (part == 's')
    text_put(out, shown->reason);
  else
    expand_person(out, person_line(shown->mover), part, NULL);
  return true;
}

// Colours come to nothing, as git has it when it writes to no terminal.
static size_t skip_color(const char *at) {
  if (after(at, "C(always")) die_unsupported("colour", "leave out 'always'");
  if (after(at, "C(") && strchr(at, ')')) return strcspn(at, ")") + 1;
  const char *rest = at + 1;
  return skip(&rest, "red") || skip(&rest, "green") || skip(&rest, "blue") || skip(&rest, "reset")
             ? rest - at
             : 0;
}

// Returns how many characters the placeholder has after its percent sign, or 0 if it is none.
static size_t expand_one(Text *out, const char *at, const Shown *shown) {
  Commit *commit = shown->commit;
  const char *names;
  switch (*at) {
  case 'n': text_put(out, "\n"); return 1;
  case '%': text_put(out, "%"); return 1;
  case 'H': text_put(out, hex(&commit->id)); return 1;
  case 'h': text_put(out, abbreviate(&commit->id, shown->digits)); return 1;
  case 'T': text_put(out, hex(&commit->tree)); return 1;
  case 't': text_put(out, abbreviate(&commit->tree, shown->digits)); return 1;
  case 's': message_subject(out, commit->message); return 1;
  case 'f': write_slug(out, commit->message); return 1;
  case 'b': text_put(out, message_body(commit->message)); return 1;
  case 'B': text_put(out, commit->message); return 1;
  case 'm': text_put(out, commit->marks & MARK_LEFT ? "<" : ">"); return 1;
  case 'e': return 1;
  case 'a': return expand_person(out, commit->author, at[1], shown->date_style) ? 2 : 0;
  case 'c': return expand_person(out, commit->committer, at[1], shown->date_style) ? 2 : 0;
  case 'g': return expand_reflog(out, at[1], shown) ? 2 : 0;
  case 'C': return skip_color(at);
  case 'P':
  case 'p':
    VEC_EACH (parent, shown->parents) {
      if (parent > shown->parents.items) text_put(out, " ");
      text_put(out, *at == 'P' ? hex(&(*parent)->id) : abbreviate(&(*parent)->id, shown->digits));
    }
    return 1;
  case 'd':
  case 'D':
    if ((names = pretty_decorations(commit, false)))
      text_printf(out, *at == 'd' ? " (%s)" : "%s", names);
    return 1;
  case 'x':
    if (!isxdigit(at[1]) || !isxdigit(at[2])) return 0;
    text_repeat(out, (char)strtol((char[]){at[1], at[2], 0}, NULL, 16), 1);
    return 3;
  }
  if (*at && (strchr("NGS", *at) || after(at, "w(") || after(at, "(trailers") ||
              after(at, "(describe") || after(at, "<|(") || after(at, ">|(") || after(at, ">>(")))
    die_unsupported(format("the placeholder %%%.*s", (int)strcspn(at, "%: "), at),
                    "see `git log -h`");
  return 0;
}

// %<(20,trunc) and its like, which hold for the next placeholder.
typedef struct {
  int width;
  char side; // where the text goes: '<', '>' or '=' for the middle
  char cut;  // the first letter of trunc, ltrunc or mtrunc
} Padding;

static bool take_padding(const char **at, Padding *padding) {
  const char *rest = *at;
  char side = skip(&rest, "<(") ? '<' : skip(&rest, ">(") ? '>' : skip(&rest, "><(") ? '=' : 0;
  if (!side || !strchr(rest, ')')) return false;
  char *end;
  int width = (int)strtol(rest, &end, 10);
  if (width <= 0 || width > 16384) return false;
  *padding = (Padding){width, side, *end == ',' ? end[1] : 0};
  *at = strchr(rest, ')') + 1;
  return true;
}

// How many bytes fill the first columns.
static size_t bytes_in(Text text, int columns) {
  size_t size = 0;
  for (int step; size < text.size; size += step) {
    step = LARGER(mbtowc(NULL, text.data + size, text.size - size), 1);
    if ((columns -= text_width((Text){text.data + size, step})) < 0) break;
  }
  return size;
}

static void pad(Text *out, size_t start, Padding padding) {
  Text text = {0};
  text_add(&text, text_string(out) + start, out->size - start);
  text_cut(out, start);
  int width = text_width(text), spare = padding.width - width, kept = LARGER(padding.width - 2, 0);
  if (spare < 0 && padding.cut) {
    int head = padding.cut == 't' ? kept : padding.cut == 'm' ? padding.width / 2 - 1 : 0;
    text_printf(out, "%.*s..%s", (int)bytes_in(text, head), text.data,
                text.data + bytes_in(text, width - (kept - head)));
  } else {
    int before = padding.side == '>' ? spare : padding.side == '=' ? spare / 2 : 0;
    text_repeat(out, ' ', before);
    text_add(out, text.data, text.size);
    text_repeat(out, ' ', spare - before);
  }
  text_free(&text);
}

void pretty_expand(Text *out, const char *layout, const Shown *shown) {
  Padding padding = {0};
  for (const char *at = layout; *at;) {
    size_t plain = strcspn(at, "%");
    text_add(out, at, plain);
    at += plain;
    if (!skip(&at, "%") || take_padding(&at, &padding)) continue;
    // A sign adds a newline or a space before a value, or takes newlines from before none.
    char sign = *at && strchr("+- ", *at) ? *at : 0;
    size_t before = out->size;
    if (sign == '+' || sign == ' ') text_put(out, sign == '+' ? "\n" : " ");
    size_t start = out->size, size = expand_one(out, at + !!sign, shown);
    if (size && padding.width && *at != 'C' && *at != '%') {
      pad(out, start, padding);
      padding.width = 0;
    }
    if (out->size == start) {
      while (size && sign == '-' && before && out->data[before - 1] == '\n') before--;
      text_cut(out, before);
    }
    if (size)
      at += size + !!sign;
    else
      text_put(out, "%");
  }
}

static void write_indented(Text *out, Text line, bool expands_tabs) {
  text_put(out, "    ");
  for (const char *tab; expands_tabs && (tab = memchr(line.data, '\t', line.size));) {
    Text part = {line.data, tab - line.data};
    text_add(out, part.data, part.size);
    text_repeat(out, ' ', 8 - text_width(part) % 8);
    line = (Text){line.data + part.size + 1, line.size - part.size - 1};
  }
  text_add(out, line.data, line.size);
  text_put(out, "\n");
}

void pretty_write(Text *out, const char *style, const Shown *shown) {
  static const char *const headers[][2] = {
      {"short", "Author: %aN <%aE>%n"},
      {"medium", "Author: %aN <%aE>%nDate:   %ad%n"},
      {"full", "Author: %aN <%aE>%nCommit: %cN <%cE>%n"},
      {"fuller",
       "Author:     %aN <%aE>%nAuthorDate: %ad%nCommit:     %cN <%cE>%nCommitDate: %cd%n"}};
  Commit *commit = shown->commit;
  if (equal(style, "raw"))
    text_add(out, commit->raw.data,
             *commit->message ? commit->message - 1 - commit->raw.data : commit->raw.size - 1);
  else if (shown->parents.count > 1)
    pretty_expand(out, "Merge: %p%n", shown);
  for (size_t i = 0; i < COUNT_OF(headers); i++)
    if (equal(style, headers[i][0])) pretty_expand(out, headers[i][1], shown);
  bool has_begun = false;
  for (Text rest = text_trim_end(text_of(commit->message)), line; text_next_line(&rest, &line);) {
    line = text_trim_end(line);
    if (!line.size && !has_begun) continue;
    if (!line.size && equal(style, "short")) break;
    if (!has_begun) text_put(out, "\n");
    has_begun = true;
    write_indented(out, line, !is_among(style, "short raw"));
  }
}
