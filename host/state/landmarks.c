#include "state/landmarks.h"

static void copy_result(Run *to, const Run *from) {
  text_bytes(&to->out, text_view(&from->out));
  text_bytes(&to->err, text_view(&from->err));
  text_bytes(&to->attached, text_view(&from->attached));
  to->exit_code = from->exit_code;
  to->limit = from->limit;
  to->denied = from->denied;
  to->rolled_back = from->rolled_back;
}

static size_t result_size(const Run *run) {
  return run->out.size + run->err.size + run->attached.size;
}

static uint64_t total_size(const Landmarks *landmarks) {
  uint64_t size = 0;
  for (size_t i = 0; i < landmarks->count; i++)
    size += landmarks->items[i].snapshot.size + result_size(&landmarks->items[i].result);
  return size;
}

static void drop_earliest(Landmarks *landmarks) {
  Landmark *first = landmarks->items;
  text_free(&first->snapshot);
  text_free(&first->result.out);
  text_free(&first->result.err);
  text_free(&first->result.attached);
  memmove(first, first + 1, --landmarks->count * sizeof *first);
}

void landmarks_add(Landmarks *landmarks, const AmlaSandbox *sandbox, Progress progress) {
  uint64_t room = sandbox->options.limits.memory;
  uint64_t size = machine_snapshot_size(sandbox->machine) + result_size(&sandbox->run);
  bool is_last = !landmarks->count ||
                 landmarks->items[landmarks->count - 1].progress.position < progress.position;
  if (!is_last || size > room) return;
  while (landmarks->count == LANDMARKS_MOST || total_size(landmarks) + size > room)
    drop_earliest(landmarks);
  Landmark landmark = {.progress = progress};
  if (!machine_write_snapshot(sandbox->machine, &landmark.snapshot)) {
    text_free(&landmark.snapshot);
    return;
  }
  copy_result(&landmark.result, &sandbox->run);
  landmarks->items[landmarks->count++] = landmark;
}

const Landmark *landmarks_find(const Landmarks *landmarks, size_t position) {
  for (size_t i = landmarks->count; i--;)
    if (landmarks->items[i].progress.position <= position) return &landmarks->items[i];
  return NULL;
}

bool landmark_restore(const Landmark *landmark, AmlaSandbox *sandbox) {
  copy_result(&sandbox->run, &landmark->result);
  return machine_play_snapshot(sandbox->machine, text_view(&landmark->snapshot));
}

void landmarks_free(Landmarks *landmarks) {
  while (landmarks->count) drop_earliest(landmarks);
}
