# The programs that are our own code, as native libraries for tests/fuzz/command.c. These stand in
# for the functions of programs.cmake.
set(PROGRAM_FOR_SIZE "")

function(program_library target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE ${GUEST_FLAGS} -fno-sanitize=nonnull-attribute)
  if(NOT target MATCHES _objects$)
    target_compile_options(${target} PRIVATE ${LIBRARY_FLAGS})
  endif()
  # A program may rely on what musl and 32-bit types allow, which the other build checks.
  target_compile_options(${target} PRIVATE -w)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}
                             ${PROJECT_SOURCE_DIR}/programs/runtime/include)
endfunction()

# command.c has its own version of these.
set(REPLACED exit malloc calloc realloc reallocarray strdup strndup free open fopen fclose opendir
    closedir scandir chdir regcomp regfree setvbuf nanosleep)
# These change something outside the process, so they all fail.
set(REFUSED creat openat mkdir mkdirat mkstemp rmdir unlink unlinkat remove rename renameat
    link linkat symlink symlinkat chmod fchmod fchmodat truncate ftruncate utime utimes utimensat
    futimens kill system posix_spawn posix_spawnp execv execvp execve fork socket)
# libgit2 takes the addresses of these in code that is never run.
list(APPEND REFUSED git_diff_find_similar__calc_similarity git_diff_find_similar__hashsig_for_buf
     git_diff_find_similar__hashsig_for_file git_diff_find_similar__hashsig_free
     git_fetchhead_ref_cmp git_merge_driver__builtin_apply git_merge_driver__text)
list(TRANSFORM REPLACED REPLACE ".+" "LINKER:--wrap=\\0")
list(TRANSFORM REFUSED REPLACE ".+" "LINKER:--defsym=\\0=refuse")

fuzz_program(fuzz_command tests/fuzz/command.c)
set_target_properties(fuzz_command PROPERTIES ENABLE_EXPORTS ON BUILD_RPATH $ORIGIN)
target_compile_options(fuzz_command PRIVATE -O1 -g1 ${WARNINGS})
target_include_directories(fuzz_command PRIVATE . programs/runtime/include)

function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "BARRIERS;STACK" LIBRARIES)
  add_library(fuzzed_${name} MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/fuzz/refuse.c)
  set_target_properties(fuzzed_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
  target_link_libraries(fuzzed_${name} PRIVATE ${ARG_LIBRARIES} m)
  target_link_options(fuzzed_${name} PRIVATE ${REPLACED} ${REFUSED}
                      LINKER:-Bsymbolic,-z,norelro,-z,muldefs)
  add_dependencies(fuzz_command fuzzed_${name})
endfunction()

include(programs/libraries.cmake)
foreach(program curl extras git yq)
  add_subdirectory(programs/${program})
endforeach()

# Of programs/compress, only zstd's front end is ours.
shared_library(zstd_library zstd zstd.c)
target_include_directories(zstd_library SYSTEM PUBLIC ${THIRD_PARTY}/zstd)
target_compile_definitions(zstd_library PRIVATE __EMSCRIPTEN__ ZSTD_NO_INTRINSICS)
target_compile_options(zstd_library PRIVATE -fno-sanitize=all)
program_library(zstd_objects programs/compress/zstd.c)
target_compile_definitions(zstd_objects PRIVATE _GNU_SOURCE zstd_main=main)
target_link_libraries(zstd_objects PRIVATE zstd_library)
add_program(zstd LIBRARIES zstd_objects zstd_library)

target_compile_definitions(git_objects PRIVATE __builtin_wasm_bitmask_i8x16=__builtin_ia32_pmovmskb128)
