# A program that exercises the runtime, and a kernel that has commands for it. `probe_kernel` builds
# both into for_tests/ in the build folder. Neither is shipped.
file(GLOB sources CONFIGURE_DEPENDS probe/*.c)
program_library(probe_objects ${sources})
target_compile_options(probe_objects PRIVATE ${WARNINGS})
add_program(probe LIBRARIES probe_objects BARRIERS probe/barriers.txt
            DATA ${PROJECT_SOURCE_DIR}/LICENSE FOR_TESTS)

set(kernel ${CMAKE_BINARY_DIR}/for_tests/guest.wasm)
add_library(probe_commands OBJECT EXCLUDE_FROM_ALL kernel.c)
set_target_properties(probe_commands PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(probe_commands PRIVATE guest_objects)
add_custom_command(
  OUTPUT ${kernel}
  COMMAND ${Python_EXECUTABLE} ${PROGRAM_TOOLS}/link_guest.py unbooted.wasm --wrap=vfs_boot
          $<TARGET_OBJECTS:probe_commands> ${GUEST_OBJECTS}
  COMMAND ${Python_EXECUTABLE} ${PROGRAM_TOOLS}/make_image.py unbooted.wasm ${kernel}
  DEPENDS guest ${CMAKE_BINARY_DIR}/guest.wasm probe_commands $<TARGET_OBJECTS:probe_commands>
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(probe_kernel DEPENDS ${kernel} probe_program)
