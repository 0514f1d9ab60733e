# CPython's own files, as the libraries in CPYTHON_LIBRARIES.
set(CPYTHON ${THIRD_PARTY}/python)

file(GLOB CORE RELATIVE ${CPYTHON} ${CPYTHON}/Objects/*.c ${CPYTHON}/Python/*.c ${CPYTHON}/Parser/*.c
     ${CPYTHON}/Parser/*/*.c)
list(FILTER CORE EXCLUDE REGEX
     "/(.*bytecodes|dup2|dynload_.*|emscripten_.*|frozen.*|jit|optimizer.*|gc_free_threading)\\.c$")
list(APPEND CORE Modules/gcmodule.c Modules/getbuildinfo.c)

# These ask which system calls there are.
set(SYSTEM faulthandler fcntlmodule grpmodule mmapmodule posixmodule pwdmodule resource selectmodule
    signalmodule termios timemodule)
set(SYSTEM_HAS
    GRP_H POLL_H SPAWN_H SYSEXITS_H SYS_FILE_H SYS_IOCTL_H SYS_MMAN_H SYS_RESOURCE_H SYS_STATVFS_H
    SYS_SYSMACROS_H SYS_TIMES_H SYS_UIO_H SYS_UTSNAME_H SYS_WAIT_H TERMIOS_H UTIME_H
    DEVICE_MACROS DIRENT_D_TYPE STRUCT_PASSWD_PW_GECOS STRUCT_PASSWD_PW_PASSWD WORKING_TZSET
    ALARM CHMOD CHOWN CLOCK_NANOSLEEP DIRFD DUP2 DUP3 EXECV FACCESSAT FCHDIR FCHMOD FCHMODAT FCHOWN
    FCHOWNAT FDATASYNC FDOPENDIR FLOCK FSTATAT FSTATVFS FSYNC FUTIMENS GETEGID GETEUID GETGID GETGRENT
    GETGROUPS GETITIMER GETLOGIN GETPAGESIZE GETPGID GETPGRP GETPPID GETPWENT GETPWUID GETRUSAGE GETUID
    KILL KILLPG LCHOWN LINK LINKAT LOCKF LSTAT MAKEDEV MKDIRAT MKTIME MMAP NANOSLEEP OPENAT OPENDIR
    PAUSE PIPE PIPE2 POLL POSIX_SPAWN POSIX_SPAWNP PREAD PWRITE READLINKAT READV RENAMEAT SETITIMER
    SIGFILLSET SIGINTERRUPT SIGPENDING STATVFS STRFTIME STRSIGNAL SYMLINK SYMLINKAT SYNC SYSCONF SYSTEM
    POSIX_SPAWN_FILE_ACTIONS_ADDCLOSEFROM_NP TIMEGM TIMES TRUNCATE UMASK UNAME UNLINKAT UTIMENSAT UTIMES WAIT WAITPID WRITEV)

set(MODULES
    _abc _asynciomodule _bisectmodule _bz2module _codecsmodule _collectionsmodule _contextvarsmodule _csv
    _datetimemodule _elementtree _functoolsmodule _heapqmodule _json _localemodule _lsprof _lzmamodule
    _opcode _operator _pickle _queuemodule _randommodule _stat _statisticsmodule _struct _suggestions
    _sysconfig _threadmodule _tracemalloc _typingmodule _weakref _zoneinfo arraymodule atexitmodule
    binascii cmathmodule errnomodule itertoolsmodule mathmodule md5module pyexpat rotatingtree sha1module
    sha2module sha3module symtablemodule unicodedata zlibmodule
    _blake2/blake2module _blake2/blake2b_impl _blake2/blake2s_impl _decimal/_decimal _sre/sre
    expat/xmlparse expat/xmlrole expat/xmltok)
