// Errors of the file system and the kernel, with Linux's numbers and GNU's wording.
#pragma once

#define ERRORS(X)                                                                                  \
  X(PERM, 1, "Operation not permitted")                                                            \
  X(NOENT, 2, "No such file or directory")                                                         \
  X(SRCH, 3, "No such process")                                                                    \
  X(INTR, 4, "Interrupted system call")                                                            \
  X(IO, 5, "Input/output error")                                                                   \
  X(NOEXEC, 8, "Exec format error")                                                                \
  X(BADF, 9, "Bad file descriptor")                                                                \
  X(ACCES, 13, "Permission denied")                                                                \
  X(BUSY, 16, "Device or resource busy")                                                           \
  X(EXIST, 17, "File exists")                                                                      \
  X(NOTDIR, 20, "Not a directory")                                                                 \
  X(ISDIR, 21, "Is a directory")                                                                   \
  X(INVAL, 22, "Invalid argument")                                                                 \
  X(MFILE, 24, "Too many open files")                                                              \
  X(FBIG, 27, "File too large")                                                                    \
  X(NOSPC, 28, "No space left on device")                                                          \
  X(SPIPE, 29, "Illegal seek")                                                                     \
  X(ROFS, 30, "Read-only file system")                                                             \
  X(PIPE, 32, "Broken pipe")                                                                       \
  X(NAMETOOLONG, 36, "File name too long")                                                         \
  X(NOTEMPTY, 39, "Directory not empty")                                                           \
  X(LOOP, 40, "Too many levels of symbolic links")

typedef enum {
  ERR_NONE,
#define X(name, number, text) ERR_##name = (number),
  ERRORS(X)
#undef X
} Err;

// "No such file or directory"
const char *err_text(Err err);
// "ENOENT"
const char *err_name(Err err);
