# xz and bzip2 are upstream's programs. zstd is upstream's library under a front end of ours.
file(GLOB sources RELATIVE ${THIRD_PARTY}/xz ${THIRD_PARTY}/xz/xz/*.c
     ${THIRD_PARTY}/xz/common/tuklib_mbstr_*.c)
shared_library(compress_xz xz ${sources} common/tuklib_exit.c common/tuklib_progname.c
               common/tuklib_open_stdxxx.c)
target_include_directories(compress_xz PRIVATE ${THIRD_PARTY}/xz/common)
target_compile_options(compress_xz PRIVATE ${PROGRAM_FOR_SIZE})
target_compile_definitions(compress_xz PRIVATE
  main=xz_main lzma_code=xz_code lzma_lzma_preset=xz_preset mythread_sigmask=sigprocmask
  _GNU_SOURCE ASSUME_RAM=128
  HAVE_CLOCK_GETTIME HAVE_CLOCK_MONOTONIC HAVE_FUTIMENS HAVE_MBRTOWC HAVE_WCWIDTH HAVE_VASPRINTF
  HAVE_STRUCT_STAT_ST_ATIM_TV_NSEC PACKAGE="xz" PACKAGE_NAME="XZ Utils"
  PACKAGE_BUGREPORT="xz@tukaani.org" PACKAGE_URL="https://tukaani.org/xz/")
target_link_libraries(compress_xz PRIVATE liblzma)

shared_library(compress_bzip2 bzip2 bzip2.c)
target_compile_options(compress_bzip2 PRIVATE ${PROGRAM_FOR_SIZE})
target_compile_definitions(compress_bzip2 PRIVATE main=bzip2_main BZ2_bzRead=bzip2_read
                           BZ2_bzWrite=bzip2_write)

# bzip2's library again, with the inner loops of bzip2/ in place of its own.
get_target_property(sources libbz2 SOURCES)
file(GLOB fast_paths CONFIGURE_DEPENDS bzip2/*.c)
program_library(compress_libbz2 ${sources} ${fast_paths})
set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS -w)
set_property(SOURCE ${fast_paths} PROPERTY COMPILE_OPTIONS ${WARNINGS})
target_compile_definitions(compress_libbz2 PRIVATE BZ_FAST_PATHS)
target_include_directories(compress_libbz2 PRIVATE bzip2)
target_include_directories(compress_libbz2 SYSTEM PUBLIC ${THIRD_PARTY}/bzip2
                           PRIVATE ${THIRD_PARTY}/libsais)

shared_library(compress_zstd zstd zstd.c)
target_include_directories(compress_zstd SYSTEM PUBLIC ${THIRD_PARTY}/zstd)
# The first leaves out threads. The others leave out copies of code that differ only in speed.
target_compile_definitions(compress_zstd PRIVATE __EMSCRIPTEN__ ZSTD_NO_INTRINSICS
                           HUF_FORCE_DECOMPRESS_X1 ZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT)
target_compile_options(compress_zstd PRIVATE "SHELL:-Xclang -Os" -fno-vectorize -fno-slp-vectorize)

program_library(compress_objects main.c zstd.c)
target_compile_options(compress_objects PRIVATE ${WARNINGS})
target_compile_definitions(compress_objects PRIVATE _GNU_SOURCE)
target_link_libraries(compress_objects PRIVATE liblzma compress_libbz2 compress_zstd)
add_program(compress STACK 262144 BARRIERS barriers.txt
            LIBRARIES compress_objects compress_xz compress_bzip2 compress_zstd liblzma compress_libbz2)
