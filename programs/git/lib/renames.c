// Finds renames. libgit2's measure of likeness gives other percentages than git's, so this has
// git's: the share of the larger file that lies in lines which both have.
#include "lib/changes.h"

enum { SCORE_MAX = 60000, PIECE_MAX = 64, HASH_COUNT = 107927, FILES_MAX = 1000, KEPT_EACH = 4 };

typedef struct {
  uint32_t hash, size;
} Piece;

typedef struct {
  Change *change;
  const File *file;
  VEC(Piece) pieces; // by hash
  size_t size;
  bool is_measured;
  int uses;
} Candidate;
typedef VEC(Candidate) Candidates;

typedef struct {
  Candidate *from, *to;
  int score;
  bool keeps_name;
} Pairing;

static int compare_pieces(const void *a, const void *b) {
  return (int)((const Piece *)a)->hash - (int)((const Piece *)b)->hash;
}

static void measure(Candidate *candidate) {
  if (candidate->is_measured) return;
  Text content = file_content(candidate->file);
  bool is_text = !text_is_binary(content);
  uint32_t low = 0, high = 0, size = 0;
  for (size_t i = 0; i < content.size; i++) {
    unsigned char byte = content.data[i];
    if (is_text && byte == '\r' && content.data[i + 1] == '\n') continue;
    uint32_t carried = low >> 25;
    low = (low << 7 ^ high >> 25) + byte;
    high = high << 7 ^ carried;
    if (++size < PIECE_MAX && byte != '\n') continue;
    PUSH(candidate->pieces, (Piece){(low + high * 0x61) % HASH_COUNT, size});
    low = high = size = 0;
  }
  SORT(candidate->pieces, compare_pieces);
  candidate->size = content.size;
  candidate->is_measured = true;
  text_free(&content);
}

// An object's size is known without reading it.
static size_t size_of(Candidate *candidate) {
  if (candidate->file->is_on_disk) measure(candidate);
  if (!candidate->size && !candidate->is_measured)
    object_type(&candidate->file->id, &candidate->size);
  return candidate->size;
}

static uint64_t take_pieces(const Piece **piece, const Piece *end, uint32_t hash) {
  uint64_t size = 0;
  for (; *piece < end && (*piece)->hash <= hash; ++*piece)
    if ((*piece)->hash == hash) size += (*piece)->size;
  return size;
}

static int likeness(Candidate *a, Candidate *b, int least) {
  program_work(4);
  if (!S_ISREG(a->file->mode) || !S_ISREG(b->file->mode)) return 0;
  uint64_t larger = LARGER(size_of(a), size_of(b)), shared = 0;
  if (!larger || (uint64_t)SMALLER(a->size, b->size) * SCORE_MAX < larger * least) return 0;
  measure(a);
  measure(b);
  const Piece *left = a->pieces.items, *left_end = left + a->pieces.count;
  const Piece *right = b->pieces.items, *right_end = right + b->pieces.count;
  program_work((int)(a->pieces.count + b->pieces.count));
  while (left < left_end) {
    uint32_t hash = left->hash;
    uint64_t ours = take_pieces(&left, left_end, hash),
             theirs = take_pieces(&right, right_end, hash);
    shared += SMALLER(ours, theirs);
  }
  return (int)(shared * SCORE_MAX / larger);
}

static bool keeps_name(const Candidate *a, const Candidate *b) {
  return equal(path_base(a->file->path), path_base(b->file->path));
}

static void pair(Candidate *from, Candidate *to, int score) {
  *to->change = (Change){*from->file, *to->file, 'C', score * 100 / SCORE_MAX};
  from->uses++;
  to->uses++;
}

static void pair_identical(Candidates *sources, Candidate *to, bool finds_copies) {
  Candidate *best = NULL;
  int best_rank = -1;
  program_work((int)sources->count);
  VEC_EACH (from, *sources) {
    if (!same_id(&from->file->id, &to->file->id) || (from->file->mode ^ to->file->mode) & S_IFMT ||
        (from->uses && !finds_copies))
      continue;
    int rank = !from->uses + keeps_name(from, to);
    if (rank <= best_rank) continue;
    best = from;
    best_rank = rank;
  }
  if (best) pair(best, to, SCORE_MAX);
}

