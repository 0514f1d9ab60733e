# The second Python image. `make pandas` builds it, and nothing else does: see docs/pandas.md.
set(SOURCES ${PROJECT_SOURCE_DIR}/build/pandas/sources)
set(TOOLS ${CMAKE_CURRENT_SOURCE_DIR}/tools)
set(HERE ${CMAKE_CURRENT_BINARY_DIR})
set(PYTHON ${PROJECT_SOURCE_DIR}/programs/python)
set(RUN ${CMAKE_COMMAND} -E env PYTHONPATH=${PROGRAM_TOOLS}:${PYTHON} ${Python_EXECUTABLE})
set(LIBC ${ZIG_FOLDER}/lib/libc)

# What the compiler of tools/compiler.py is told. It is clang itself, without zig's defaults.
file(CONFIGURE OUTPUT clang CONTENT "#!/bin/sh\nexec '@ZIG_FOLDER@/zig' clang \"$@\"\n" @ONLY)
file(CHMOD ${HERE}/clang PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(C_FLAGS --target=wasm32 -nostdinc -mcpu=lime1 -msimd128 -mno-bulk-memory-opt -O2 -fwrapv
    -fsigned-char -fno-math-errno -Werror=incompatible-pointer-types -Wno-psabi
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -D_GNU_SOURCE -D__unix__ -D__amla__
    -include ${RUNTIME}/include/thread_locals.h -I${PYTHON} -I${CMAKE_CURRENT_SOURCE_DIR}/native
    -isystem ${THIRD_PARTY}/python/Include -isystem ${LIBC}/include/riscv32-linux-musl
    -isystem ${LIBC}/include/generic-musl -isystem ${ZIG_FOLDER}/lib/include)
set(CXX_SETTINGS ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS=1 HAS_THREAD_API_PTHREAD=1
    HAS_MONOTONIC_CLOCK=1 HAS_TERMINAL=1 HAS_MUSL_LIBC=1 HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0
    HAS_FILESYSTEM=0 HAS_RANDOM_DEVICE=1 HAS_LOCALIZATION=1 HAS_UNICODE=1 HAS_WIDE_CHARACTERS=1
    PSTL_BACKEND_SERIAL HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE DISABLE_VISIBILITY_ANNOTATIONS)
list(TRANSFORM CXX_SETTINGS PREPEND -D_LIBCPP_)
set(CXX_FLAGS -isystem ${ZIG_FOLDER}/lib/libcxx/include -isystem ${ZIG_FOLDER}/lib/libcxxabi/include
    ${CXX_SETTINGS})
set(SETTINGS ${HERE}/settings.txt)
file(CONFIGURE OUTPUT ${SETTINGS} CONTENT "zig;@ZIG_FOLDER@/zig\nclang;@HERE@/clang\nc;@C_FLAGS@
c++;@CXX_FLAGS@\nlibraries;@HERE@/libc.a\n" @ONLY)

# The rest of the C library's mathematics.
file(GLOB MATHS ${LIBC}/musl/src/math/*.c ${LIBC}/musl/src/complex/*.c)
get_target_property(MUSL_HAS musl SOURCES)
list(REMOVE_ITEM MATHS ${MUSL_HAS})
list(FILTER MATHS EXCLUDE REGEX "/(sqrt|rint|ceil|trunc)\\.c$")
program_library(pandas_maths ${MATHS})
get_directory_property(MUSL_FLAGS DIRECTORY ${RUNTIME} DEFINITION MUSL_FLAGS)
target_compile_options(pandas_maths BEFORE PRIVATE ${MUSL_FLAGS})
target_compile_options(pandas_maths PRIVATE -w -std=c99 -U_GNU_SOURCE -D_XOPEN_SOURCE=700)

file(GLOB NATIVE_SOURCES CONFIGURE_DEPENDS native/*.c)
program_library(pandas_native ${NATIVE_SOURCES})
target_compile_options(pandas_native PRIVATE ${WARNINGS})
target_link_libraries(pandas_native PRIVATE cpython_headers)

# For meson's checks of which functions there are.
set(C_LIBRARY program_runtime musl pandas_maths)
list(TRANSFORM C_LIBRARY REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
file(GENERATE OUTPUT libc.objects CONTENT "\"$<JOIN:${objects},\"\n\">\"\n")
add_custom_command(OUTPUT libc.a DEPENDS ${C_LIBRARY}
                   COMMAND ${RUN} ${TOOLS}/archive_libc.py libc.a @libc.objects VERBATIM)

# library(NAME AFTER name... OPTIONS option...)
function(library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "AFTER;OPTIONS")
  list(TRANSFORM ARG_AFTER APPEND .built)
  file(GLOB patches ${PROJECT_SOURCE_DIR}/patches/${name}/*.patch)
  add_custom_command(
    OUTPUT ${name}.built
    COMMAND ${RUN} ${TOOLS}/build_library.py ${name} ${SOURCES} ${SETTINGS} ${ARG_OPTIONS}
    DEPENDS libc.a tools/build_library.py ${ARG_AFTER} ${patches} ${SETTINGS} ${PYTHON}/pyconfig.h ${THIRD_PARTY}/python/.fingerprint
            ${PROJECT_SOURCE_DIR}/build-support/sources.toml
    COMMENT "Building ${name}"
    USES_TERMINAL VERBATIM)
endfunction()

# Each round of a loop has a check for the timeout, so it does more in each.
library(numpy OPTIONS -Dblas=none -Dlapack=none -Dcpu-baseline=none -Dcpu-dispatch=none
        -Ddisable-highway=true "-Dc_args=-mllvm -force-vector-interleave=4")
library(pandas AFTER numpy)

set(patches freetype kiwisolver matplotlib pillow pybind11)
list(TRANSFORM patches REPLACE ".+" "${PROJECT_SOURCE_DIR}/patches/\\0/*.patch")
file(GLOB patches ${patches})
add_custom_command(
  OUTPUT charts.built
  COMMAND ${RUN} ${TOOLS}/build_charts.py ${SOURCES} ${SETTINGS} ${ZLIB_HEADERS}
  DEPENDS pandas.built ${patches} tools/build_charts.py native/exceptions.cpp native/exceptions.h
  COMMENT "Building matplotlib"
  USES_TERMINAL VERBATIM)

add_custom_command(
  OUTPUT modules.c modules.objects
  COMMAND ${RUN} ${TOOLS}/isolate.py modules.c modules.objects
  DEPENDS charts.built tools/isolate.py tools/handlers.py tools/exceptions.py
  VERBATIM)
program_library(pandas_modules ${HERE}/modules.c)
target_include_directories(pandas_modules PRIVATE native)
target_link_libraries(pandas_modules PRIVATE cpython_headers)

# The plain Python compiles the packages, and its library is the start of this one's.
set(PLAIN ${CMAKE_BINARY_DIR}/programs/python)
add_custom_command(
  OUTPUT packages.data
  COMMAND ${RUN} ${TOOLS}/compile_packages.py ${PLAIN}/python.linked.wasm ${SOURCES} packages.data
  DEPENDS python_program charts.built tools/compile_packages.py
  COMMENT "Compiling the Python of numpy, pandas and matplotlib"
  VERBATIM)
file(GLOB_RECURSE GLUE CONFIGURE_DEPENDS library/*.py)
add_custom_command(
  OUTPUT library.data
  COMMAND ${RUN} ${TOOLS}/extend_library.py ${PLAIN}/python.linked.wasm ${PLAIN}/library.data
          packages.data library.data
  DEPENDS python_program ${PLAIN}/library.data packages.data ${GLUE} tools/extend_library.py
  VERBATIM)

foreach(name PYTHON_LIBRARIES PYTHON_LINK_OPTIONS PYTHON_STACK)
  get_directory_property(${name} DIRECTORY ${PYTHON} DEFINITION ${name})
endforeach()
add_program(python-pandas ADDON
            LIBRARIES pandas_native pandas_modules ${PYTHON_LIBRARIES} pandas_maths
            LINK_OPTIONS ${PYTHON_LINK_OPTIONS} --no-demangle --fatal-warnings @modules.objects charts/cxx.a
            AFTER_LINK ${RUN} ${TOOLS}/exceptions.py python-pandas.linked.wasm
            BARRIERS ${PYTHON}/barriers.txt barriers.txt DATA ${HERE}/library.data STACK ${PYTHON_STACK})
