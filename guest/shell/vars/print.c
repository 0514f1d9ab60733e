// Variables as source text.
#include "lib/text/quote.h"
#include "shell/vars/vars.h"

void sh_print_attributes(Buf *out, const Var *var) {
  for (int bit = 0; VAR_LETTERS[bit]; bit++)
    if (var->flags >> bit & 1) buf_byte(out, VAR_LETTERS[bit]);
}

void sh_print_key(Buf *out, Str key) {
  if (quote_needs_ansi_c(key) || quote_needs_quotes(key) || str_is(key, "@")) {
    quote_double(out, key);
  } else {
    buf_str(out, key);
  }
}

void sh_print_array(Buf *out, const Var *var) {
  size_t count = array_count(var->array);
  buf_byte(out, '(');
  if (var->flags & VAR_ASSOC) {
    const MapEntry **entries = sh_array_entries(out->heap, var->array);
    for (size_t i = 0; i < count; i++) {
      buf_byte(out, '[');
      sh_print_key(out, map_key(entries[i]));
      buf_text(out, "]=");
      quote_double(out, text_view(entries[i]->value));
      buf_byte(out, ' ');
    }
    heap_free(out->heap, (void *)entries);
  } else {
    for (size_t i = 0; i < count; i++) {
      const Element *element = array_at(var->array, i);
      buf_text(out, i ? " [" : "[");
      buf_int(out, element->index);
      buf_text(out, "]=");
      quote_double(out, text_view(element->value));
    }
  }
  buf_byte(out, ')');
  work_spend((uint32_t)count * 8);
}

void sh_print_declaration(Buf *out, const char *name, const Var *var) {
  buf_text(out, var->flags ? "declare -" : "declare --");
  sh_print_attributes(out, var);
  buf_printf(out, " %s%s", name, var->value || var->array ? "=" : "");
  if (var->array) sh_print_array(out, var);
  if (var->value) quote_double(out, text_view(var->value));
}
