// The languages that a script may be in. The host, the Python package and the npm package all take
// their names from here.
#pragma once

// Each row has the AmlaLanguage, the name that we use, its other names, and its files' extensions.
#define AMLA_LANGUAGES(ROW)                                                                        \
  ROW(AMLA_LANGUAGE_SHELL, "shell", "bash sh", "sh bash")                                          \
  ROW(AMLA_LANGUAGE_JAVASCRIPT, "javascript", "js typescript ts node", "js mjs cjs ts mts cts")    \
  ROW(AMLA_LANGUAGE_PYTHON, "python", "py python3", "py")