// The one unpaired candidate with the same base name, or NULL.
static Candidate *only_namesake(Candidates *candidates, const Candidate *other) {
  Candidate *found = NULL;
  program_work((int)candidates->count * 4);
  VEC_EACH (candidate, *candidates) {
    if (candidate->uses || !keeps_name(candidate, other)) continue;
    if (found) return NULL;
    found = candidate;
  }
  return found;
}

static void pair_namesakes(Candidates *sources, Candidates *targets, int least) {
  VEC_EACH (to, *targets) {
    Candidate *from = to->uses ? NULL : only_namesake(sources, to);
    if (!from || only_namesake(targets, from) != to) continue;
    int score = likeness(from, to, least);
    if (score >= least) pair(from, to, score);
  }
}

static int compare_pairings(const void *left, const void *right) {
  const Pairing *a = left, *b = right;
  if (a->score != b->score) return b->score - a->score;
  if (a->keeps_name != b->keeps_name) return b->keeps_name - a->keeps_name;
  return (int)(a->to != b->to ? a->to - b->to : a->from - b->from);
}

static size_t count_unpaired(const Candidates *candidates) {
  size_t count = 0;
  VEC_EACH (candidate, *candidates) count += !candidate->uses;
  return count;
}

static void pair_similar(Candidates *sources, Candidates *targets, int least, bool finds_copies) {
  if ((uint64_t)count_unpaired(sources) * count_unpaired(targets) > FILES_MAX * FILES_MAX) {
    report("warning: exhaustive rename detection was skipped due to too many files.");
    return;
  }
  VEC(Pairing) pairings = {0};
  VEC_EACH (to, *targets) {
    if (to->uses) continue;
    size_t start = pairings.count;
    VEC_EACH (from, *sources) {
      int score = from->uses && !finds_copies ? 0 : likeness(from, to, least);
      if (score && score >= least) PUSH(pairings, (Pairing){from, to, score, keeps_name(from, to)});
    }
    qsort(pairings.items + start, pairings.count - start, sizeof(Pairing), compare_pairings);
    pairings.count = SMALLER(pairings.count, start + KEPT_EACH);
  }
  SORT(pairings, compare_pairings);
  for (int round = 0; round <= finds_copies; round++)
    VEC_EACH (pairing, pairings) {
      if (!pairing->to->uses && (round || !pairing->from->uses))
        pair(pairing->from, pairing->to, pairing->score);
    }
  free(pairings.items);
}

static void candidates_free(Candidates *candidates) {
  VEC_EACH (candidate, *candidates) free(candidate->pieces.items);
  free(candidates->items);
}

// The last copy of a file that was removed is its rename, and stands for the removal.
static void settle_removals(Changes *changes, const Candidates *sources) {
  VEC_EACH (from, *sources) {
    if (!from->uses || from->change->status != 'D') continue;
    program_work((int)changes->count);
    Change *last = changes->items + changes->count - 1;
    while (last->status != 'C' || last->old.path != from->file->path) last--;
    last->status = 'R';
    from->change->status = 0;
  }
  size_t kept = 0;
  VEC_EACH (change, *changes) {
    if (change->status) changes->items[kept++] = *change;
  }
  changes->count = kept;
}

void find_renames(Changes *changes, int similarity, bool finds_copies) {
  Candidates sources = {0}, targets = {0};
  VEC_EACH (change, *changes) {
    if (change->status == 'A') PUSH(targets, (Candidate){change, &change->new});
    if (change->status == 'D' || (finds_copies && change->status == 'M'))
      PUSH(sources, (Candidate){change, &change->old, .uses = change->status == 'M'});
  }
  int least = similarity * (SCORE_MAX / 100);
  VEC_EACH (to, targets) pair_identical(&sources, to, finds_copies);
  if (least < SCORE_MAX && sources.count) {
    if (!finds_copies) pair_namesakes(&sources, &targets, (least + SCORE_MAX) / 2);
    pair_similar(&sources, &targets, least, finds_copies);
  }
  settle_removals(changes, &sources);
  candidates_free(&sources);
  candidates_free(&targets);
}

bool find_rename_to(const git_oid *old, const git_oid *new, const char *path, Change *rename) {
  Changes all = changes_of_trees(old, new, NULL), relevant = {0};
  VEC_EACH (change, all) {
    if (change->status == 'D' || equal(change->new.path, path)) PUSH(relevant, *change);
  }
  find_renames(&relevant, RENAME_SIMILARITY, false);
  VEC_EACH (change, relevant) {
    if (change->status != 'R') continue;
    *rename = *change;
    return true;
  }
  return false;
}
