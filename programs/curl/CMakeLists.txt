# curl and wget, over the http tool. The real ones are built around sockets, which there are not.
program_library(curl_json ${THIRD_PARTY}/yyjson/yyjson.c)
target_include_directories(curl_json SYSTEM PUBLIC ${THIRD_PARTY}/yyjson)
target_compile_definitions(curl_json PUBLIC YYJSON_DISABLE_UTILS=1 YYJSON_DISABLE_WRITER=1
                           YYJSON_DISABLE_FAST_FP_CONV=1 YYJSON_DISABLE_NON_STANDARD=1 yyjson_api=)
target_compile_options(curl_json PRIVATE -w)

file(GLOB sources CONFIGURE_DEPENDS *.c)
program_library(curl_objects ${sources} ${PROJECT_SOURCE_DIR}/host/base/text.c)
target_include_directories(curl_objects PRIVATE ${PROJECT_SOURCE_DIR}/host
                           ${PROJECT_SOURCE_DIR}/host/include)
target_compile_options(curl_objects PRIVATE ${WARNINGS})
target_link_libraries(curl_objects PRIVATE curl_json)
add_program(curl LIBRARIES curl_objects curl_json STACK 131072)
