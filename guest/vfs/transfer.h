// The writable files as records that any build can read. docs/formats.md describes them.
#pragma once

#include "lib/base/scrub.h"
#include "vfs/vfs.h"

// Writes the records to the host's output.
void vfs_export(void);
// Adds whole records to a tree that nothing else has changed. An empty batch ends the import.
Err vfs_import(Slice batch);
// Reads from the part of a saved sandbox that is being imported. Returns how many bytes there were.
size_t saved_read(uint64_t offset, char *data, uint32_t room);
// Claims the contents of each file and link that a script could have made.
void vfs_scrub(Scrub *scrub);
