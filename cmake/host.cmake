# libamla, the Python extension over it, and the C example.
include(cmake/platform.cmake)
set(HOST_FLAGS ${HOST_TARGET} -O2 -g0 -fPIC -fvisibility=hidden)
include(cmake/host_objects.cmake)

file(GLOB EXTENSION_SOURCES CONFIGURE_DEPENDS python/native/*.c)
add_library(extension MODULE ${EXTENSION_SOURCES})
set_target_properties(extension PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX ${EXTENSION_SUFFIX})
target_link_libraries(extension PRIVATE ${HOST_LIBRARIES} python_api)

set(PACKAGE ${PROJECT_SOURCE_DIR}/python/amla_sandbox)
if(SKBUILD)
  set(PACKAGE ${CMAKE_BINARY_DIR})
endif()
include(cmake/constants.cmake)
write_constants(${PACKAGE}/_abi.py)

if(SKBUILD)
  install(FILES ${PACKAGE}/_abi.py DESTINATION amla_sandbox)
  target_link_options(extension PRIVATE -s)
  install(TARGETS extension DESTINATION amla_sandbox)
  set(AMLA_GUEST ${CMAKE_BINARY_DIR}/guest.wasm CACHE FILEPATH "The module that goes in the wheel")
  install(FILES ${AMLA_GUEST} DESTINATION amla_sandbox)
  file(GLOB NOTICES ${THIRD_PARTY}/*/NOTICE.txt)
  foreach(notice ${NOTICES})
    cmake_path(GET notice PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    install(FILES ${notice} DESTINATION amla_sandbox/notices RENAME ${name}.txt)
  endforeach()
  install(FILES ${ZIG_FOLDER}/lib/libc/wasi/LICENSE-MIT DESTINATION amla_sandbox/notices RENAME wasi-libc.txt)
  install(FILES ${ZIG_FOLDER}/lib/libc/musl/COPYRIGHT DESTINATION amla_sandbox/notices RENAME musl.txt)
  install(FILES ${ZIG_FOLDER}/LICENSE DESTINATION amla_sandbox/notices RENAME zig.txt)
  install(FILES docs/licences.md DESTINATION amla_sandbox/notices RENAME README.md)
  # For the locale files, which are drawn from the Unicode CLDR.
  install(FILES guest/js/library/internal/locales/LICENSE.txt DESTINATION amla_sandbox/notices
          RENAME unicode.txt)
  if(AMLA_TARGET MATCHES windows)
    install(FILES ${ZIG_FOLDER}/lib/libc/mingw/COPYING DESTINATION amla_sandbox/notices RENAME mingw-w64.txt)
  endif()
  return()
endif()

# In a checkout, the package is used where it lies.
set_target_properties(extension PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PACKAGE})
add_custom_command(OUTPUT ${PACKAGE}/guest.wasm DEPENDS guest.wasm
                   COMMAND ${CMAKE_COMMAND} -E copy guest.wasm ${PACKAGE}/guest.wasm)
add_custom_target(package_guest ALL DEPENDS ${PACKAGE}/guest.wasm)

add_library(amla SHARED)
target_link_libraries(amla PRIVATE ${HOST_LIBRARIES})

add_executable(weather examples/c/weather.c)
target_include_directories(weather PRIVATE . host/include)
target_compile_options(weather PRIVATE ${HOST_FLAGS} ${WARNINGS})
target_link_options(weather PRIVATE ${HOST_TARGET} -O2)
target_link_libraries(weather PRIVATE amla)

add_executable(system_check tests/native/system.c)
target_link_libraries(system_check PRIVATE ${HOST_LIBRARIES})