list(TRANSFORM SYSTEM REPLACE ".+" "Modules/\\0.c")
list(TRANSFORM MODULES REPLACE ".+" "Modules/\\0.c")
foreach(folder _decimal/libmpdec _hacl _io _sqlite cjkcodecs)
  file(GLOB files RELATIVE ${CPYTHON} ${CPYTHON}/Modules/${folder}/*.c)
  list(FILTER files EXCLUDE REGEX "/(bench.*|mpsignal|winconsoleio)\\.c$")
  list(APPEND MODULES ${files})
endforeach()

# Only what runs for each token, instruction, item or byte is compiled for speed.
set(HOT
    abstract bltinmodule boolobject bytesobject call ceval classobject descrobject dictobject dtoa
    enumobject errors floatobject formatter_unicode frame frameobject funcobject gc genobject getargs
    iterobject listobject bytes_methods modsupport longobject marshal methodobject object obmalloc pegen pyhash pystate pystrtod
    rangeobject setobject sliceobject tupleobject typeobject unicodectype unicodeobject
    action_helpers assemble compile flowgraph instruction_sequence lexer parser pyarena symtable
    _bisectmodule _collectionsmodule _csv _datetimemodule _heapqmodule _json _operator basearith bufferedio binascii
    itertoolsmodule mathmodule sre stringio textio Hacl_Hash_MD5 Hacl_Hash_SHA1 Hacl_Hash_SHA2)
list(JOIN HOT "|" HOT)
set(COLD ${CORE} ${SYSTEM} ${MODULES})
list(FILTER COLD EXCLUDE REGEX "/(${HOT})\\.c$")
list(TRANSFORM COLD PREPEND ${CPYTHON}/)
set_property(SOURCE ${COLD} PROPERTY COMPILE_OPTIONS -Xclang -Os -fno-vectorize -fno-slp-vectorize)
# A call costs much more than on a real processor, so the linker inlines among these.
set(INLINED ${CORE} ${MODULES})
list(FILTER INLINED INCLUDE REGEX "/(${HOT})\\.c$")
list(FILTER INLINED EXCLUDE REGEX "/(basearith|binascii|ceval|dtoa|marshal|Hacl_.*)\\.c$")
list(TRANSFORM INLINED PREPEND ${CPYTHON}/)
set_property(SOURCE ${INLINED} PROPERTY COMPILE_OPTIONS -flto=thin)
# Once inlined, a function is no barrier, and all that call these could then pause.
set(ALLOCATORS PyMem_Calloc PyMem_Realloc PyMem_RawCalloc PyMem_RawRealloc PyObject_Calloc
    PyObject_Realloc _PyObject_VirtualAlloc _PyObject_VirtualFree)
list(TRANSFORM ALLOCATORS REPLACE ".+" "-mllvm=-force-attribute=\\0:noinline")
set_property(SOURCE ${CPYTHON}/Objects/obmalloc.c APPEND PROPERTY COMPILE_OPTIONS ${ALLOCATORS})

add_library(cpython_headers INTERFACE)
target_include_directories(cpython_headers INTERFACE .)
target_include_directories(cpython_headers SYSTEM INTERFACE ${CPYTHON}/Include ${CPYTHON}/Include/internal)
target_compile_definitions(cpython_headers INTERFACE NDEBUG)
target_compile_options(cpython_headers INTERFACE -fwrapv)

shared_library(cpython_core python ${CORE})
target_compile_definitions(cpython_core PRIVATE Py_BUILD_CORE)

shared_library(cpython_system python ${SYSTEM})
list(TRANSFORM SYSTEM_HAS PREPEND HAVE_)
target_compile_definitions(cpython_system PRIVATE Py_BUILD_CORE_BUILTIN MAJOR_IN_SYSMACROS PYPTHREAD_SIGMASK HAVE_SIGSET_T ${SYSTEM_HAS})
set_property(SOURCE ${CPYTHON}/Modules/posixmodule.c APPEND PROPERTY COMPILE_OPTIONS
             -include${RUNTIME}/include/program.h)

shared_library(cpython_modules python ${MODULES})
target_compile_definitions(cpython_modules PRIVATE Py_BUILD_CORE_BUILTIN CONFIG_32 ANSI)
target_include_directories(cpython_modules PRIVATE ${CPYTHON}/Modules/_decimal/libmpdec
                           ${CPYTHON}/Modules/_hacl/include ${CPYTHON}/Modules/expat ${ZLIB_HEADERS}
                           ${THIRD_PARTY}/bzip2 ${THIRD_PARTY}/sqlite ${THIRD_PARTY}/xz/liblzma/api)

file(GLOB FAST_PATHS CONFIGURE_DEPENDS fast/*.c)
program_library(cpython_fast ${FAST_PATHS})
target_compile_options(cpython_fast PRIVATE ${WARNINGS} -flto=thin)
target_compile_definitions(cpython_fast PRIVATE Py_BUILD_CORE_BUILTIN)

set(CPYTHON_LIBRARIES cpython_core cpython_system cpython_modules cpython_fast)
foreach(library ${CPYTHON_LIBRARIES})
  target_link_libraries(${library} PRIVATE cpython_headers)
endforeach()
