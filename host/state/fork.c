// Forks: a second sandbox in the same state, with the same authority and audit trail.
#include "sandbox/decisions.h"

static void copy_history(History *fork, const History *original) {
  if (history_is_empty(original)) return;
  Text text = {0};
  history_write(&text, original);
  history_read(fork, text_view(&text));
  text_free(&text);
}

static void copy_run(AmlaSandbox *fork, AmlaSandbox *original) {
  Text text = {0};
  result_write(&text, original);
  result_read(fork, text_view(&text));
  if (original->run.active) {
    text.size = 0;
    waiting_write(&text, original);
    if (!waiting_read(fork, text_view(&text), true)) run_stop(fork, AMLA_LIMIT_DIVERGED);
    text.size = 0;
    decisions_write(&text, &original->run);
    decisions_read(&fork->run, text_view(&text));
    fork->run.output_is_full = original->run.output_is_full;
    machine_send(fork->machine, AMLA_MSG_RESEED, NULL, 0, &(Reply){0});
  }
  text_free(&text);
}

AmlaSandbox *amla_fork_as(AmlaSandbox *sandbox, const AmlaIdentity *identity, void *context,
                          AmlaError *error) {
  if (!sandbox_settle(sandbox, error)) return NULL;
  AmlaOptions options = sandbox->options;
  options.context = context;
  options.ledger = &sandbox->ledger;
  options.decisions = &sandbox->decisions;
  options.identity = *identity;
  options.audit = sandbox->audit;
  AmlaSandbox *fork = sandbox_new(&options, &sandbox->gate.identity, error);
  if (!fork) return NULL;
  machine_share_pages(sandbox->machine);
  if (!machine_copy(fork->machine, sandbox->machine)) {
    amla_sandbox_free(fork);
    fail(error, AMLA_ERROR_ENGINE, "there is not enough memory for a fork");
    return NULL;
  }
  fork->configuration.size = 0;
  text_bytes(&fork->configuration, text_view(&sandbox->configuration));
  fork->is_configured = sandbox->is_configured;
  text_bytes(&fork->inherited, text_view(&sandbox->inherited));
  copy_history(&fork->gate.history, &sandbox->gate.history);
  copy_run(fork, sandbox);
  text_put(&fork->scratch, "\"parent\":");
  text_bytes(&fork->scratch, text_view(&sandbox->label));
  sandbox_audit(fork, "fork");
  return fork;
}

AmlaSandbox *amla_fork(AmlaSandbox *sandbox, void *context, AmlaError *error) {
  return amla_fork_as(sandbox, &(AmlaIdentity){0}, context, error);
}
