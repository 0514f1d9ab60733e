// A sandbox's labels. They only grow, and its delegates share them from any thread.
#pragma once

#include "base/json.h"

// Stands for all the labels that did not fit.
#define EVERY_LABEL "*"

AmlaLabels *labels_new(void);
AmlaLabels *labels_retain(AmlaLabels *labels);

bool label_is_valid(AmlaBytes name, AmlaError *error);
// Whether the label is new. Past the limit, the sandbox counts as having every label there is.
bool labels_add(AmlaLabels *labels, AmlaBytes name);

// The rest accept NULL, which has none.
AmlaLabels *labels_copy(const AmlaLabels *labels);
bool labels_are_empty(const AmlaLabels *labels);
bool labels_have(const AmlaLabels *labels, AmlaBytes name);
// As a JSON list, oldest first.
void labels_write(Text *out, const AmlaLabels *labels);
