#include "gate/history/history.h"

#include "abi/fields.h"

AmlaLabels *history_labels(History *history) {
  if (!history->labels) history->labels = labels_new();
  return history->labels;
}

bool history_is_empty(const History *history) {
  return labels_are_empty(history->labels) && !history->origins.count && !history->statements.size;
}

void history_write(Text *out, const History *history) {
  Text labels = {0};
  labels_write(&labels, history->labels);
  text_field(out, text_view(&labels));
  text_free(&labels);
  text_field(out, text_view(&history->statements));
  origins_write(out, &history->origins);
}

static bool read_labels(History *history, AmlaBytes json) {
  AmlaError error;
  Document *document = document_new();
  Json *list = json_parse(document, json, &error);
  bool is_sound = yyjson_mut_is_arr(list);
  JSON_EACH_ITEM (label, list) {
    AmlaBytes name = json_string(label);
    is_sound = is_sound && (bytes_are(name, EVERY_LABEL) || label_is_valid(name, &error));
    if (is_sound) labels_add(history_labels(history), name);
  }
  yyjson_mut_doc_free(document);
  return is_sound;
}

bool history_read(History *history, AmlaBytes data) {
  Fields fields = {data.data, data.size};
  Fields labels = fields_bytes(&fields), texts = fields_bytes(&fields);
  AmlaBytes statements = {texts.data, texts.size};
  if (fields.broken || !statements_are_sound(statements)) return false;
  history->statements.size = 0;
  text_bytes(&history->statements, statements);
  return read_labels(history, (AmlaBytes){labels.data, labels.size}) &&
         origins_read(&history->origins, (AmlaBytes){fields.data, fields.size});
}

void history_free(History *history) {
  amla_labels_release(history->labels);
  origins_free(&history->origins);
  text_free(&history->statements);
}
