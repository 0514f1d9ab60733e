// What the gate knows of all that has entered a sandbox. It lies outside the guest, so no script
// can change it and no roll-back undoes it.
#pragma once

#include "gate/history/labels.h"
#include "gate/history/origins.h"
#include "gate/history/statements.h"

// All zero is empty.
typedef struct {
  AmlaLabels *labels; // NULL until they are needed
  Origins origins;
  Text statements;
} History;

AmlaLabels *history_labels(History *history);
bool history_is_empty(const History *history);
// For a fork or a save. Reading fills one that has only labels, and is false if it is damaged.
void history_write(Text *out, const History *history);
bool history_read(History *history, AmlaBytes data);
void history_free(History *history);
