# A program that exercises the runtime. It is built only when asked for, and is not shipped.
file(GLOB sources CONFIGURE_DEPENDS *.c)
program_library(probe_objects ${sources})
target_compile_options(probe_objects PRIVATE ${WARNINGS})
add_program(probe LIBRARIES probe_objects BARRIERS barriers.txt DATA ${PROJECT_SOURCE_DIR}/LICENSE
            FOR_TESTS)
