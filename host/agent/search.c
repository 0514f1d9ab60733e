#include "agent/search.h"

#include <math.h>

enum { QUERY_WORDS = 16, STEM_SIZE = 32, STEM_LEAST = 3 };

static const char filler_words[] =
    " a an and are as at by can do for from how i in is it me my of on or that the this to what "
    "which with ";

// Stems of the verbs that tools' authors use for the same thing.
static const char *const synonyms[] = {
    " creat add new mak open ",      " delet remov drop destroy ",
    " get fetch read retriev show ", " search find query lookup ",
    " updat edit modify chang set ", " send post ",
    " run execut start trigger ",    " stop cancel abort "};

typedef struct {
  AmlaBytes text;
  char stem[STEM_SIZE];
  size_t size;          // of the stem
  const char *synonyms; // a query's words only
} Word;

typedef struct {
  Word words[QUERY_WORDS];
  int count;
} Query;

static bool is_upper(char byte) { return byte >= 'A' && byte <= 'Z'; }
static bool is_lower(char byte) { return byte >= 'a' && byte <= 'z'; }
static bool is_letter(char byte) {
  return is_upper(byte) || is_lower(byte) || (byte >= '0' && byte <= '9') || (byte & 0x80);
}

// getHTTPStatus has three words, and listURLs two.
static bool starts_word(AmlaBytes text, size_t at) {
  if (!is_upper(text.data[at])) return false;
  return !is_upper(text.data[at - 1]) ||
         (at + 2 < text.size && is_lower(text.data[at + 1]) && is_lower(text.data[at + 2]));
}

static bool has_ending(const Word *word, AmlaBytes ending) {
  return word->size >= ending.size &&
         memcmp(word->stem + word->size - ending.size, ending.data, ending.size) == 0;
}

static bool cut_ending(Word *word, AmlaBytes ending) {
  if (word->size < STEM_LEAST + ending.size || !has_ending(word, ending)) return false;
  word->size -= ending.size;
  return true;
}

// Enough English for create, creates, created, creating and creation to meet.
static void find_stem(Word *word) {
  word->size = MIN(word->text.size, STEM_SIZE);
  for (size_t at = 0; at < word->size; at++) {
    char byte = word->text.data[at];
    word->stem[at] = (char)(is_upper(byte) ? byte - 'A' + 'a' : byte);
  }
  if (cut_ending(word, BYTES("ies")) || cut_ending(word, BYTES("ied")))
    word->stem[word->size++] = 'y';
  if (!has_ending(word, BYTES("ss")) && !has_ending(word, BYTES("us")))
    cut_ending(word, BYTES("s"));
  if (!cut_ending(word, BYTES("ing")) && !cut_ending(word, BYTES("ed")) &&
      !cut_ending(word, BYTES("ion")))
    cut_ending(word, BYTES("e"));
  if (word->size > STEM_LEAST && word->stem[word->size - 1] == word->stem[word->size - 2])
    word->size--;
}

static bool next_word(AmlaBytes *text, Word *word) {
  while (text->size && !is_letter(text->data[0])) *text = bytes_drop(*text, 1);
  if (!text->size) return false;
  size_t size = 1;
  while (size < text->size && is_letter(text->data[size]) && !starts_word(*text, size)) size++;
  word->text = (AmlaBytes){text->data, size};
  *text = bytes_drop(*text, size);
  find_stem(word);
  return true;
}

// `list` has a space before and after each stem.
static bool is_listed(const char *list, const Word *word) {
  for (; list[1]; list = strchr(list + 1, ' '))
    if (strncmp(list + 1, word->stem, word->size) == 0 && list[1 + word->size] == ' ') return true;
  return false;
}

static void read_query(Query *query, AmlaBytes text) {
  for (Word word = {0}; query->count < QUERY_WORDS && next_word(&text, &word);) {
    if (is_listed(filler_words, &word)) continue;
    word.synonyms = NULL;
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
      if (is_listed(synonyms[i], &word)) word.synonyms = synonyms[i];
    query->words[query->count++] = word;
  }
}

// From 0, to 1 for forms of the same word.
static double likeness(const Word *word, const Word *wanted) {
  size_t shared = MIN(word->size, wanted->size);
  if (word->stem[0] == wanted->stem[0] && memcmp(word->stem, wanted->stem, shared) == 0) {
    if (word->size == wanted->size) return 1;
    // "repo" and "repository", either way round.
    if (shared > STEM_LEAST || (shared == STEM_LEAST && shared == wanted->size)) return 0.5;
  }
  if (wanted->synonyms && is_listed(wanted->synonyms, word)) return 0.6;
  // Some scripts have no spaces.
  return (wanted->stem[0] & 0x80) && bytes_contain(word->text, wanted->text) ? 0.5 : 0;
}

// Raises each of the query's words to its best match. Returns the share of the text that matched.
static double match_text(const Query *query, AmlaBytes text, double *best) {
  double words = 0, matched = 0;
  for (Word word; next_word(&text, &word); words++) {
    double most = 0;
    for (int i = 0; i < query->count; i++) {
      double like = likeness(&word, &query->words[i]);
      best[i] = MAX(best[i], like);
      most = MAX(most, like);
    }
    matched += most;
  }
  return words ? matched / words : 0;
}

// Fills in how relevant each of the query's words is. A name with nothing else in it is best.
static void match_tool(const Query *query, const Tool *tool, double *relevance) {
  double in_name[QUERY_WORDS] = {0}, in_text[QUERY_WORDS] = {0}, in_parameters[QUERY_WORDS] = {0};
  double share = match_text(query, bytes_from(tool->method), in_name);
  match_text(query, tool->description, in_text);
  Json *properties = json_get(tool->parameters, "properties");
  JSON_EACH_KEY (key, properties) {
    match_text(query, json_string(key), in_parameters);
    match_text(query, json_string(json_get(key->next, "description")), in_parameters);
    Json *values = json_get(key->next, "enum");
    JSON_EACH_ITEM (value, values) match_text(query, json_string(value), in_parameters);
  }
  // Each further place adds less, so that two words found once beat one found everywhere.
  for (int i = 0; i < query->count; i++)
    relevance[i] = sqrt((2 + share) * in_name[i] * in_name[i] + in_text[i] * in_text[i] +
                        in_parameters[i] * in_parameters[i] / 4);
}

double *search_score(const Tool *const *tools, size_t count, AmlaBytes words) {
  Query query = {0};
  read_query(&query, words);
  double *scores = NEW_ARRAY(double, count), *relevance = NEW_ARRAY(double, count *QUERY_WORDS);
  for (size_t i = 0; i < count; i++) match_tool(&query, tools[i], relevance + i * QUERY_WORDS);
  // A word counts for more the fewer tools have it.
  for (int word = 0; word < query.count; word++) {
    double having = 0;
    for (size_t i = 0; i < count; i++) having += MIN(relevance[i * QUERY_WORDS + word], 1);
    double weight = log(1 + (double)count / (1 + having));
    for (size_t i = 0; i < count; i++) scores[i] += weight * relevance[i * QUERY_WORDS + word];
  }
  free(relevance);
  return scores;
}
