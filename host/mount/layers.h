// A read-only store that shows several others as one folder. Folders of the same name are merged.
#pragma once

#include "mount/mount.h"

// Shows the store's folder `from` at `to`. Either may be empty, for the top.
typedef struct {
  AmlaStore store;
  Text from, to;
} Layer;

typedef struct {
  Layer *items;
  size_t count;
  Text held, named; // for packages.c: the packages that they have, and those that the prompt names
} Layers;

// Those that are mounted at the path, or NULL.
Layers *layers_find(const AmlaMounts *mounts, AmlaBytes path);
// Mounts an empty set there.
Layers *layers_mount(AmlaMounts *mounts, AmlaBytes path, AmlaError *error);
// The store is closed with the mount.
void layers_add(Layers *layers, AmlaStore store, AmlaBytes from, AmlaBytes to);

// Replaces what `out` has with a folder's entries, and returns a Linux errno.
int store_list(const AmlaStore *store, AmlaBytes inner, Text *out);
