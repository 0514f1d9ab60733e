// Ranking tools by the words of a query.
#pragma once

#include "gate/tools.h"

// A score for each tool, 0 if nothing matches. The array is the caller's.
double *search_score(const Tool *const *tools, size_t count, AmlaBytes query);
