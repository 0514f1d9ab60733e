# Small tools that the kernel has no room for.
file(GLOB sources CONFIGURE_DEPENDS *.c)
program_library(extras_objects ${sources})
target_compile_options(extras_objects PRIVATE ${WARNINGS})
target_compile_definitions(extras_objects PRIVATE _GNU_SOURCE)
add_program(extras LIBRARIES extras_objects STACK 262144)
