// The lines that --graph draws beside commits.
#pragma once

#include "lib/commits.h"

// Each lane leads down to the commit that it holds.
typedef struct {
  Commits lanes, next_lanes;
  VEC(int) goals;      // for each character of a row, the next lane to which its line goes, or -1
  VEC(int) last_goals; // the same, for the last row that moved lines
  Commit *commit;
  Commits parents;
  bool is_new_lane; // no line leads down to the commit
  int width, lane, lean, spread, last_lane, last_spread;
  enum { ROW_PLAIN, ROW_FORK, ROW_SHIFT } last_row;
} Graph;

// `parents` are those that will be shown.
void graph_move_to(Graph *graph, Commit *commit, Commits parents);
// The row between the last commit's text and this one's.
char *graph_gap_row(Graph *graph);
// The commit's rows. The one with its mark has the index `*own`.
Strings graph_rows(Graph *graph, char mark, size_t *own);
// What stands beside the rest of its text.
char *graph_plain_row(const Graph *graph);
