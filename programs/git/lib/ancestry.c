// What commits have in common.
#include "lib/commits.h"

enum { FROM_ONE = 1, FROM_OTHER = 2, FROM_BOTH = 3, BELOW_BASE = 4, IS_BASE = 8 };

static bool comes_first(Queued a, Queued b) {
  return a.commit->time != b.commit->time ? a.commit->time > b.commit->time : a.arrival < b.arrival;
}

void queue_push(Queue *queue, Commit *commit) {
  Queued added = {commit_load(commit), queue->arrivals++};
  PUSH(queue->heap, added);
  Queued *heap = queue->heap.items;
  size_t at = queue->heap.count - 1;
  for (; at && comes_first(added, heap[(at - 1) / 2]); at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = added;
}

Commit *queue_pop(Queue *queue) {
  if (!queue->heap.count) return NULL;
  program_work(20);
  size_t count = --queue->heap.count, at = 0;
  Queued *heap = queue->heap.items, moved = heap[count];
  Commit *first = heap[0].commit;
  for (size_t child; (child = at * 2 + 1) < count; at = child) {
    child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
    if (!comes_first(heap[child], moved)) break;
    heap[at] = heap[child];
  }
  heap[at] = moved;
  return first;
}

typedef struct {
  Queue queue;
  Commits touched, bases;
} Search;

static void reach(Search *search, Commit *commit, unsigned from) {
  if ((commit->reach & from) == from) return;
  if (!commit->reach) PUSH(search->touched, commit);
  commit->reach |= from;
  queue_push(&search->queue, commit);
}

static bool is_open(const Search *search) {
  VEC_EACH (queued, search->queue.heap) {
    if (!(queued->commit->reach & BELOW_BASE)) return true;
  }
  return false;
}

// Goes down from both sides until all that is left lies below a common ancestor.
static Search search_down(Commit *one, Commits others, bool goes_to_roots) {
  Search search = {0};
  reach(&search, one, FROM_ONE);
  VEC_EACH (other, others) reach(&search, *other, FROM_OTHER);
  while (goes_to_roots ? search.queue.heap.count : is_open(&search)) {
    Commit *commit = queue_pop(&search.queue);
    unsigned from = commit->reach & ~IS_BASE;
    if (commit->reach == FROM_BOTH) {
      commit->reach |= IS_BASE;
      PUSH(search.bases, commit);
    }
    VEC_EACH (parent, commit->parents)
      reach(&search, *parent, from == FROM_BOTH ? from | BELOW_BASE : from);
  }
  return search;
}

static void search_end(Search *search) {
  VEC_EACH (commit, search->touched) (*commit)->reach = 0;
  free(search->touched.items);
  free(search->queue.heap.items);
}

bool is_ancestor(Commit *ancestor, Commit *descendant) {
  Search search = search_down(ancestor, (Commits){&descendant, 1}, false);
  bool is_reached = ancestor->reach & FROM_OTHER;
  search_end(&search);
  free(search.bases.items);
  return is_reached;
}

Commits merge_bases(Commit *one, Commits others) {
  Search search = search_down(one, others, false);
  search_end(&search);
  Commits bases = {0};
  VEC_EACH (base, search.bases) {
    bool is_best = true;
    VEC_EACH (rival, search.bases) is_best &= rival == base || !is_ancestor(*base, *rival);
    if (is_best) PUSH(bases, *base);
  }
  return bases;
}

Commit *merge_base(Commit *one, Commit *other) {
  Commits bases = merge_bases(one, (Commits){&other, 1});
  return bases.count ? bases.items[0] : NULL;
}

static void count_sides(const Search *search, size_t *ahead, size_t *behind) {
  *ahead = *behind = 0;
  VEC_EACH (commit, search->touched) {
    *ahead += (*commit)->reach == FROM_ONE;
    *behind += (*commit)->reach == FROM_OTHER;
  }
}

// Whether a commit that only one side has reached may yet lie below what is queued.
static bool is_in_doubt(const Search *search) {
  VEC_EACH (commit, search->touched) {
    if ((*commit)->reach < FROM_BOTH && search->queue.heap.count &&
        (*commit)->time <= search->queue.heap.items[0].commit->time)
      return true;
  }
  return false;
}

void count_apart(Commit *one, Commit *other, size_t *ahead, size_t *behind) {
  Search search = search_down(one, (Commits){&other, 1}, false);
  if (is_in_doubt(&search)) {
    search_end(&search);
    search = search_down(one, (Commits){&other, 1}, true);
  }
  count_sides(&search, ahead, behind);
  search_end(&search);
}
