// A result as text for a model, and the middle of a long one left out.
#include "agent/binary_output.h"
#include "agent/output_files.h"

static void end_line(Text *text) {
  if (text->size && text->data[text->size - 1] != '\n') text_char(text, '\n');
}

// Puts a space after each comma and colon of compact JSON.
static void write_spaced(Text *out, AmlaBytes json) {
  bool is_in_string = false, is_escaped = false;
  for (size_t i = 0; i < json.size; i++) {
    char c = json.data[i];
    text_char(out, c);
    if (!is_in_string && (c == ',' || c == ':')) text_char(out, ' ');
    if (c == '"' && !is_escaped) is_in_string = !is_in_string;
    is_escaped = c == '\\' && !is_escaped;
  }
}

static void write_attachment(Text *out, const AmlaAttachment *attachment) {
  end_line(out);
  text_put(out, "[attached ");
  text_quoted(out, attachment->name);
  text_printf(out, ", %s, %zu bytes", attachment->media_type, attachment->data.size);
  if (attachment->obstacle) text_printf(out, "; you cannot see it, as %s", attachment->obstacle);
  text_put(out, "]\n");
}

AmlaBytes amla_render(const AmlaResult *result, const AmlaEvent *pending, size_t pending_count) {
  Text text = {0};
  write_without_binary(&text, result->out);
  if (result->err.size) {
    end_line(&text);
    text_put(&text, "[stderr]\n");
    write_without_binary(&text, result->err);
  }
  AmlaAttachment attachment;
  for (AmlaBytes rest = result->attached; amla_next_attachment(&rest, &attachment);)
    write_attachment(&text, &attachment);
  if (pending_count || result->exit_code) end_line(&text);
  for (size_t i = 0; i < pending_count; i++) {
    text_printf(&text, "%s%s ", i ? "; " : "[waiting for approval: ", pending[i].method);
    write_spaced(&text, pending[i].params);
  }
  if (pending_count)
    text_char(&text, ']');
  else if (result->exit_code)
    text_printf(&text, "[exit status %d]", result->exit_code);
  return (AmlaBytes){text_string(&text), text.size};
}

// Where the character after the first `count` begins.
static size_t skip_characters(AmlaBytes text, size_t count) {
  size_t at = 0;
  while (at < text.size && (!byte_starts_character(text.data[at]) || count--)) at++;
  return at;
}

AmlaBytes amla_shorten(AmlaSandbox *sandbox, AmlaBytes text, size_t budget) {
  size_t count = bytes_count_characters(text);
  Text out = {0};
  if (count <= budget) {
    text_bytes(&out, text);
    return (AmlaBytes){text_string(&out), out.size};
  }
  Text note = {0};
  text_printf(&note, "\n[... the output has %zu characters, so its middle is left out; ", count);
  output_file_add(sandbox, text, &note);
  text_put(&note, "]\n");
  size_t half = (budget - MIN(budget, note.size)) / 2;
  text_add(&out, text.data, skip_characters(text, half));
  text_bytes(&out, text_view(&note));
  text_bytes(&out, bytes_drop(text, skip_characters(text, count - half)));
  text_free(&note);
  return (AmlaBytes){text_string(&out), out.size};
}
