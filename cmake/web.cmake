# The host's portable parts as a second WebAssembly module, for the package in web/.
set(WEB_FLAGS -target wasm32-wasi -O2 -g0 -fno-stack-protector)

add_library(web_regexp OBJECT EXCLUDE_FROM_ALL ${THIRD_PARTY}/regexp/libregexp.c
            ${THIRD_PARTY}/regexp/libunicode.c)
set_target_properties(web_regexp PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(web_regexp SYSTEM PUBLIC ${THIRD_PARTY}/regexp)
target_compile_options(web_regexp PRIVATE ${WEB_FLAGS} -Os -w)

file(GLOB_RECURSE WEB_PORTABLE_SOURCES CONFIGURE_DEPENDS host/agent/*.c host/base/*.c host/gate/*.c
     host/machine/*.c host/mount/*.c host/sandbox/*.c host/state/*.c)
list(FILTER WEB_PORTABLE_SOURCES EXCLUDE REGEX "_posix\\.c$")
add_library(web_portable OBJECT EXCLUDE_FROM_ALL ${WEB_PORTABLE_SOURCES}
            ${THIRD_PARTY}/yyjson/yyjson.c)
set_target_properties(web_portable PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(web_portable PUBLIC . host host/include)
target_include_directories(web_portable SYSTEM PUBLIC ${THIRD_PARTY}/yyjson)
target_compile_definitions(web_portable PUBLIC YYJSON_DISABLE_UTILS=1 yyjson_api=)
target_link_libraries(web_portable PUBLIC web_regexp)
target_compile_options(web_portable PUBLIC ${WEB_FLAGS} ${WARNINGS})

add_library(web_sodium OBJECT EXCLUDE_FROM_ALL ${SODIUM_SOURCES})
set_target_properties(web_sodium PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(web_sodium SYSTEM PUBLIC ${SODIUM}/include/sodium)
target_compile_definitions(web_sodium PUBLIC SODIUM_STATIC PRIVATE CONFIGURED=1 NATIVE_LITTLE_ENDIAN)
target_compile_options(web_sodium PRIVATE ${WEB_FLAGS} -w)
target_link_libraries(web_portable PUBLIC web_sodium)

file(GLOB WEB_SOURCES CONFIGURE_DEPENDS host/web/*.c)
add_executable(web_host EXCLUDE_FROM_ALL ${WEB_SOURCES})
set_target_properties(web_host PROPERTIES OUTPUT_NAME host SUFFIX .wasm)
target_link_libraries(web_host PRIVATE web_portable web_regexp web_sodium)
target_link_options(web_host PRIVATE ${WEB_FLAGS} -mexec-model=reactor -s -Wl,-z,stack-size=524288)

# All that the package takes from this build.
write_constants(${PROJECT_SOURCE_DIR}/web/src/abi.ts)
set(WEB_OUT ${CMAKE_BINARY_DIR}/web)
file(GLOB WEB_NOTICES RELATIVE ${THIRD_PARTY} ${THIRD_PARTY}/*/NOTICE.txt)
foreach(notice ${WEB_NOTICES})
  cmake_path(GET notice PARENT_PATH name)
  configure_file(${THIRD_PARTY}/${notice} ${WEB_OUT}/notices/${name}.txt COPYONLY)
endforeach()
configure_file(${ZIG_FOLDER}/lib/libc/wasi/LICENSE-MIT ${WEB_OUT}/notices/wasi-libc.txt COPYONLY)
configure_file(${ZIG_FOLDER}/lib/libc/musl/COPYRIGHT ${WEB_OUT}/notices/musl.txt COPYONLY)
configure_file(docs/licences.md ${WEB_OUT}/notices/README.md COPYONLY)
configure_file(${ZIG_FOLDER}/LICENSE ${WEB_OUT}/notices/zig.txt COPYONLY)
configure_file(guest/js/library/internal/locales/LICENSE.txt ${WEB_OUT}/notices/unicode.txt COPYONLY)
list(TRANSFORM PROGRAMS APPEND .wasm OUTPUT_VARIABLE modules)
list(TRANSFORM PROGRAMS APPEND _program OUTPUT_VARIABLE targets)
add_custom_target(web COMMAND ${CMAKE_COMMAND} -E copy guest.wasm host.wasm ${modules} ${WEB_OUT})
add_dependencies(web guest web_host ${targets})
