program_library(sqlite_shell ${THIRD_PARTY}/sqlite/shell.c)
target_compile_options(sqlite_shell PRIVATE -w "SHELL:-Xclang -Os" -fno-vectorize -fno-slp-vectorize)
target_compile_options(sqlite_shell PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/inline_getc.h)
# .import calls these for each byte.
foreach(function import_getc import_append_char)
  target_compile_options(sqlite_shell PRIVATE "SHELL:-mllvm -force-attribute=${function}:alwaysinline")
endforeach()
target_compile_definitions(sqlite_shell PRIVATE NDEBUG SQLITE_HAVE_ZLIB main=shell_main
                           SQLITE_SHELL_INIT_PROC=start_sqlite
                           sqlite3_progress_handler=set_shell_progress)
target_link_libraries(sqlite_shell PRIVATE libsqlite libz)

program_library(sqlite_glue main.c node_server.c node_wire.c)
target_compile_options(sqlite_glue PRIVATE ${WARNINGS})
target_link_libraries(sqlite_glue PRIVATE libsqlite)

add_program(sqlite3 LIBRARIES sqlite_glue sqlite_shell libsqlite libz BARRIERS barriers.txt)
