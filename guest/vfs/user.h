// The one user, who is also the one group.
#pragma once

#define VFS_USER "agent"
#define VFS_HOME "/workspace"
enum { VFS_UID = 1000 };
