#include "commands/text/number_format.h"

#include "commands/kit/arguments.h"

// Moves `*at` to the next directive or the end.
static Str take_literal(Heap *heap, const char **at) {
  Buf literal = {.heap = heap};
  for (; **at && (**at != '%' || (*at)[1] == '%'); *at += **at == '%' ? 2 : 1) {
    buf_byte(&literal, **at);
  }
  return buf_view(&literal);
}

static const char *parse(Heap *heap, const char *at, const char *conversions,
                         NumberFormat *format) {
  format->before = take_literal(heap, &at);
  if (!*at++) return "has no % directive";
  at += format_parse(str_from(at), &format->spec);
  FormatSpec spec = format->spec;
  if (!spec.conversion) return "ends in %";
  if (spec.width_star || spec.precision_star || !strchr(conversions, spec.conversion)) {
    Buf problem = {.heap = heap};
    bool starred = spec.width_star || spec.precision_star;
    buf_printf(&problem, "has unknown %%%c directive", starred ? '*' : spec.conversion);
    return buf_cstr(&problem);
  }
  format->after = take_literal(heap, &at);
  return *at ? "has too many % directives" : NULL;
}

bool number_format_parse(Task *task, const char *text, const char *conversions,
                         NumberFormat *format) {
  const char *problem = parse(&task->heap, text, conversions, format);
  if (problem) command_error(task, 1, "format %s %s", quoted_value(task, text), problem);
  return !problem;
}
