# What the host needs on AMLA_TARGET, a zig target. Without one, zig would build for this very
# processor and C library.
if(NOT AMLA_TARGET)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import platform; print(platform.machine(), end='')"
                  OUTPUT_VARIABLE machine COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE arm64 aarch64 machine ${machine})
  if(CMAKE_HOST_APPLE)
    set(AMLA_TARGET ${machine}-macos.11.0)
  elseif(EXISTS /etc/alpine-release)
    set(AMLA_TARGET ${machine}-linux-musl)
  else()
    set(AMLA_TARGET ${machine}-linux-gnu.2.28)
  endif()
endif()
set(HOST_TARGET -target ${AMLA_TARGET})

execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.abiflags, end='')"
  OUTPUT_VARIABLE abi_flags COMMAND_ERROR_IS_FATAL ANY)
if(abi_flags MATCHES t)
  message(FATAL_ERROR "amla-sandbox needs CPython's stable ABI, which a free-threaded build lacks.")
endif()

# Python's headers suit every target, but for pyconfig.h.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
  OUTPUT_VARIABLE python_include COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS ${python_include}/Python.h)
  message(FATAL_ERROR "Python's headers are not in ${python_include}. On Debian, install python3-dev.")
endif()
file(COPY ${python_include}/ DESTINATION ${GENERATED}/python PATTERN pyconfig*.h EXCLUDE)
configure_file(cmake/pyconfig.h ${GENERATED}/python/pyconfig.h COPYONLY)
add_library(python_api INTERFACE)
target_include_directories(python_api SYSTEM INTERFACE ${GENERATED}/python)

set(EXTENSION_SUFFIX .abi3.so)
if(AMLA_TARGET MATCHES macos)
  target_link_options(python_api INTERFACE "SHELL:-undefined dynamic_lookup")
elseif(AMLA_TARGET MATCHES windows)
  set(EXTENSION_SUFFIX .pyd)
  set(CMAKE_SHARED_LIBRARY_SUFFIX .dll)
  set(CMAKE_EXECUTABLE_SUFFIX .exe)
  set(SYSTEM_LIBRARIES advapi32 bcrypt)
  set(SYSTEM_FLAGS -include ${PROJECT_SOURCE_DIR}/host/windows/prelude.h)

  # An import library for python3.dll, from every name in the headers. Only those used are linked.
  file(GLOB headers ${python_include}/*.h)
  foreach(header ${headers})
    file(READ ${header} text)
    string(REGEX MATCHALL "_?Py[A-Za-z0-9_]+" names "${text}")
    list(APPEND exports ${names})
  endforeach()
  list(REMOVE_DUPLICATES exports)
  list(JOIN exports "\n" exports)
  file(WRITE ${GENERATED}/python3.def "LIBRARY python3.dll\nEXPORTS\n${exports}\n")
  execute_process(COMMAND ${ZIG_FOLDER}/zig dlltool -m i386:x86-64 -d python3.def -l python3.lib
                  WORKING_DIRECTORY ${GENERATED} COMMAND_ERROR_IS_FATAL ANY)
  target_link_libraries(python_api INTERFACE ${GENERATED}/python3.lib)
endif()
