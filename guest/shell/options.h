// The options of `set -o` and `shopt`, in the order that they are listed.
#pragma once

#include "lib/base/buf.h"

// clang-format off
#define SET_OPTIONS(X) \
  X(ALLEXPORT, "allexport", 'a') X(BRACEEXPAND, "braceexpand", 'B') X(EMACS, "emacs", 0) \
  X(ERREXIT, "errexit", 'e') X(ERRTRACE, "errtrace", 'E') X(FUNCTRACE, "functrace", 'T') \
  X(HASHALL, "hashall", 'h') X(HISTEXPAND, "histexpand", 'H') X(HISTORY, "history", 0) \
  X(IGNOREEOF, "ignoreeof", 0) X(COMMENTS, "interactive-comments", 0) X(KEYWORD, "keyword", 'k') \
  X(MONITOR, "monitor", 'm') X(NOCLOBBER, "noclobber", 'C') X(NOEXEC, "noexec", 'n') \
  X(NOGLOB, "noglob", 'f') X(NOLOG, "nolog", 0) X(NOTIFY, "notify", 'b') \
  X(NOUNSET, "nounset", 'u') X(ONECMD, "onecmd", 't') X(PHYSICAL, "physical", 'P') \
  X(PIPEFAIL, "pipefail", 0) X(POSIX, "posix", 0) X(PRIVILEGED, "privileged", 'p') \
  X(VERBOSE, "verbose", 'v') X(VI, "vi", 0) X(XTRACE, "xtrace", 'x')

// The second column: ON by default, OFF by default, or FIXED_ON and FIXED_OFF where the other
// state is not supported. Options for interactive use can be changed, and have no effect.
#define SHOPTS(X) \
  X(autocd, OFF) X(assoc_expand_once, OFF) X(cdable_vars, OFF) X(cdspell, OFF) X(checkhash, OFF) \
  X(checkjobs, OFF) X(checkwinsize, ON) X(cmdhist, ON) \
  X(compat31, FIXED_OFF) X(compat32, FIXED_OFF) X(compat40, FIXED_OFF) X(compat41, FIXED_OFF) \
  X(compat42, FIXED_OFF) X(compat43, FIXED_OFF) X(compat44, FIXED_OFF) X(complete_fullquote, ON) \
  X(direxpand, OFF) X(dirspell, OFF) X(dotglob, OFF) X(execfail, OFF) \
  X(expand_aliases, OFF) X(extdebug, OFF) X(extglob, OFF) \
  X(extquote, FIXED_ON) X(failglob, OFF) X(force_fignore, ON) X(globasciiranges, ON) \
  X(globskipdots, ON) X(globstar, OFF) X(gnu_errfmt, OFF) X(histappend, OFF) X(histreedit, OFF) \
  X(histverify, OFF) X(hostcomplete, ON) X(huponexit, OFF) X(inherit_errexit, OFF) \
  X(interactive_comments, ON) X(lastpipe, OFF) X(lithist, OFF) X(localvar_inherit, OFF) \
  X(localvar_unset, OFF) X(login_shell, FIXED_OFF) X(mailwarn, OFF) \
  X(no_empty_cmd_completion, OFF) X(nocaseglob, OFF) X(nocasematch, OFF) \
  X(noexpand_translation, OFF) X(nullglob, OFF) X(patsub_replacement, ON) X(progcomp, ON) \
  X(progcomp_alias, OFF) X(promptvars, ON) X(restricted_shell, FIXED_OFF) X(shift_verbose, OFF) \
  X(sourcepath, ON) X(varredir_close, OFF) X(xpg_echo, OFF)
// clang-format on

typedef enum {
#define X(id, name, letter) SET_##id,
  SET_OPTIONS(X)
#undef X
      SET_COUNT
} SetOption;

typedef enum {
#define X(name, start) SHOPT_##name,
  SHOPTS(X)
#undef X
      SHOPT_COUNT
} Shopt;

enum { SET_DEFAULTS = 1 << SET_BRACEEXPAND | 1 << SET_HASHALL | 1 << SET_COMMENTS };

typedef struct Shell Shell;

uint64_t sh_default_shopts(void);
// These give -1 for what is not an option.
int sh_find_option(const char *name);
int sh_find_option_letter(char letter);
int sh_find_shopt(const char *name);
const char *sh_option_name(SetOption option);
const char *sh_shopt_name(Shopt shopt);
// False, after a message, for what is not supported.
bool sh_set_option(Shell *sh, SetOption option, bool on);
bool sh_set_shopt(Shell *sh, Shopt shopt, bool on);
// The value of $-.
void sh_option_letters(const Shell *sh, Buf *out);
