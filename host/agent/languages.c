#include "abi/languages.h"

#include "base/text.h"

#define ROW(language, name, aliases, extensions) [language] = {name, aliases},
static const struct {
  const char *name, *aliases;
} languages[] = {AMLA_LANGUAGES(ROW)};

const char *amla_language_name(AmlaLanguage language) {
  return (size_t)language < COUNT_OF(languages) ? languages[language].name : NULL;
}

AmlaLanguage amla_language_named(AmlaBytes name) {
  for (size_t i = AMLA_LANGUAGE_DETECT + 1; i < COUNT_OF(languages); i++) {
    if (bytes_are(name, languages[i].name)) return (AmlaLanguage)i;
    for (AmlaBytes rest = bytes_from(languages[i].aliases), alias; bytes_split(&rest, ' ', &alias);)
      if (bytes_equal(name, alias)) return (AmlaLanguage)i;
  }
  return AMLA_LANGUAGE_DETECT;
}
