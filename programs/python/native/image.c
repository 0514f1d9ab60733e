// Sandboxes share the image's pages until they write to them, and each such page costs a fault and
// room in every snapshot. So its objects keep no counts, and new ones are not put between them.
#include "native.h"

#include "pycore_gc.h"
#include "pycore_interp.h"
#include "pycore_object.h"

static int make_immortal(PyObject *object, void *unused) {
  if (_Py_IsImmortal(object)) return 0;
  object->ob_refcnt = _Py_IMMORTAL_REFCNT;
  if (PyCode_Check(object)) {
    PyCodeObject *code = (PyCodeObject *)object;
    PyObject *parts[] = {code->co_consts, code->co_names,    code->co_localsplusnames,
                         code->co_name,   code->co_qualname, code->co_filename};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(parts); i++) make_immortal(parts[i], unused);
  } else if (PyObject_IS_GC(object) && !PyObject_GC_IsTracked(object)) {
    Py_TYPE(object)->tp_traverse(object, make_immortal, unused);
  }
  return 0;
}

static int make_family_immortal(PyObject *object, void *unused) {
  make_immortal(object, unused);
  Py_TYPE(object)->tp_traverse(object, make_immortal, unused);
  return 1;
}

static void fill_used_pools(void) {
  poolp *used = PyInterpreterState_Get()->obmalloc->pools.used;
  for (unsigned size_class = 0; size_class < NB_SMALL_SIZE_CLASSES; size_class++)
    while (used[2 * size_class] != used[2 * size_class]->nextpool)
      (void)PyObject_Malloc(INDEX2SIZE(size_class));
}

void image_seal(void) {
  PyGC_Collect();
  PyUnstable_GC_VisitObjects(make_family_immortal, NULL);
  _PyGC_Freeze(PyInterpreterState_Get());
  fill_used_pools();
}
