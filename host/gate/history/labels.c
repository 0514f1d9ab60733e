#include "gate/history/labels.h"

#include "base/os.h"

enum { LABELS_MAX = 256, LABEL_SIZE_MAX = 64 };

typedef struct Label {
  _Atomic(struct Label *) next;
  size_t size;
  char name[];
} Label;

// A list that is only appended to needs no lock, so no fork() can leave one held.
struct AmlaLabels {
  Count holders;
  _Atomic(Label *) first;
};

static AmlaBytes name_of(const Label *label) { return (AmlaBytes){label->name, label->size}; }

AmlaLabels *labels_new(void) {
  AmlaLabels *labels = NEW(AmlaLabels);
  labels->holders = 1;
  return labels;
}

AmlaLabels *labels_retain(AmlaLabels *labels) {
  if (labels) count_up(&labels->holders);
  return labels;
}

void amla_labels_release(AmlaLabels *labels) {
  if (!labels || !count_down(&labels->holders)) return;
  for (Label *label = labels->first, *next; label; label = next) {
    next = label->next;
    free(label);
  }
  free(labels);
}

bool label_is_valid(AmlaBytes name, AmlaError *error) {
  bool is_valid = name.size && name.size <= LABEL_SIZE_MAX && bytes_are_utf8(name) &&
                  name.data[0] != ' ' && name.data[name.size - 1] != ' ';
  for (size_t at = 0; is_valid && at < name.size; at++)
    is_valid = (unsigned char)name.data[at] >= ' ' && !strchr("*,", name.data[at]);
  return is_valid || fail(error, AMLA_ERROR_INVALID,
                          "a label is a name of 1 to %d bytes, with no '*', ',' or outer space",
                          LABEL_SIZE_MAX);
}

static bool covers(const Label *label, AmlaBytes name) {
  return bytes_equal(name_of(label), name) || bytes_equal(name_of(label), BYTES(EVERY_LABEL));
}

bool labels_add(AmlaLabels *labels, AmlaBytes name) {
  _Atomic(Label *) *link = &labels->first;
  for (int count = 0;; count++) {
    Label *found = *link;
    if (!found) {
      AmlaBytes kept = count < LABELS_MAX ? name : BYTES(EVERY_LABEL);
      Label *label = must(calloc(1, sizeof(Label) + kept.size));
      label->size = kept.size;
      memcpy(label->name, kept.data, kept.size);
      if (atomic_compare_exchange_strong(link, &found, label)) return true;
      free(label);
    }
    if (covers(found, name)) return false;
    link = &found->next;
  }
}

bool labels_are_empty(const AmlaLabels *labels) { return !labels || !labels->first; }

bool labels_have(const AmlaLabels *labels, AmlaBytes name) {
  for (const Label *label = labels ? labels->first : NULL; label; label = label->next)
    if (covers(label, name)) return true;
  return false;
}

void labels_write(Text *out, const AmlaLabels *labels) {
  text_char(out, '[');
  for (const Label *label = labels ? labels->first : NULL; label; label = label->next) {
    if (label != labels->first) text_char(out, ',');
    text_quoted(out, name_of(label));
  }
  text_char(out, ']');
}

AmlaLabels *labels_copy(const AmlaLabels *labels) {
  AmlaLabels *copy = labels_new();
  for (const Label *label = labels ? labels->first : NULL; label; label = label->next)
    labels_add(copy, name_of(label));
  return copy;
}
