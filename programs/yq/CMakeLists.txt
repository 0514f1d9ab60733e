shared_library(libyaml libyaml src/api.c src/parser.c src/reader.c src/scanner.c)
target_include_directories(libyaml SYSTEM PUBLIC ${THIRD_PARTY}/libyaml/include)
target_compile_definitions(libyaml PRIVATE YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2
                           YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")

shared_library(yq_pcre2 pcre2 ${PCRE2_PARTS})
target_include_directories(yq_pcre2 SYSTEM PUBLIC ${THIRD_PARTY}/pcre2)
target_compile_options(yq_pcre2 PRIVATE ${PROGRAM_FOR_SIZE})
target_compile_definitions(yq_pcre2 PRIVATE HAVE_CONFIG_H SUPPORT_UNICODE
                           PUBLIC PCRE2_CODE_UNIT_WIDTH=8 PCRE2_STATIC)

shared_library(yq_dtoa quickjs dtoa.c)
target_include_directories(yq_dtoa SYSTEM PUBLIC ${THIRD_PARTY}/quickjs)

# Text, numbers, tables and sorting are the kernel's own.
set(shared base/buf base/heap base/map base/sort base/str codec/base64 text/number text/utf8)
list(TRANSFORM shared REPLACE ".+" "${PROJECT_SOURCE_DIR}/guest/lib/\\0.c")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
program_library(yq_objects ${sources} ${shared})
target_include_directories(yq_objects PRIVATE . ${PROJECT_SOURCE_DIR}/guest)
target_compile_options(yq_objects PRIVATE ${WARNINGS} "SHELL:-Xclang -Os")
set(libraries libyaml libyyjson yq_dtoa yq_pcre2)
target_link_libraries(yq_objects PRIVATE ${libraries})

# The stack has room for DEPTH_MAX levels of the largest frames.
add_program(yq LIBRARIES yq_objects ${libraries} BARRIERS barriers.txt STACK 4194304)
