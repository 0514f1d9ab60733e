# The one build description, for `make` and for the wheel. zig compiles both the guest, to
# WebAssembly, and the host. With AMLA_NATIVE, the system's compiler builds only the guest, as a
# program with sanitizers.
cmake_minimum_required(VERSION 3.26)
option(AMLA_NATIVE "Build the guest natively, with ASan and UBSan" OFF)
option(AMLA_LIBFUZZER "With AMLA_NATIVE and clang, guide the fuzzing programs by coverage" OFF)

# zig takes Linux's flags for every target. Apple's would be added to the guest's as well.
if(CMAKE_HOST_APPLE AND NOT AMLA_NATIVE)
  set(CMAKE_SYSTEM_NAME Linux)
endif()
project(amla LANGUAGES NONE)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
if(NOT AMLA_NATIVE)
  include(cmake/zig.cmake)
endif()
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
endif()
enable_language(C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(WARNINGS -Wall -Wextra -Werror -Wvla -Wno-missing-field-initializers
    $<$<C_COMPILER_ID:Clang>:-Wno-string-concatenation>)
set(GENERATED ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-fsigned-char -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

include(cmake/guest.cmake)
if(AMLA_NATIVE)
  include(cmake/fuzz.cmake)
else()
  include(cmake/host.cmake)
  include(cmake/programs.cmake)
endif()
if(NOT AMLA_NATIVE AND NOT SKBUILD)
  include(cmake/web.cmake)
  include(cmake/failing_guest.cmake)
endif()
