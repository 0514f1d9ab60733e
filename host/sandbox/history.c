// What the host tells the gate's rules about a sandbox: its labels, and what its user has said.
#include "sandbox/sandbox.h"

void sandbox_write_labels(AmlaSandbox *sandbox) {
  text_put(&sandbox->scratch, "\"labels\":");
  labels_write(&sandbox->scratch, sandbox->gate.history.labels);
}

static void audit_labels(AmlaSandbox *sandbox) {
  sandbox_write_labels(sandbox);
  sandbox_audit(sandbox, "label");
}

bool amla_add_label(AmlaSandbox *sandbox, AmlaBytes label, AmlaError *error) {
  if (!label_is_valid(label, error)) return false;
  if (labels_add(history_labels(&sandbox->gate.history), label)) audit_labels(sandbox);
  return true;
}

void amla_assume_labels(AmlaSandbox *sandbox) {
  if (gate_apply_labels(&sandbox->gate, NULL)) audit_labels(sandbox);
}

AmlaBytes amla_label_names(const AmlaSandbox *sandbox) {
  Text names = {0};
  labels_write(&names, sandbox->gate.history.labels);
  return text_view(&names);
}

AmlaLabels *amla_share_labels(AmlaSandbox *sandbox) {
  return labels_retain(history_labels(&sandbox->gate.history));
}

bool amla_trust(AmlaSandbox *sandbox, AmlaBytes text, AmlaError *error) {
  return statements_add(&sandbox->gate.history.statements, text, error);
}
