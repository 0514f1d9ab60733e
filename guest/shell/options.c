#include "shell/state.h"

typedef enum { OFF, ON, FIXED_OFF, FIXED_ON } Start;

static const struct {
  const char *name;
  char letter;
} set_options[] = {
#define X(id, name, letter) {name, letter},
    SET_OPTIONS(X)
#undef X
};

static const struct {
  const char *name;
  Start start;
} shopts[] = {
#define X(name, start) {#name, start},
    SHOPTS(X)
#undef X
};

uint64_t sh_default_shopts(void) {
  uint64_t bits = 0;
  for (int i = 0; i < SHOPT_COUNT; i++)
    if (shopts[i].start == ON || shopts[i].start == FIXED_ON) bits |= UINT64_C(1) << i;
  return bits;
}

int sh_find_option(const char *name) {
  for (int i = 0; i < SET_COUNT; i++)
    if (strcmp(set_options[i].name, name) == 0) return i;
  return -1;
}

int sh_find_option_letter(char letter) {
  for (int i = 0; i < SET_COUNT; i++)
    if (set_options[i].letter == letter) return i;
  return -1;
}

int sh_find_shopt(const char *name) {
  for (int i = 0; i < SHOPT_COUNT; i++)
    if (strcmp(shopts[i].name, name) == 0) return i;
  return -1;
}

const char *sh_option_name(SetOption option) { return set_options[option].name; }
const char *sh_shopt_name(Shopt shopt) { return shopts[shopt].name; }

bool sh_set_option(Shell *sh, SetOption option, bool on) {
  if (on && (option == SET_KEYWORD || option == SET_ONECMD)) {
    sh_error(sh, "set: %s: not supported in this sandbox", sh_option_name(option));
    return false;
  }
  if (on && (option == SET_VI || option == SET_EMACS))
    sh->options &= ~(1u << SET_VI | 1u << SET_EMACS);
  sh->options = on ? sh->options | 1u << option : sh->options & ~(1u << option);
  sh_forget_env(sh);
  return true;
}

bool sh_set_shopt(Shell *sh, Shopt shopt, bool on) {
  if (shopts[shopt].start == (on ? FIXED_OFF : FIXED_ON)) {
    sh_error(sh, "shopt: %s: cannot be changed in this sandbox", sh_shopt_name(shopt));
    return false;
  }
  uint64_t bit = UINT64_C(1) << shopt;
  sh->state.shopts = on ? sh->state.shopts | bit : sh->state.shopts & ~bit;
  sh_forget_env(sh);
  return true;
}

void sh_option_letters(const Shell *sh, Buf *out) {
  for (const char *letter = "abefhkmnptuvxBCEHPT"; *letter; letter++)
    if (option_on(sh, (SetOption)sh_find_option_letter(*letter))) buf_byte(out, *letter);
  if (sh->invoked_as) buf_byte(out, sh->invoked_as);
}
