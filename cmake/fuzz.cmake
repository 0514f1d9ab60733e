# The programs in tests/fuzz. They are built only when asked for.
function(fuzz_program name)
  add_executable(${name} EXCLUDE_FROM_ALL tests/fuzz/entry.c ${ARGN})
  target_link_options(${name} PRIVATE ${SANITIZERS})
  if(AMLA_LIBFUZZER)
    target_compile_definitions(${name} PRIVATE WITH_LIBFUZZER)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

fuzz_program(fuzz_guest tests/fuzz/guest.c tests/fuzz/programs.c tests/programs/kernel.c)
target_link_libraries(fuzz_guest PRIVATE guest_objects ${GUEST_LIBRARIES} m)

set(HOST_FLAGS ${GUEST_FLAGS})
include(cmake/host_objects.cmake)
set_target_properties(${HOST_LIBRARIES} PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(host_yyjson PRIVATE ${LIBRARY_FLAGS})
target_compile_options(host_regexp PRIVATE ${LIBRARY_FLAGS})
target_compile_options(host_sodium PRIVATE ${LIBRARY_FLAGS})
fuzz_program(fuzz_host tests/fuzz/host.c tests/fuzz/mounts.c tests/fuzz/texts.c tests/fuzz/engine.c
             host/web/unshared.c)
target_link_libraries(fuzz_host PRIVATE ${HOST_LIBRARIES} m)

if(AMLA_LIBFUZZER)
  # The allocator's blocks are laid out for 32-bit pointers.
  fuzz_program(fuzz_allocator tests/fuzz/allocator.c)
  target_include_directories(fuzz_allocator PRIVATE guest)
  target_compile_options(fuzz_allocator PRIVATE -m32 ${GUEST_FLAGS} ${WARNINGS})
  target_link_options(fuzz_allocator PRIVATE -m32)

  include(cmake/fuzz_programs.cmake)
endif()

# The Python extension with the sanitizers, on the real engine, in a copy of the package.
set(SANITIZED ${CMAKE_BINARY_DIR}/sanitized/amla_sandbox)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
  OUTPUT_VARIABLE python_include COMMAND_ERROR_IS_FATAL ANY)
file(GLOB EXTENSION_SOURCES CONFIGURE_DEPENDS host/engine/*.c python/native/*.c)
set_target_properties(${HOST_LIBRARIES} PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(sanitized_extension MODULE EXCLUDE_FROM_ALL ${EXTENSION_SOURCES})
set_target_properties(sanitized_extension PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${SANITIZED} EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(sanitized_extension SYSTEM PRIVATE ${python_include})
target_link_libraries(sanitized_extension PRIVATE ${HOST_LIBRARIES})
target_link_options(sanitized_extension PRIVATE ${SANITIZERS} -Wl,-Bsymbolic)
