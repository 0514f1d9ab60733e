#include "commands/text/tab_stops.h"

#include "commands/kit/arguments.h"

static const char *add_stop(Heap *heap, TabStops *tabs, char prefix, int64_t value) {
  if (tabs->interval) return "'/' and '+' are only allowed with the last value";
  if (value > INT32_MAX) return "tab stop is too large";
  if (prefix) {
    tabs->interval = value;
    tabs->relative = prefix == '+';
    return NULL;
  }
  if (value == 0) return "tab size cannot be 0";
  if (tabs->stops.count > 0 && value <= vec_last(&tabs->stops))
    return "tab sizes must be ascending";
  vec_push(heap, &tabs->stops, value);
  return NULL;
}

bool tab_stops_add(Task *task, TabStops *tabs, const char *list) {
  while (*(list += strspn(list, ", \t"))) {
    char prefix = (char)(*list == '/' || *list == '+' ? *list++ : 0);
    int64_t value;
    if (!take_digits(&list, &value) || (*list && !strchr(", \t", *list))) {
      command_error(task, 1, "tab size contains invalid character(s): %s",
                    quoted_value(task, list));
      return false;
    }
    const char *problem = add_stop(&task->heap, tabs, prefix, value);
    if (problem) {
      command_error(task, 1, "%s", problem);
      return false;
    }
  }
  return true;
}

int64_t tab_stops_search(const TabStops *tabs, int64_t column) {
  size_t count = tabs->stops.count, low = 0;
  int64_t last = count ? vec_last(&tabs->stops) : 0;
  if (column < last) {
    for (size_t high = count; low < high;) {
      size_t middle = (low + high) / 2;
      if (tabs->stops.items[middle] <= column) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return tabs->stops.items[low];
  }
  int64_t interval = tabs->interval;
  if (!interval && count > 1) return 0;
  if (!interval) interval = last;
  return column + interval - (column - (tabs->relative ? last : 0)) % interval;
}
