# Programs: each folder of programs/ with a CMakeLists.txt. See docs/adding-a-program.md.
file(GLOB ALL_PROGRAMS CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/programs
     programs/*/CMakeLists.txt)
list(TRANSFORM ALL_PROGRAMS REPLACE "/.*" "")
list(REMOVE_ITEM ALL_PROGRAMS runtime)
set(AMLA_PROGRAMS all CACHE STRING "The programs to build, with spaces between them, or all")
string(REPLACE " " ";" PROGRAMS "${AMLA_PROGRAMS}")
if(PROGRAMS STREQUAL all)
  set(PROGRAMS ${ALL_PROGRAMS})
endif()

set(RUNTIME ${PROJECT_SOURCE_DIR}/programs/runtime)
set(PROGRAM_TOOLS ${PROJECT_SOURCE_DIR}/build-support)
# The headers are musl's for riscv32, whose types are laid out as wasm32's are.
set(PROGRAM_FLAGS -target wasm32-freestanding -fhosted -mcpu=lime1+simd128 -O2 -g0
    -fno-stack-protector -fno-math-errno -mno-bulk-memory-opt -D__unix__ -D__amla__
    "SHELL:-include ${RUNTIME}/include/thread_locals.h"
    "SHELL:-isystem ${ZIG_FOLDER}/lib/libc/include/riscv32-linux-musl"
    "SHELL:-isystem ${ZIG_FOLDER}/lib/libc/include/generic-musl"
    "SHELL:-isystem ${ZIG_FOLDER}/lib/include")
# zig turns a plain -Oz into -Os.
set(PROGRAM_FOR_SIZE "SHELL:-Xclang -Oz" -fno-vectorize -fno-slp-vectorize)

# program_library(TARGET SOURCE...): an object library that is compiled for a program.
function(program_library target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_compile_options(${target} PRIVATE ${PROGRAM_FLAGS})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${RUNTIME}/include)
endfunction()

# add_program(NAME LIBRARIES target... [BARRIERS file...] [DATA file] [STACK bytes]
#             [LINK_OPTIONS option...] [AFTER_LINK command...] [FOR_TESTS | ADDON])
#
# Links NAME.linked.wasm in the current build folder, lets it pause, boots it, and puts NAME.wasm
# beside guest.wasm. The command that makes DATA may depend on NAME.linked.wasm.
function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "FOR_TESTS;ADDON" "DATA;STACK"
                        "AFTER_LINK;BARRIERS;LIBRARIES;LINK_OPTIONS")
  if(NOT ARG_STACK)
    set(ARG_STACK 1048576)
  endif()
  set(libraries ${ARG_LIBRARIES} program_runtime musl)
  list(TRANSFORM libraries REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  # The command line would be too long for them.
  set(object_list ${CMAKE_CURRENT_BINARY_DIR}/${name}.objects)
  file(GENERATE OUTPUT ${object_list} CONTENT "\"$<JOIN:${objects},\"\n\">\"\n")
  add_custom_command(
    OUTPUT ${name}.linked.wasm
    COMMAND ${Python_EXECUTABLE} ${PROGRAM_TOOLS}/link_program.py ${name}.linked.wasm ${ARG_STACK}
            ${ARG_LINK_OPTIONS} @${object_list}
    COMMAND ${ARG_AFTER_LINK}
    DEPENDS ${PROGRAM_TOOLS}/link_program.py ${PROGRAM_TOOLS}/link_guest.py ${object_list}
            ${libraries} ${objects}
    COMMENT "Linking ${name}"
    COMMAND_EXPAND_LISTS VERBATIM)

  set(barriers ${RUNTIME}/barriers.txt)
  foreach(file ${ARG_BARRIERS})
    cmake_path(ABSOLUTE_PATH file)
    list(APPEND barriers ${file})
  endforeach()
  add_custom_command(
    OUTPUT ${name}.pausing.wasm
    COMMAND ${Python_EXECUTABLE} ${PROGRAM_TOOLS}/make_pausable.py ${name}.linked.wasm
            ${name}.pausing.wasm ${barriers}
    DEPENDS ${name}.linked.wasm ${barriers} ${PROGRAM_TOOLS}/make_pausable.py ${WASM_TOOLS}
    COMMENT "Letting ${name} pause"
    VERBATIM)

  set(module ${CMAKE_BINARY_DIR}/${name}.wasm)
  if(ARG_FOR_TESTS)
    set(module ${CMAKE_BINARY_DIR}/for_tests/${name}.wasm)
  elseif(ARG_ADDON)
    set(module ${CMAKE_CURRENT_BINARY_DIR}/${name}.wasm)
  endif()
  add_custom_command(
    OUTPUT ${module}
    COMMAND ${Python_EXECUTABLE} ${PROGRAM_TOOLS}/boot_program.py ${name}.pausing.wasm ${module} ${ARG_DATA}
    DEPENDS ${name}.pausing.wasm ${ARG_DATA} ${PROGRAM_TOOLS}/boot_program.py ${WASM_TOOLS}
    COMMENT "Booting ${name} into its ready image"
    VERBATIM)

  if(ARG_FOR_TESTS OR ARG_ADDON)
    add_custom_target(${name}_program DEPENDS ${module})
  elseif(SKBUILD)
    add_custom_target(${name}_program ALL DEPENDS ${module})
    # A release builds the modules once, and every wheel takes them from the folder of AMLA_GUEST.
    cmake_path(REPLACE_FILENAME AMLA_GUEST ${name}.wasm OUTPUT_VARIABLE shipped)
    install(FILES ${shipped} DESTINATION amla_sandbox)
  else()
    add_custom_command(OUTPUT ${PACKAGE}/${name}.wasm DEPENDS ${module}
                       COMMAND ${CMAKE_COMMAND} -E copy ${module} ${PACKAGE}/${name}.wasm)
    add_custom_target(${name}_program ALL DEPENDS ${PACKAGE}/${name}.wasm)
  endif()
endfunction()

add_subdirectory(programs/runtime)
include(programs/libraries.cmake)
foreach(program ${PROGRAMS})
  if(NOT program IN_LIST ALL_PROGRAMS)
    message(FATAL_ERROR "There is no program called ${program}. There are: ${ALL_PROGRAMS}")
  endif()
  add_subdirectory(programs/${program})
endforeach()
if(NOT SKBUILD)
  add_subdirectory(tests/programs)
  if(python IN_LIST PROGRAMS)
    add_subdirectory(addons/pandas EXCLUDE_FROM_ALL)
  endif()
endif()
