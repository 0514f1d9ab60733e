#include "lib/base/err.h"

const char *err_text(Err err) {
  switch (err) {
#define X(name, number, text)                                                                      \
  case ERR_##name: return text;
    ERRORS(X)
#undef X
  default: return "Success";
  }
}

const char *err_name(Err err) {
  switch (err) {
#define X(name, number, text)                                                                      \
  case ERR_##name: return "E" #name;
    ERRORS(X)
#undef X
  default: return "OK";
  }
}
