// The builtins that are written in jq. Each is read only by a program that uses it.
#include "commands/jq/builtins.h"

static const char *const definitions[] = {
    // Choosing
    "def select(wanted): if wanted then . else empty end;",
    "def map(change): [.[] | change];",
    "def map_values(change): .[] |= change;",
    "def values: select(. != null);",
    "def nulls: select(. == null);",
    "def booleans: select(type == \"boolean\");",
    "def numbers: select(type == \"number\");",
    "def strings: select(type == \"string\");",
    "def arrays: select(type == \"array\");",
    "def objects: select(type == \"object\");",
    "def iterables: select(_is_container);",
    "def scalars: select(_is_container | not);",
    "def finites: select(isfinite);",
    "def normals: select(isnormal);",
    "def error(reason): reason | error;",

    // Generators
    "def range($end): _range(0; $end; 1);",
    "def range($start; $end): _range($start; $end; 1);",
    "def range($start; $end; $step): _range($start; $end; $step);",
    "def recurse: recurse(.[]?);",
    "def recurse(children): def visit: ., (children | visit); visit;",
    "def recurse(children; wanted): recurse(children | select(wanted));",
    "def while(holds; step): def loop: select(holds) | ., (step | loop); loop;",
    "def until(done; step): def loop: if done | not then step | loop end; loop;",
    "def first: .[0];",
    "def last: .[-1];",
    "def nth($position): .[$position];",
    "def last(items): (reduce items as $item ([]; [$item]))[] as $final | $final;",
    ("def limit($count; items):"
     "  if $count < 0 then error(\"limit doesn't support negative count\") end"
     "  | select($count > 0) | label $enough"
     "  | foreach items as $item ($count; . - 1; $item, (select(. <= 0) | break $enough));"),
    ("def skip($count; items):"
     "  if $count < 0 then error(\"skip doesn't support negative count\") end"
     "  | foreach items as $item ($count; . - 1; select(. < 0) | $item);"),
    ("def nth($position; items):"
     "  if $position < 0 then error(\"nth doesn't support negative indices\") end"
     "  | first(skip($position; items));"),
    "def isempty(items): first((items | false), true);",
    "def any(items; holds): first((items | select(holds) | true), false);",
    "def all(items; holds): first((items | select(holds | not) | false), true);",
    "def any(holds): any(.[]; holds);",
    "def all(holds): all(.[]; holds);",
    "def any: any(.);",
    "def all: all(.);",
    "def add(items): reduce items as $item (null; . + $item);",
    ("def combinations: . as $sets | length as $count"
     "  | def extend: if length < $count then $sets[length][] as $pick | . + [$pick] | extend end;"
     "  [] | extend;"),
    "def combinations($count): [. as $set | range($count) | $set] | combinations;",

    // Ordering and searching
    "def sort_by(key): _sort_by(map([key]));",
    "def group_by(key): _group_by(map([key]));",
    "def unique_by(key): _unique_by(map([key]));",
    "def min_by(key): _min_by(map([key]));",
    "def max_by(key): _max_by(map([key]));",
    "def in(container): . as $key | container | has($key);",
    "def inside(whole): . as $part | whole | contains($part);",
    "def index($part): indices($part)[0];",
    "def rindex($part): indices($part)[-1:][0];",
    ("def transpose: . as $rows | [range(map(length) | max // 0) as $column | $rows | "
     "map(.[$column])];"),
    "def IN(candidates): . as $wanted | any(candidates; . == $wanted);",
    "def IN(items; candidates): any(items == candidates; .);",
    ("def INDEX(rows; key): reduce rows as $row ({}; reduce ($row | key | tostring) as $key (.; "
     "setpath([$key]; $row)));"),
    "def INDEX(key): INDEX(.[]; key);",
    "def JOIN($table; rows; key; merge): JOIN($table; rows; key) | merge;",
    "def JOIN($table; rows; key): rows | [., $table[key]];",
    "def JOIN($table; key): [JOIN($table; .[]; key)];",

    // Paths
    "def del(parts): delpaths([path(parts)]);",
    "def paths: path(.[]? | ..);",
    "def paths(wanted): path(.. | select(wanted)) | select(. != []);",
    ("def pick(parts): . as $whole"
     "  | reduce path(parts) as $path (null; setpath($path; $whole | getpath($path)));"),
    "def with_entries(change): [to_entries[] | change] | from_entries;",
    ("def walk(change): def visit:"
     "    if type == \"array\" then map(visit) elif type == \"object\" then .[] |= visit end | "
     "change;"
     "  visit;"),
    ("def tostream: def events($path):"
     "    if _is_container and length > 0 then keys_unsorted as $keys"
     "      | ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]]"
     "    else [$path, .] end;"
     "  events([]);"),
    // The state is the value so far, and whether it is complete.
    ("def fromstream(events): foreach events as $event ([null, false];"
     "  if .[1] then [null, false] end | ($event | length == 2) as $is_leaf"
     "  | if $is_leaf then setpath([0] + $event[0]; $event[1]) end"
     "  | setpath([1]; ($event[0] | length) == if $is_leaf then 0 else 1 end);"
     "  select(.[1])[0]);"),
    ("def truncate_stream(events): . as $depth | null | events"
     "  | select(.[0] | length > $depth) | .[0] |= .[$depth:];"),

    // Text
    "def trimstr($edge): ltrimstr($edge) | rtrimstr($edge);",
    "def match(pattern; flags): _match(pattern; flags)[];",
    "def match($pattern): _match($pattern)[];",
    "def capture(pattern; flags): _capture(pattern; flags)[];",
    "def capture($pattern): _capture($pattern)[];",
    "def scan($pattern; $flags): _scan($pattern; \"g\" + $flags)[];",
    "def scan($pattern): scan($pattern; null);",
    "def split($pattern; $flags): _gaps($pattern; \"g\" + $flags);",
    "def splits($pattern; $flags): split($pattern; $flags)[];",
    "def splits($pattern): splits($pattern; null);",
    ("def sub($pattern; replacement; $flags): _cut($pattern; $flags) as [$gaps, $captures]"
     "  | _splice($gaps; [$captures[] | [replacement]])[];"),
    "def sub($pattern; replacement): sub($pattern; replacement; null);",
    "def gsub($pattern; replacement; $flags): sub($pattern; replacement; $flags + \"g\");",
    "def gsub($pattern; replacement): sub($pattern; replacement; \"g\");",

    // Dates and the process
    "def todate: todateiso8601;",
    "def fromdate: fromdateiso8601;",
    "def todateiso8601: strftime(\"%Y-%m-%dT%H:%M:%SZ\");",
    "def fromdateiso8601: strptime(\"%Y-%m-%dT%H:%M:%SZ\") | mktime;",
    "def debug(messages): [messages | debug] as $shown | .;",
    "def halt_error: halt_error(5);",
    "def have_decnum: true;",
    "def have_literal_numbers: true;",
};

// The text after "def ".
static const char *head_of(const char *definition) { return definition + strlen("def "); }

static size_t arity_of(const char *head) {
  size_t arity = 0;
  for (; *head != ':'; head++) arity += *head == '(' || *head == ';';
  return arity;
}

const char *jq_prelude_find(Str name, size_t arity) {
  for (size_t i = 0; i < COUNT_OF(definitions); i++) {
    const char *head = head_of(definitions[i]);
    size_t same = 0;
    while (same < name.len && head[same] == name.data[same]) same++;
    if (same == name.len && !ascii_is_word(head[same]) && arity_of(head) == arity)
      return definitions[i];
  }
  return NULL;
}

void jq_prelude_list(Jq *jq, Value *names) {
  for (size_t i = 0; i < COUNT_OF(definitions); i++) {
    const char *head = head_of(definitions[i]);
    buf_printf(jq_text_begin(jq), "%.*s/%zu", (int)strcspn(head, "(:"), head, arity_of(head));
    jq_array_push(jq->heap, names, jq_text_end(jq));
  }
}
