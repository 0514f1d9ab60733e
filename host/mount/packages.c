// The operator's packages. Each source becomes a layer of the folder that its language imports
// from.
#include "abi/packages.h"

#include "base/json.h"
#include "mount/layers.h"

enum { MANIFEST_MAX = 4 << 20 };

#define RECORD_END ".dist-info"

typedef struct {
  AmlaBytes shown; // for messages
  Mount mount;
  AmlaError *error;
  Text top; // its entries
  Text path, file;
  // What it turns out to be. The names each end with a NUL.
  const char *point;
  AmlaBytes from;
  Text to, held, named;
} Source;

static bool refuse(const Source *source, AmlaBytes subject, const char *problem) {
  return fail(source->error, AMLA_ERROR_INVALID, "cannot add the packages of %.*s: %.*s%s",
              BYTES_ARG(bytes_clip(source->shown, 200)), BYTES_ARG(bytes_clip(subject, 100)),
              problem);
}

// Names go into the prompt, so they are held to what the registries allow.
static bool is_package_name(AmlaBytes name) {
  AmlaBytes scope = BYTES("");
  if (bytes_start(name, BYTES("@")) && !(bytes_split(&name, '/', &scope) && name.size))
    return false;
  AmlaBytes parts[] = {bytes_drop(scope, MIN(scope.size, 1)), name};
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    for (size_t at = 0; at < parts[i].size; at++) {
      char byte = byte_lower(parts[i].data[at]);
      if (!byte || !strchr("abcdefghijklmnopqrstuvwxyz0123456789-_.", byte)) return false;
    }
  return name_is_plain(name) && name.data[0] != '.';
}

static void add_name(Text *names, AmlaBytes name) {
  text_bytes(names, name);
  text_char(names, '\0');
}

static bool has_name(const Text *names, AmlaBytes wanted) {
  for (AmlaBytes rest = text_view(names), name; bytes_split(&rest, '\0', &name);)
    if (bytes_equal(name, wanted)) return true;
  return false;
}

static int by_name(const void *left, const void *right) {
  return bytes_compare(*(const AmlaBytes *)left, *(const AmlaBytes *)right);
}

// A folder's order differs between machines, and a prompt should not.
static void add_sorted(Text *out, const Text *names) {
  AmlaBytes *items = NEW_ARRAY(AmlaBytes, names->size);
  size_t count = 0;
  for (AmlaBytes rest = text_view(names), name; bytes_split(&rest, '\0', &name);)
    items[count++] = name;
  qsort(items, count, sizeof *items, by_name);
  for (size_t i = 0; i < count; i++) add_name(out, items[i]);
  free(items);
}

static AmlaBytes join(Source *source, AmlaBytes folder, AmlaBytes name) {
  source->path.size = 0;
  text_printf(&source->path, "%.*s%s%.*s", BYTES_ARG(folder), folder.size ? "/" : "",
              BYTES_ARG(name));
  return text_view(&source->path);
}

static bool read_file(Source *source, AmlaBytes folder, const char *name) {
  AmlaBytes path = join(source, folder, bytes_from(name));
  return mount_read(&source->mount, path, MANIFEST_MAX, &source->file) == 0;
}

static bool has_folder(const Source *source, AmlaBytes ending) {
  for (Fields entries = fields_of(text_view(&source->top)); entries.size;) {
    Entry entry = entry_read(&entries);
    if (mode_is(entry.mode, MODE_FOLDER) && bytes_end(entry.name, ending)) return true;
  }
  return false;
}

// With `only_requested`, names just those that pip was asked for, not what they depend on.
static bool read_distributions(Source *source, bool only_requested) {
  source->held.size = 0;
  for (Fields entries = fields_of(text_view(&source->top)); entries.size;) {
    AmlaBytes record = entry_read(&entries).name, name = {record.data, bytes_span(record, "-")};
    if (!bytes_end(record, BYTES(RECORD_END)) || !is_package_name(name)) continue;
    text_lower(&source->held, name);
    text_char(&source->held, '\0');
    if (only_requested && !read_file(source, record, "REQUESTED")) continue;
    // What they depend on is let in, since its native code is often only there for speed.
    if (!read_file(source, record, "WHEEL") ||
        !bytes_contain(text_view(&source->file), BYTES("-none-any")))
      return refuse(source, name,
                    " has native code, which cannot run in the sandbox. If it has a wheel for "
                    "py3-none-any, `pip download --platform any --only-binary :all:` gets that");
    add_name(&source->named, name);
  }
  return true;
}

