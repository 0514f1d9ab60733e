// Regular expressions in JavaScript's dialect, which is JSON Schema's, for text that a script
// chose.
#pragma once

#include "base/table.h"
#include "gate/regex/automaton.h"

// What one check may spend on matching: about a second.
enum { REGEX_STEPS = 200 * 1000 * 1000 };

typedef struct Regex Regex;

// Patterns that have been compiled, by their text. All zero is empty.
typedef struct {
  Table numbers;
  Text list;
  size_t size; // about how many bytes they take
} Regexes;

// Python's (?P<name>, (?P=name), \A, \Z and leading flags are understood too. The set owns the
// result. The error says only what is wrong with the pattern.
const Regex *regexes_add(Regexes *set, AmlaBytes pattern, AmlaError *error);
// NULL unless it was added.
const Regex *regexes_find(const Regexes *set, AmlaBytes pattern);
void regexes_free(Regexes *set);

// Whether it is matched in linear time, as all are but those with a back-reference or a huge count.
bool regex_is_linear(const Regex *regex);
// Whether it matches somewhere in the text. It gives up when `steps` have run out.
Match regex_search(const Regex *regex, AmlaBytes text, int64_t *steps);
// The same for all of the text. The pattern must be linear.
Match regex_match_whole(const Regex *regex, AmlaBytes text, int64_t *steps);
