"""What sysconfig would read from CPython's Makefile."""

build_time_vars = {
    "ABIFLAGS": "",
    "BINDIR": "/usr/bin",
    "EXE": "",
    "EXT_SUFFIX": ".so",
    "HAVE_GETRANDOM": 1,
    "HOST_GNU_TYPE": "wasm32-unknown-linux-musl",
    "LDVERSION": "3.13",
    "LIBDEST": "/usr/lib/python3.13",
    "LIBDIR": "/usr/lib",
    "MACHDEP": "linux",
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "SIZEOF_VOID_P": 4,
    "TZPATH": "",
    "VERSION": "3.13",
    "WITH_DOC_STRINGS": 1,
    "WITH_PYMALLOC": 1,
    "exec_prefix": "/usr",
    "prefix": "/usr",
}
