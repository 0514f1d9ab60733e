# The guest with allocations that fail on request, for tests/test_failing_allocations.py.
add_library(failing_main OBJECT EXCLUDE_FROM_ALL tests/native/failing_guest.c)
set_target_properties(failing_main PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(failing_main PRIVATE guest_objects)
set(WRAPPED malloc calloc realloc memory_realloc_clean heap_alloc_slow)
list(TRANSFORM WRAPPED PREPEND --wrap=)
# The linker keeps the first of two definitions.
add_custom_command(
  OUTPUT failing_guest.wasm
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/build-support/link_guest.py
          failing_unbooted.wasm ${WRAPPED} $<TARGET_OBJECTS:failing_main> ${GUEST_OBJECTS}
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/build-support/make_image.py
          failing_unbooted.wasm failing_guest.wasm
  DEPENDS guest.wasm failing_main $<TARGET_OBJECTS:failing_main>
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(failing_guest DEPENDS failing_guest.wasm)
