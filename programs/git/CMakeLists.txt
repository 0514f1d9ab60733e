# libgit2, without networking and the commands that ours do not call.
set(LIBGIT2 ${THIRD_PARTY}/libgit2)
file(GLOB LIBGIT2_SOURCES RELATIVE ${LIBGIT2} ${LIBGIT2}/src/libgit2/*.c ${LIBGIT2}/src/util/*.c
     ${LIBGIT2}/src/util/unix/*.c ${LIBGIT2}/src/util/hash/*/*.c ${LIBGIT2}/deps/xdiff/*.c
     ${LIBGIT2}/src/util/allocators/failalloc.c
     ${LIBGIT2}/src/util/hash/builtin.c ${LIBGIT2}/src/util/hash/collisiondetect.c)
set(LIBGIT2_LEFT_OUT annotated_commit apply blame blame_git checkout cherrypick clone describe
    diff_parse diff_print diff_stats diff_tform email fetch fetchhead graph hashsig
    libgit2 merge_driver merge_file net notes odb_mempack pack-objects patch_parse
    process proxy reader rebase reset revert settings stash status trailer transport)
list(JOIN LIBGIT2_LEFT_OUT "|" LIBGIT2_LEFT_OUT)
list(FILTER LIBGIT2_SOURCES EXCLUDE REGEX "/(${LIBGIT2_LEFT_OUT})\\.c$")
shared_library(libgit2 libgit2 ${LIBGIT2_SOURCES})
target_include_directories(libgit2 SYSTEM PUBLIC port ${ZLIB_HEADERS} ${LIBGIT2}/include
                           ${LIBGIT2}/src/util ${LIBGIT2}/src/libgit2 ${LIBGIT2}/deps/xdiff)
target_compile_definitions(libgit2 PUBLIC _GNU_SOURCE GIT_DEPRECATE_HARD PRIVATE
                           SHA1DC_NO_STANDARD_INCLUDES SHA1DC_CUSTOM_INCLUDE_SHA1_C="git2_util.h"
                           SHA1DC_CUSTOM_INCLUDE_UBC_CHECK_C="git2_util.h")
list(FILTER LIBGIT2_SOURCES EXCLUDE REGEX
     "/(xdiffi|xprepare|xutils|sha1|ubc_check|cache|delta|oid|pack|tree|wildmatch)\\.c$")
list(TRANSFORM LIBGIT2_SOURCES PREPEND ${LIBGIT2}/)
set_source_files_properties(${LIBGIT2_SOURCES} PROPERTIES COMPILE_OPTIONS "-Xclang;-Oz")

file(GLOB GIT_SOURCES CONFIGURE_DEPENDS *.c */*.c)
program_library(git_objects ${GIT_SOURCES})
target_include_directories(git_objects PRIVATE .)
target_compile_options(git_objects PRIVATE ${WARNINGS} "SHELL:-Xclang -Os")
target_link_libraries(git_objects PRIVATE libgit2)

add_program(git LIBRARIES git_objects libgit2 libz BARRIERS barriers.txt)
