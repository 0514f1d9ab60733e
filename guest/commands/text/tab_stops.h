// The tab stops of expand and unexpand.
#pragma once

#include "kernel/command.h"

// All zero is a stop every 8 columns.
typedef struct {
  VEC(int64_t) stops;
  int64_t interval; // after the last stop
  bool relative;    // whether the interval counts from the last stop, or from the line's start
} TabStops;

// Adds a list such as "4", "2,6,10", "2,/8" or "2,+8". False after a message.
bool tab_stops_add(Task *task, TabStops *tabs, const char *list);
int64_t tab_stops_search(const TabStops *tabs, int64_t column);
// The first stop after `column`, or 0 if there is none.
static inline int64_t tab_stops_next(const TabStops *tabs, int64_t column) {
  return tabs->stops.count || tabs->interval ? tab_stops_search(tabs, column) : (column | 7) + 1;
}
