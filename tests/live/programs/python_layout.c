// Prints the row of src/wire/python_layouts.def that the CPython headers on the include path call for.
#define Py_BUILD_CORE
#include <Python.h>
#include <stddef.h>
#include <stdio.h>

#if PY_MINOR_VERSION == 10
#include <frameobject.h>
#elif PY_MINOR_VERSION < 14
#include <internal/pycore_frame.h>
#else
#include <internal/pycore_interpframe_structs.h>
#endif

#define AT(type, field) (int)offsetof(type, field)
#define NONE (-1)

#if PY_MINOR_VERSION == 10
#define THREAD AT(PyThreadState, frame), NONE
#define FRAME AT(PyFrameObject, f_back), AT(PyFrameObject, f_code), AT(PyFrameObject, f_lasti), NONE
#elif PY_MINOR_VERSION < 13
#define THREAD AT(PyThreadState, cframe), AT(_PyCFrame, current_frame)
#define FRAME_OF(type) AT(type, previous), AT(type, f_code), AT(type, prev_instr), AT(type, owner)
#else
#define THREAD AT(PyThreadState, current_frame), NONE
#define FRAME_OF(type) AT(type, previous), AT(type, f_executable), AT(type, instr_ptr), AT(type, owner)
#endif

#if PY_MINOR_VERSION == 10
#define CODE AT(PyCodeObject, co_name), AT(PyCodeObject, co_code), (int)sizeof(PyCodeObject)
#else
#define FRAME FRAME_OF(_PyInterpreterFrame)
#define CODE AT(PyCodeObject, co_qualname), AT(PyCodeObject, co_code_adaptive), AT(PyCodeObject, co_code_adaptive)
#endif

#if PY_MINOR_VERSION < 12
#define VERSION NONE
#else
#define VERSION AT(PyCodeObject, co_version)
#endif

// What the probe takes to be the same in every version.
_Static_assert(AT(PyObject, ob_type) == 8 && AT(PyVarObject, ob_size) == 16, "objects");
_Static_assert(AT(PyTypeObject, tp_basicsize) == 32 && AT(PyBytesObject, ob_sval) == 32, "types and bytes");
_Static_assert(AT(PyASCIIObject, length) == 16 && AT(PyASCIIObject, state) == 32, "strings");
#if PY_MINOR_VERSION > 10
_Static_assert(FRAME_OWNED_BY_THREAD < 3 && FRAME_OWNED_BY_GENERATOR < 3 && FRAME_OWNED_BY_FRAME_OBJECT < 3, "owners");
#endif

int main(void) {
  const int row[] = {PY_MINOR_VERSION,
                     THREAD,
                     FRAME,
                     CODE,
                     AT(PyCodeObject, co_filename),
                     AT(PyCodeObject, co_firstlineno),
                     AT(PyCodeObject, co_linetable),
                     VERSION,
                     (int)sizeof(PyASCIIObject),
                     (int)sizeof(PyCompactUnicodeObject)};
  for (size_t at = 0; at < sizeof row / sizeof row[0]; ++at) printf("%d ", row[at]);

  PyASCIIObject text = {0};
  text.state.kind = 4;
  text.state.compact = text.state.ascii = 1;
  return *(unsigned char*)&text.state != (4 << 2 | 1 << 5 | 1 << 6);
}
