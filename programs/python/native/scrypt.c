// The memory-hard step of scrypt, which RFC 7914 calls ROMix. hashlib otherwise gets it from
// OpenSSL.
#include "native.h"

enum { WORDS = 16 }; // in one block of Salsa20

static void xor_words(uint32_t *to, const uint32_t *from, size_t count) {
  for (size_t i = 0; i < count; i++) to[i] ^= from[i];
}

static inline void quarter_round(uint32_t *x, int a, int b, int c, int d) {
  x[b] ^= __builtin_rotateleft32(x[a] + x[d], 7);
  x[c] ^= __builtin_rotateleft32(x[b] + x[a], 9);
  x[d] ^= __builtin_rotateleft32(x[c] + x[b], 13);
  x[a] ^= __builtin_rotateleft32(x[d] + x[c], 18);
}

static void salsa20_8(uint32_t block[WORDS]) {
  uint32_t x[WORDS];
  memcpy(x, block, sizeof x);
  for (int round = 0; round < 8; round += 2) {
    quarter_round(x, 0, 4, 8, 12);
    quarter_round(x, 5, 9, 13, 1);
    quarter_round(x, 10, 14, 2, 6);
    quarter_round(x, 15, 3, 7, 11);
    quarter_round(x, 0, 1, 2, 3);
    quarter_round(x, 5, 6, 7, 4);
    quarter_round(x, 10, 11, 8, 9);
    quarter_round(x, 15, 12, 13, 14);
  }
  for (int i = 0; i < WORDS; i++) block[i] += x[i];
}

static void block_mix(uint32_t *out, const uint32_t *in, size_t words) {
  uint32_t block[WORDS];
  memcpy(block, in + words - WORDS, sizeof block);
  for (size_t i = 0; i < words / WORDS; i++) {
    xor_words(block, in + i * WORDS, WORDS);
    salsa20_8(block);
    memcpy(out + i / 2 * WORDS + i % 2 * (words / 2), block, sizeof block);
  }
}

// `table` has room for `cost` + 2 pieces of `words` words, and the first is the input.
static PyObject *mix_table(uint32_t *table, size_t words, size_t cost) {
  uint32_t *piece = table + cost * words, *scratch = piece + words;
  for (size_t i = 0; i < cost; i++) {
    if (PyErr_CheckSignals() < 0) return NULL;
    block_mix(table + (i + 1) * words, table + i * words, words);
  }
  for (size_t i = 0; i < cost; i++) {
    if (PyErr_CheckSignals() < 0) return NULL;
    memcpy(scratch, table + piece[words - WORDS] % cost * words, words * sizeof *piece);
    xor_words(scratch, piece, words);
    block_mix(piece, scratch, words);
  }
  return PyBytes_FromStringAndSize((char *)piece, (Py_ssize_t)(words * sizeof *piece));
}

static PyObject *scrypt_mix(PyObject *module, PyObject *arguments) {
  (void)module;
  const char *piece;
  Py_ssize_t size, cost;
  if (!PyArg_ParseTuple(arguments, "y#n", &piece, &size, &cost)) return NULL;
  if (size == 0 || size % (2 * WORDS * sizeof(uint32_t)) || cost < 1)
    return PyErr_Format(PyExc_ValueError, "that is not a piece and a cost of scrypt");
  uint32_t *table = PyMem_Calloc((size_t)cost + 2, (size_t)size);
  if (!table) return PyErr_NoMemory();
  memcpy(table, piece, (size_t)size);
  PyObject *mixed = mix_table(table, (size_t)size / sizeof *table, (size_t)cost);
  PyMem_Free(table);
  return mixed;
}

PyMethodDef key_functions[] = {{"scrypt_mix", scrypt_mix, METH_VARARGS}, {0}};
