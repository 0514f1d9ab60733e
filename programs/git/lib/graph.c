#include "lib/graph.h"

// A lane is two characters wide. A merge's `lean` is 0 if its first parent lies to the left, and
// else 1. Its `spread` is by how many lanes it pushes those on its right.

static int lane_for(Commits *lanes, Commit *commit) {
  VEC_EACH (lane, *lanes) {
    if (*lane == commit) return (int)(lane - lanes->items);
  }
  PUSH(*lanes, commit);
  return (int)lanes->count - 1;
}

static void add_line(Graph *graph, Commit *to, bool starts_merge) {
  int goal = lane_for(&graph->next_lanes, to), *goals = graph->goals.items;
  if (starts_merge) {
    int distance = graph->lane - goal;
    graph->lean = distance <= 0;
    graph->spread = (int)graph->parents.count + graph->lean - 2;
    goals[graph->width - (graph->lean ? 0 : LARGER(2 * distance - 3, 1))] = goal;
    graph->width += 2 * graph->lean;
  } else if (graph->spread > 0 && goals[graph->width - 2] == goal) {
    // The merge's last line joins its neighbour at once.
    graph->spread = -1;
  } else {
    goals[graph->width] = goal;
    graph->width += 2;
  }
}

void graph_move_to(Graph *graph, Commit *commit, Commits parents) {
  free(graph->lanes.items);
  graph->lanes = graph->next_lanes;
  graph->next_lanes = (Commits){0};
  graph->commit = commit;
  graph->parents = parents;
  graph->last_lane = graph->lane;
  graph->last_spread = graph->spread;
  graph->width = graph->spread = 0;
  size_t known = graph->lanes.count;
  graph->lane = lane_for(&graph->lanes, commit);
  graph->is_new_lane = graph->lanes.count > known;
  program_work((int)(known * known));
  for (graph->goals.count = 0; graph->goals.count < 2 * (graph->lanes.count + parents.count);)
    PUSH(graph->goals, -1);
  VEC_EACH (lane, graph->lanes) {
    if (*lane != commit) add_line(graph, *lane, false);
    for (size_t i = 0; *lane == commit && i < parents.count; i++)
      add_line(graph, parents.items[i], !i && parents.count > 1);
    if (*lane == commit && !parents.count) graph->width += 2;
  }
  while (graph->goals.count > 1 && graph->goals.items[graph->goals.count - 1] < 0)
    graph->goals.count--;
}

static char *finish(const Graph *graph, Text *row) {
  text_repeat(row, ' ', graph->width - (long)row->size);
  return text_string(row);
}

static char *straight_row(const Graph *graph, size_t lanes) {
  Text row = {0};
  while (lanes--) text_put(&row, "| ");
  return finish(graph, &row);
}

char *graph_plain_row(const Graph *graph) { return straight_row(graph, graph->next_lanes.count); }

char *graph_gap_row(Graph *graph) {
  graph->last_row = ROW_PLAIN;
  return straight_row(graph, graph->lanes.count - graph->is_new_lane);
}

static bool continues_fork(const Graph *graph, int lane) {
  return graph->last_row == ROW_FORK && graph->last_lane < lane;
}

// Makes room for a merge of three or more.
static char *widening_row(Graph *graph, int step) {
  Text row = {0};
  for (int i = 0; i < (int)graph->lanes.count; i++) {
    text_put(&row, i > graph->lane && (step || continues_fork(graph, i)) ? "\\ " : "| ");
    if (i == graph->lane) text_repeat(&row, ' ', step);
  }
  return finish(graph, &row);
}

