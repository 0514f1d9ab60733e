# curl and wget, over the http tool. The real ones are built around sockets, which there are not.
file(GLOB sources CONFIGURE_DEPENDS *.c)
program_library(curl_objects ${sources} ${PROJECT_SOURCE_DIR}/host/base/text.c)
target_include_directories(curl_objects PRIVATE ${PROJECT_SOURCE_DIR}/host
                           ${PROJECT_SOURCE_DIR}/host/include)
target_compile_options(curl_objects PRIVATE ${WARNINGS})
target_link_libraries(curl_objects PRIVATE libyyjson)
add_program(curl LIBRARIES curl_objects libyyjson STACK 131072)