// `scope` is empty, or a folder such as "@types".
static void find_modules(Source *source, AmlaBytes scope) {
  Text listing = {0}, name = {0};
  store_list(&source->mount.store, scope.size ? join(source, source->from, scope) : source->from,
             &listing);
  for (Fields entries = fields_of(text_view(&listing)); entries.size;) {
    Entry entry = entry_read(&entries);
    name.size = 0;
    text_bytes(&name, join(source, scope, entry.name));
    if (!scope.size && bytes_start(entry.name, BYTES("@")))
      find_modules(source, entry.name);
    else if (!mode_is(entry.mode, MODE_FILE) && is_package_name(text_view(&name)))
      add_name(&source->held, text_view(&name));
  }
  text_free(&listing);
  text_free(&name);
}

// A project, whose node_modules has what it depends on, or else one package.
static bool read_manifest(Source *source) {
  Document *document = document_new();
  AmlaBytes text = text_view(&source->file);
  if (bytes_start(text, BYTES("\xEF\xBB\xBF"))) text = bytes_drop(text, 3);
  const Json *manifest = json_parse(document, text, &(AmlaError){0});
  AmlaBytes name = json_string(json_get(manifest, "name"));
  if (source->from.size) {
    JSON_EACH_KEY (key, json_get(manifest, "dependencies"))
      if (has_name(&source->held, json_string(key))) add_name(&source->named, json_string(key));
  } else if (name.data && is_package_name(name)) {
    text_bytes(&source->to, name);
    add_name(&source->held, name);
  }
  yyjson_mut_doc_free(document);
  return source->held.size || source->from.size ||
         refuse(source, BYTES("its package.json"), " is not JSON with a package's name");
}

static bool read_node_packages(Source *source) {
  if (has_folder(source, BYTES("node_modules"))) source->from = BYTES("node_modules");
  bool has_manifest = read_file(source, BYTES(""), "package.json");
  bool is_modules = bytes_end(source->shown, BYTES("node_modules"));
  if (source->from.size || (is_modules && !has_manifest)) find_modules(source, BYTES(""));
  if (has_manifest && !read_manifest(source)) return false;
  if (!source->named.size) text_bytes(&source->named, text_view(&source->held));
  return true;
}

static bool read_source(Source *source) {
  if (store_list(&source->mount.store, BYTES(""), &source->top))
    return refuse(source, BYTES("it"), " cannot be read");
  bool is_python = has_folder(source, BYTES(RECORD_END));
  source->point = is_python ? AMLA_PYTHON_PACKAGES : AMLA_NODE_PACKAGES;
  bool is_read = is_python ? read_distributions(source, true) &&
                                 (source->named.size || read_distributions(source, false))
                           : read_node_packages(source);
  return is_read && (source->held.size ||
                     refuse(source, BYTES("it has none"),
                            ". Give a wheel, an npm tarball, or a folder that `pip install "
                            "--target` or `npm install` has filled"));
}

static bool add_source(AmlaMounts *mounts, const Source *source) {
  AmlaBytes point = bytes_from(source->point);
  Layers *layers = layers_find(mounts, point);
  if (!layers && !(layers = layers_mount(mounts, point, source->error))) return false;
  // The files of two versions would be mixed.
  for (AmlaBytes rest = text_view(&source->held), name; bytes_split(&rest, '\0', &name);)
    if (has_name(&layers->held, name))
      return refuse(source, name, " has been added already. Install them together, in one folder");
  layers_add(layers, source->mount.store, source->from, text_view(&source->to));
  text_bytes(&layers->held, text_view(&source->held));
  add_sorted(&layers->named, &source->named);
  bool is_python = bytes_are(point, AMLA_PYTHON_PACKAGES);
  *(is_python ? &mounts->python_packages : &mounts->node_packages) = text_view(&layers->named);
  return true;
}

bool amla_mounts_add_packages(AmlaMounts *mounts, AmlaBytes path, const AmlaStore *given,
                              AmlaError *error) {
  Source source = {path, .error = error, .from = BYTES("")};
  AmlaStore *store = &source.mount.store;
  if (given)
    *store = *given;
  else if (!folder_open(store, path, BYTES(""), error))
    return false;
  while (source.shown.size > 1 && bytes_end(source.shown, BYTES("/"))) source.shown.size--;
  bool is_added = read_source(&source) && add_source(mounts, &source);
  if (!is_added && !given) store->close(store->context);
  mounts->needs_own_stack |= is_added && given;
  Text *texts[] = {&source.top, &source.path, &source.file,
                   &source.to,  &source.held, &source.named};
  for (size_t i = 0; i < COUNT_OF(texts); i++) text_free(texts[i]);
  return is_added;
}