static char *commit_row(Graph *graph, char mark, int dashes) {
  Text row = {0};
  for (int i = 0; i < (int)graph->lanes.count; i++) {
    char line = '|';
    if (i == graph->lane)
      line = mark;
    else if (i > graph->lane && graph->spread > 0)
      line = graph->spread > 1 || (continues_fork(graph, i) && graph->last_spread > 0) ? '\\' : '|';
    else if (graph->last_row == ROW_SHIFT && 2 * i + 1 < (int)graph->last_goals.count &&
             graph->last_goals.items[2 * i + 1] == i && graph->goals.items[2 * i] < i)
      line = '/';
    text_add(&row, &line, 1);
    if (i == graph->lane && dashes > 0) {
      text_repeat(&row, '-', 2 * dashes - 1);
      text_put(&row, ".");
    }
    text_put(&row, " ");
  }
  return finish(graph, &row);
}

static char *fork_row(Graph *graph) {
  Text row = {0};
  bool is_past_parent = false;
  for (int i = 0; i < (int)graph->lanes.count; i++) {
    if (i < graph->lane) {
      bool touches = !graph->lean && i == graph->lane - 1;
      text_put(&row, touches ? "|" : is_past_parent ? "|_" : "| ");
      is_past_parent |= graph->lanes.items[i] == graph->parents.items[0];
    } else if (i > graph->lane) {
      text_put(&row, graph->spread > 0 ? "\\ " : "| ");
    } else {
      text_put(&row, graph->lean ? "|" : "/|");
      for (size_t j = 2 - graph->lean; j < graph->parents.count; j++)
        text_put(&row, graph->spread > 0 || j + 1 < graph->parents.count ? "\\ " : "\\");
      if (!graph->spread) text_put(&row, " ");
    }
  }
  return finish(graph, &row);
}

static bool is_settled(const Graph *graph) {
  for (int i = 0; i < (int)graph->goals.count; i++)
    if (graph->goals.items[i] >= 0 && graph->goals.items[i] != i / 2) return false;
  return true;
}

// Each line moves a step to the left. The first to move may run level all the way to its goal.
static char *shift_row(Graph *graph) {
  int count = (int)graph->goals.count, *goals = graph->goals.items, level_end = -1, level_goal = -1;
  program_work(count);
  graph->last_goals.count = 0;
  VEC_EACH (goal, graph->goals) {
    PUSH(graph->last_goals, *goal);
    *goal = -1;
  }
  for (int i = 0; i < count; i++) {
    int goal = graph->last_goals.items[i];
    if (goal >= 0 && goal * 2 == i) goals[i] = goal;
    if (goal < 0 || goal * 2 == i || goals[i - 1] == goal) continue;
    int to = goals[i - 1] < 0 ? i - 1 : i - 2;
    goals[to] = goal;
    if (level_end >= 0) continue;
    level_end = to + 1;
    level_goal = goal;
    for (int j = goal * 2 + 3; j < i - 2; j += 2) goals[j] = goal;
  }
  memcpy(graph->last_goals.items, goals, count * sizeof *goals);
  graph->goals.count -= goals[count - 1] < 0;
  Text row = {0};
  bool has_level = false;
  for (int i = 0; i < (int)graph->goals.count; i++) {
    int goal = goals[i];
    char line = goal < 0                                   ? ' '
                : goal * 2 == i                            ? '|'
                : goal == level_goal && i != level_end - 1 ? '_'
                                                           : '/';
    has_level |= line == '_';
    if (line == '_' ? i != goal * 2 + 3 : line == '/' && has_level && i < level_end) goals[i] = -1;
    text_add(&row, &line, 1);
  }
  return finish(graph, &row);
}

Strings graph_rows(Graph *graph, char mark, size_t *own) {
  Strings rows = {0};
  int dashes = graph->parents.count > 2 ? (int)graph->parents.count + graph->lean - 3 : 0;
  for (int step = 0; graph->lane + 1 < (int)graph->lanes.count && step < 2 * dashes; step++)
    PUSH(rows, widening_row(graph, step));
  *own = rows.count;
  PUSH(rows, commit_row(graph, mark, dashes));
  graph->last_row = graph->parents.count > 1 ? ROW_FORK : ROW_PLAIN;
  if (graph->parents.count > 1) PUSH(rows, fork_row(graph));
  for (; !is_settled(graph); graph->last_row = ROW_SHIFT) PUSH(rows, shift_row(graph));
  return rows;
}
