#include "fast.h"

#include "guest/lib/base/simd.h"
#include "pycore_list.h"
#include "pycore_unicodeobject.h"

// Vectors may reach past the end of a string, since the allocator leaves 16 bytes after its last
// block.
const Py_UCS1 *fast_find_special(const Py_UCS1 *text, Py_UCS1 one, Py_UCS1 other) {
  for (;; text += sizeof(Bytes16)) {
    Bytes16 bytes = simd_load(text);
    uint32_t hits = simd_mask((Test16)((bytes == one) | (bytes == other) | ((Test16)bytes < ' ')));
    if (hits) return text + __builtin_ctz(hits);
  }
}

const Py_UCS1 *fast_narrow(PyObject *text) {
  int kind = PyUnicode_KIND(text);
  if (kind == PyUnicode_1BYTE_KIND) return PyUnicode_1BYTE_DATA(text);
  Py_ssize_t size = PyUnicode_GET_LENGTH(text) + 1;
  const void *data = PyUnicode_DATA(text);
  Py_UCS1 *restrict narrow = PyMem_Malloc((size_t)size);
  if (narrow && kind == PyUnicode_2BYTE_KIND)
    for (Py_ssize_t i = 0; i < size; i++) narrow[i] = Py_MIN(((const Py_UCS2 *)data)[i], 255);
  else if (narrow)
    for (Py_ssize_t i = 0; i < size; i++) narrow[i] = Py_MIN(((const Py_UCS4 *)data)[i], 255);
  return narrow;
}

void fast_narrow_free(PyObject *text, const Py_UCS1 *narrow) {
  if (PyUnicode_KIND(text) != PyUnicode_1BYTE_KIND) PyMem_Free((void *)narrow);
}

// Latin-1 has the small form of each of its capitals, 32 places on.
PyObject *fast_lower(PyObject *text) {
  Py_ssize_t size = PyUnicode_GET_LENGTH(text);
  if (PyUnicode_KIND(text) != PyUnicode_1BYTE_KIND || size < 2) return NULL;
  PyObject *lower = PyUnicode_New(size, PyUnicode_MAX_CHAR_VALUE(text));
  if (!lower) return fast_decline();
  const Py_UCS1 *restrict from = PyUnicode_1BYTE_DATA(text);
  Py_UCS1 *restrict to = PyUnicode_1BYTE_DATA(lower);
  for (Py_ssize_t i = 0; i < size; i++) {
    Py_UCS1 byte = from[i];
    bool is_capital =
        ((Py_UCS1)(byte - 'A') < 26) | (((Py_UCS1)(byte - 0xC0) < 31) & (byte != 0xD7));
    to[i] = is_capital ? byte + 32 : byte;
  }
  return lower;
}

static inline bool append_part(PyObject *list, PyObject *text, const Py_UCS1 *first,
                               const Py_UCS1 *end) {
  PyObject *part = PyUnicode_IS_ASCII(text)
                       ? _PyUnicode_FromASCII((const char *)first, end - first)
                       : PyUnicode_FromKindAndData(PyUnicode_1BYTE_KIND, first, end - first);
  return part && _PyList_AppendTakeRef((PyListObject *)list, part) == 0;
}

PyObject *fast_split_lines(PyObject *text, bool keeps_ends) {
  if (PyUnicode_KIND(text) != PyUnicode_1BYTE_KIND) return NULL;
  const Py_UCS1 *first = PyUnicode_1BYTE_DATA(text), *last = first + PyUnicode_GET_LENGTH(text);
  PyObject *lines = PyList_New(0);
  while (lines && first < last) {
    const Py_UCS1 *end = fast_find_special(first, '\n', '\n');
    while (*end != '\n' && end < last && !_PyUnicode_IsLinebreak(*end))
      end = fast_find_special(end + 1, '\n', '\n');
    const Py_UCS1 *next = end + (end < last) + (end[0] == '\r' && end[1] == '\n');
    if (!append_part(lines, text, first, keeps_ends ? next : end)) Py_CLEAR(lines);
    first = next;
  }
  return lines ? lines : fast_decline();
}
