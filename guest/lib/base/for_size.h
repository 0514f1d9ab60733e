// Marks a function that runs once a command or so, in a file that is compiled for speed.
#pragma once

#ifdef __clang__
#define FOR_SIZE __attribute__((minsize))
#else
#define FOR_SIZE
#endif
