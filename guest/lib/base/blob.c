#include "lib/base/blob.h"

#include "lib/base/buf.h"

static VEC(Blob *) pins;

static size_t whole_size(size_t cap) { return size_add(size_of(cap), sizeof(Blob) + BLOB_SLACK); }

Blob *blob_create(size_t cap) {
  Blob *blob = memory_alloc(whole_size(cap));
  *blob = (Blob){.refs = 1, .cap = cap};
  return blob;
}

void blob_release(Blob *blob) {
  if (blob && --blob->refs == 0) memory_free(blob);
}

void blob_pin(Blob *blob) {
  if (!blob || blob->pinned) return;
  blob->pinned = true;
  blob->refs++;
  vec_push(&sandbox_heap, &pins, blob);
}

size_t blob_pins_begin(void) { return pins.count; }

void blob_pins_end(size_t mark) {
  while (pins.count > mark) {
    Blob *blob = vec_pop(&pins);
    blob->pinned = false;
    blob_release(blob);
  }
}

Str slice_view(Slice slice) {
  static const char nothing[BLOB_SLACK];
  return (Str){slice.blob ? slice.blob->data + slice.start : nothing, slice.len};
}

Slice slice_retain(Slice slice) {
  if (slice.blob) slice.blob->refs++;
  return slice;
}

void slice_release(Slice *slice) {
  blob_release(slice->blob);
  *slice = (Slice){0};
}

Slice slice_part(Slice slice, Str view) {
  if (view.len == 0) return (Slice){0};
  return slice_retain((Slice){slice.blob, (size_t)(view.data - slice.blob->data), view.len});
}

static void move_to_new_blob(Slice *slice, size_t cap) {
  Blob *blob = blob_create(cap);
  memcpy(blob->data, slice_view(*slice).data, slice->len);
  blob->used = slice->len;
  blob_release(slice->blob);
  *slice = (Slice){blob, 0, slice->len};
}

static void make_room(Slice *slice, size_t len) {
  Blob *blob = slice->blob;
  size_t cap = MAX(len, slice->len + slice->len / 2);
  if (!blob) {
    move_to_new_blob(slice, cap);
  } else if (blob->refs > 1) {
    bool is_last = slice->start + slice->len == blob->used;
    if (!is_last || slice->start + len > blob->cap) move_to_new_blob(slice, cap);
  } else if (slice->start + len > blob->cap) {
    // Reading a pipe leaves unused room at the front. Moving the rest there costs no more than was
    // read.
    if (slice->start >= slice->len) {
      memmove(blob->data, blob->data + slice->start, slice->len);
      slice->start = 0;
      if (len <= blob->cap) return;
    }
    slice->blob = memory_resize(blob, whole_size(slice->start + cap));
    slice->blob->cap = slice->start + cap;
  }
}

char *slice_extend(Slice *slice, size_t extra) {
  size_t len = size_add(slice->len, size_of(extra));
  make_room(slice, len);
  slice->len = len;
  slice->blob->used = slice->start + len;
  return slice->blob->data + slice->blob->used - extra;
}

void slice_append(Slice *slice, Str data) {
  if (data.len) memcpy(slice_extend(slice, data.len), data.data, data.len);
}

void slice_append_shared(Slice *slice, Slice data) {
  if (data.len == 0) return;
  if (slice->len == 0) {
    slice_retain(data);
    slice_release(slice);
    *slice = data;
  } else if (slice->blob == data.blob && slice->start + slice->len == data.start) {
    slice->len += data.len;
  } else {
    slice_append(slice, slice_view(data));
  }
}

char *slice_edit(Slice *slice) {
  if (!slice->blob || slice->blob->refs > 1) move_to_new_blob(slice, slice->len);
  return slice->blob->data + slice->start;
}
