// Conditions, with the grammar and the messages of bash's `test` and `[`.
#pragma once

#include "kernel/file.h"

// Each value is the exit status.
typedef enum { TEST_TRUE, TEST_FALSE, TEST_ERROR } TestResult;

typedef struct {
  Task *task;
  // Answers -v, -o and -R, given the letter. Without it they are false.
  bool (*ask_shell)(void *shell, char letter, const char *operand);
  void *shell;
  // Gets the message after TEST_ERROR, without the command's name or a newline.
  Buf *error;
} Tester;

typedef enum {
  TEST_NOT_BINARY,
  TEST_SAME_TEXT, // = and ==
  TEST_OTHER_TEXT,
  TEST_BEFORE,
  TEST_AFTER,
  TEST_EQ,
  TEST_NE,
  TEST_LT,
  TEST_LE,
  TEST_GT,
  TEST_GE,
  TEST_NEWER,
  TEST_OLDER,
  TEST_SAME_FILE
} TestBinary;

// `words` follow the command's name. With `bracket`, the last must be "]".
TestResult test_evaluate(const Tester *tester, bool bracket, size_t count, char *const *words);

// The rest is for [[ ]], and for compiling a test ahead of time.

// The letter of a unary operator such as "-f", or 0.
char test_unary_operator(Str word);
bool test_unary(const Tester *tester, char letter, const char *operand);
// -a and -o are not binary operators.
TestBinary test_binary_operator(Str word);
TestResult test_binary(const Tester *tester, TestBinary op, const char *left, const char *right);

// For TEST_EQ to TEST_GE.
static inline bool test_integers(TestBinary op, int64_t left, int64_t right) {
  switch (op) {
  case TEST_EQ: return left == right;
  case TEST_NE: return left != right;
  case TEST_LT: return left < right;
  case TEST_LE: return left <= right;
  case TEST_GT: return left > right;
  default: return left >= right;
  }
}
