if(AMLA_NATIVE)
  set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
  set(GUEST_FLAGS -O0 -g ${SANITIZERS})
  set(LIBRARY_FLAGS -O1 -g1 -fno-sanitize=undefined)
  if(AMLA_LIBFUZZER)
    # clang alone objects to adding 0 to a null pointer, which any empty Str may do.
    list(APPEND GUEST_FLAGS -O1 -g1 -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
    list(APPEND LIBRARY_FLAGS -fno-sanitize=fuzzer-no-link)
  endif()
else()
  set(WASM -target wasm32-wasi -mcpu=lime1+simd128)
  # Without bulk memory the compiler calls our memcpy, which is quicker for short copies.
  set(GUEST_FLAGS ${WASM} -mno-bulk-memory-opt -O2 -g0 -fno-stack-protector -fno-math-errno
      -fno-unroll-loops)
endif()
include(cmake/third_party.cmake)

file(GLOB_RECURSE JS_LIBRARY CONFIGURE_DEPENDS guest/js/library/*.js)
add_custom_command(
  OUTPUT ${GENERATED}/js_library.inc
  COMMAND ${Python_EXECUTABLE} build-support/embed_js.py guest/js/library ${GENERATED}/js_library.inc
  DEPENDS build-support/embed_js.py ${JS_LIBRARY}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

file(GLOB_RECURSE GUEST_SOURCES CONFIGURE_DEPENDS guest/*.c)
add_library(guest_objects OBJECT ${GUEST_SOURCES} ${GENERATED}/js_library.inc ${GUEST_GENERATED})
target_include_directories(guest_objects PUBLIC . guest ${GENERATED})
target_compile_options(guest_objects PUBLIC ${GUEST_FLAGS} ${WARNINGS})
target_link_libraries(guest_objects PUBLIC ${GUEST_LIBRARIES})

if(AMLA_NATIVE)
  add_executable(guest tests/native/guest.c tests/native/no_programs.c)
  target_link_libraries(guest PRIVATE guest_objects ${GUEST_LIBRARIES} m)
  target_link_options(guest PRIVATE ${SANITIZERS})
  return()
endif()

include(cmake/optimise.cmake)
set_property(SOURCE guest/lib/base/wasm_string.c guest/lib/base/wasm_malloc.c
             APPEND PROPERTY COMPILE_OPTIONS -fno-builtin)
set(MUSL_SOURCE ${ZIG_FOLDER}/lib/libc/musl/src)
set_property(SOURCE guest/lib/text/wasm_iconv.c
             APPEND PROPERTY COMPILE_OPTIONS -isystem${MUSL_SOURCE} -isystem${MUSL_SOURCE}/internal)
file(GLOB WASM_TOOLS CONFIGURE_DEPENDS build-support/wasm/*.py)
set(ABI_FILES abi/abi.h build-support/abi_header.py)
set(GUEST_TARGETS guest_objects ${GUEST_LIBRARIES})
list(TRANSFORM GUEST_TARGETS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE GUEST_OBJECTS)
add_custom_command(
  OUTPUT unbooted.wasm
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/build-support/link_guest.py unbooted.wasm
          ${GUEST_OBJECTS}
  DEPENDS build-support/link_guest.py ${ABI_FILES} ${GUEST_TARGETS} ${GUEST_OBJECTS}
  COMMENT "Linking the guest"
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_command(
  OUTPUT guest.wasm
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/build-support/make_image.py unbooted.wasm guest.wasm
  DEPENDS unbooted.wasm build-support/make_image.py ${WASM_TOOLS} ${ABI_FILES}
  COMMENT "Booting the guest into its ready image")
add_custom_target(guest ALL DEPENDS guest.wasm)
