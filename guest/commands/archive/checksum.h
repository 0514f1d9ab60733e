// What printing sums (checksum.c) and checking them (checksum_check.c) share.
#pragma once

#include "kernel/command.h"
#include "lib/codec/digest.h"

typedef enum { REPORT_NORMAL, REPORT_WARN, REPORT_QUIET, REPORT_STATUS } Report;

// A file of sums for -c, and what has come of its lines so far.
typedef struct {
  const char *path;
  Str unread;
  int64_t line_number, well_formed, malformed, unreadable, mismatched, matched;
} SumList;

typedef struct {
  DigestKind kind;
  const char *algorithm;
  bool is_crc, check, zero, strict, ignore_missing;
  bool any_kind;  // a list's lines may name their own algorithm
  bool by_length; // or show it by the length of the sum
  int binary, tagged;
  Report report;

  // The input being read.
  bool broken;
  Digest digest;
  uint32_t crc;
  uint64_t size;
  Buf text;

  // For -c.
  VEC(SumList) lists;
  size_t next_list;
  File *listed; // the file being checked, if any
  Buf listed_path;
  Str expected;
} State;

// "SHA256"
const char *checksum_tag(DigestKind kind);
// With `escaped`, writes backslashes and line ends as in C.
void checksum_append_name(Buf *out, const char *name, bool escaped);
// Checks the lists that were read.
Flow checksum_check(Task *task);
