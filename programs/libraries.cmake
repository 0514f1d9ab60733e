# The libraries that programs share. Each is compiled once, and only if a program names it.

# shared_library(TARGET FOLDER SOURCE...): files of build/third_party/FOLDER.
function(shared_library target folder)
  list(TRANSFORM ARGN PREPEND ${THIRD_PARTY}/${folder}/)
  program_library(${target} ${ARGN})
  target_compile_options(${target} PRIVATE -w)
  target_compile_definitions(${target} PRIVATE NDEBUG)
endfunction()

# SQLite. Threads change only while it sleeps or calls the program back, so it needs no mutexes.
shared_library(libsqlite sqlite sqlite3.c)
target_include_directories(libsqlite SYSTEM PUBLIC ${THIRD_PARTY}/sqlite)
target_compile_options(libsqlite PRIVATE "SHELL:-Xclang -Os" -fno-vectorize -fno-slp-vectorize)
target_compile_definitions(libsqlite PUBLIC
  SQLITE_THREADSAFE=0 SQLITE_OMIT_LOAD_EXTENSION SQLITE_MAX_MMAP_SIZE=0 SQLITE_TEMP_STORE=2
  SQLITE_DQS=3 SQLITE_MAX_VARIABLE_NUMBER=250000 HAVE_LOCALTIME_R HAVE_USLEEP HAVE_ISNAN
  SQLITE_ENABLE_COLUMN_METADATA SQLITE_ENABLE_DBSTAT_VTAB SQLITE_ENABLE_FTS4 SQLITE_ENABLE_FTS5
  SQLITE_ENABLE_FTS3_PARENTHESIS SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_ENABLE_PERCENTILE
  SQLITE_ENABLE_RTREE SQLITE_SOUNDEX)

# zlib-ng, under zlib's names.
set(ZLIB_HEADERS ${CMAKE_BINARY_DIR}/zlib_headers)
configure_file(${THIRD_PARTY}/zlib/zlib.h.in ${ZLIB_HEADERS}/zlib.h @ONLY)
configure_file(${THIRD_PARTY}/zlib/zconf.h.in ${ZLIB_HEADERS}/zconf.h COPYONLY)
configure_file(${THIRD_PARTY}/zlib/zlib_name_mangling.h.empty ${ZLIB_HEADERS}/zlib_name_mangling.h
               COPYONLY)
shared_library(libz zlib adler32.c crc32.c deflate.c deflate_fast.c deflate_huff.c deflate_medium.c
               deflate_rle.c deflate_slow.c deflate_stored.c inflate.c inftrees.c insert_string.c
               insert_string_roll.c trees.c zutil.c compress.c uncompr.c ${ZLIB_GENERIC})
target_include_directories(libz SYSTEM PUBLIC ${ZLIB_HEADERS} PRIVATE ${THIRD_PARTY}/zlib)
get_target_property(ZLIB_DEFINITIONS zlib COMPILE_DEFINITIONS)
target_compile_definitions(libz PRIVATE ${ZLIB_DEFINITIONS} ZLIB_COMPAT crc32_folded=crc32_braid)

# bzip2
shared_library(libbz2 bzip2 blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c
               randtable.c)
target_include_directories(libbz2 SYSTEM PUBLIC ${THIRD_PARTY}/bzip2)
target_compile_options(libbz2 PRIVATE "SHELL:-Xclang -Os")

# xz's liblzma, without threads.
file(GLOB_RECURSE LZMA_SOURCES RELATIVE ${THIRD_PARTY}/xz ${THIRD_PARTY}/xz/liblzma/*.c)
list(FILTER LZMA_SOURCES EXCLUDE REGEX "(gen|_small|_mt|outqueue|cputhreads)\\.c$")
shared_library(liblzma xz ${LZMA_SOURCES} common/tuklib_physmem.c)
set(LZMA_FOLDERS check common delta lz lzma rangecoder simple ../common)
list(TRANSFORM LZMA_FOLDERS PREPEND ${THIRD_PARTY}/xz/liblzma/)
target_include_directories(liblzma SYSTEM PUBLIC ${THIRD_PARTY}/xz/liblzma/api PRIVATE ${LZMA_FOLDERS})
target_compile_options(liblzma PRIVATE "SHELL:-Xclang -Os")
set(LZMA_FEATURES STDBOOL_H STDINT_H INTTYPES_H _BOOL VISIBILITY=0 DECODERS ENCODERS LZIP_DECODER
    CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 MF_BT2 MF_BT3 MF_BT4 MF_HC3 MF_HC4 __BUILTIN_BSWAPXX)
foreach(filter LZMA1 LZMA2 DELTA X86 ARM ARM64 ARMTHUMB IA64 POWERPC RISCV SPARC)
  list(APPEND LZMA_FEATURES DECODER_${filter} ENCODER_${filter})
endforeach()
list(TRANSFORM LZMA_FEATURES PREPEND HAVE_)
target_compile_definitions(liblzma PUBLIC ${LZMA_FEATURES} TUKLIB_FAST_UNALIGNED_ACCESS
                           PRIVATE TUKLIB_SYMBOL_PREFIX=lzma_)

# yyjson, only to read.
shared_library(libyyjson yyjson yyjson.c)
target_include_directories(libyyjson SYSTEM PUBLIC ${THIRD_PARTY}/yyjson)
target_compile_definitions(libyyjson PUBLIC YYJSON_DISABLE_UTILS=1 YYJSON_DISABLE_WRITER=1
                           YYJSON_DISABLE_FAST_FP_CONV=1 YYJSON_DISABLE_NON_STANDARD=1 yyjson_api=)
