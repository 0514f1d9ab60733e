#include "mount/layers.h"

int store_list(const AmlaStore *store, AmlaBytes inner, Text *out) {
  out->size = 0;
  for (uint32_t room = 1 << 16; room <= LISTING_MAX;) {
    int32_t size =
        store->ask(store->context, AMLA_MOUNT_LIST, inner, 0, text_reserve(out, room), room);
    if (size < 0) return -size;
    if ((uint32_t)size <= room) {
      out->size = (size_t)size;
      return 0;
    }
    room = (uint32_t)size;
  }
  return IO_ERROR;
}

// Takes the folder off the start of the path, if the path is in it.
static bool enter(AmlaBytes *path, AmlaBytes folder) {
  if (!folder.size) return true;
  if (!path_is_within(*path, folder)) return false;
  *path = bytes_drop(*path, MIN(folder.size + 1, path->size));
  return true;
}

// The path in the layer's own store, if it has one.
static bool translate(const Layer *layer, AmlaBytes inner, Text *out) {
  if (!enter(&inner, text_view(&layer->to))) return false;
  out->size = 0;
  text_bytes(out, text_view(&layer->from));
  if (out->size && inner.size) text_char(out, '/');
  text_bytes(out, inner);
  return true;
}

static int list_layer(const Layer *layer, AmlaBytes inner, Text *path, Text *out) {
  if (translate(layer, inner, path)) return store_list(&layer->store, text_view(path), out);
  AmlaBytes below = text_view(&layer->to);
  if (!enter(&below, inner)) return NO_ENTRY;
  out->size = 0;
  below.size = bytes_span(below, "/");
  entry_write(out, &(Entry){MODE_FOLDER | 0755, .name = below, .target = BYTES("")});
  return 0;
}

static bool has_entry(AmlaBytes listing, AmlaBytes name) {
  for (Fields entries = fields_of(listing); entries.size;)
    if (bytes_equal(entry_read(&entries).name, name)) return true;
  return false;
}

static int32_t list(const Layers *layers, AmlaBytes inner, char *answer, uint32_t room) {
  Text path = {0}, own = {0}, all = {0};
  bool is_found = false;
  int number = 0;
  for (size_t i = 0; i < layers->count && !number; i++) {
    number = list_layer(&layers->items[i], inner, &path, &own);
    is_found |= !number;
    size_t earlier = all.size;
    for (Fields entries = fields_of(text_view(&own)); !number && entries.size;) {
      Entry entry = entry_read(&entries);
      if (!has_entry((AmlaBytes){all.data, earlier}, entry.name)) entry_write(&all, &entry);
    }
    if (number == NO_ENTRY || number == NOT_FOLDER) number = 0;
  }
  int32_t size = number ? -number : is_found ? (int32_t)MIN(all.size, INT32_MAX) : -NO_ENTRY;
  if (size > 0 && all.size <= room) memcpy(answer, all.data, all.size);
  text_free(&path);
  text_free(&own);
  text_free(&all);
  return size;
}

static int32_t ask(void *context, AmlaMountQuestion kind, AmlaBytes inner, uint64_t offset,
                   char *answer, uint32_t room) {
  const Layers *layers = context;
  if (kind == AMLA_MOUNT_LIST) return list(layers, inner, answer, room);
  Text path = {0};
  int32_t size = -NO_ENTRY;
  for (size_t i = 0; i < layers->count && (size == -NO_ENTRY || size == -NOT_FOLDER); i++) {
    const AmlaStore *store = &layers->items[i].store;
    if (translate(&layers->items[i], inner, &path))
      size = store->ask(store->context, kind, text_view(&path), offset, answer, room);
  }
  text_free(&path);
  return size;
}

static void close_layers(void *context) {
  Layers *layers = context;
  for (size_t i = 0; i < layers->count; i++) {
    Layer *layer = &layers->items[i];
    if (layer->store.close) layer->store.close(layer->store.context);
    text_free(&layer->from);
    text_free(&layer->to);
  }
  free(layers->items);
  text_free(&layers->held);
  text_free(&layers->named);
  free(layers);
}

Layers *layers_find(const AmlaMounts *mounts, AmlaBytes path) {
  AmlaBytes inner;
  const Mount *mount = mount_find(mounts, path, &inner);
  return mount && mount->store.ask == ask ? mount->store.context : NULL;
}

Layers *layers_mount(AmlaMounts *mounts, AmlaBytes path, AmlaError *error) {
  Layers *layers = NEW(Layers);
  // That depends on the layers' own stores.
  bool needs_own_stack = mounts->needs_own_stack;
  AmlaMount mount = {path, .read_only = true, .store = {layers, ask, NULL, close_layers}};
  if (!amla_mounts_add(mounts, &mount, error)) {
    close_layers(layers);
    return NULL;
  }
  mounts->needs_own_stack = needs_own_stack;
  return layers;
}

void layers_add(Layers *layers, AmlaStore store, AmlaBytes from, AmlaBytes to) {
  layers->items = must(realloc(layers->items, (layers->count + 1) * sizeof(Layer)));
  Layer *layer = &layers->items[layers->count++];
  *layer = (Layer){store};
  text_bytes(&layer->from, from);
  text_bytes(&layer->to, to);
}
