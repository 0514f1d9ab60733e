# The guest's libraries. build-support/sources.toml says where they come from.
set(THIRD_PARTY ${PROJECT_SOURCE_DIR}/build/third_party)
file(GLOB_RECURSE PATCHES CONFIGURE_DEPENDS patches/*.patch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS build-support/sources.toml ${PATCHES})
execute_process(COMMAND ${Python_EXECUTABLE} build-support/fetch_sources.py ${THIRD_PARTY}
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)

# guest_library(NAME SOURCES...): builds files of build/third_party/NAME into the guest.
function(guest_library name)
  list(TRANSFORM ARGN PREPEND ${THIRD_PARTY}/${name}/)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC ${THIRD_PARTY}/${name})
  target_compile_options(${name} PRIVATE ${GUEST_FLAGS} ${LIBRARY_FLAGS} -w)
  set(GUEST_LIBRARIES ${GUEST_LIBRARIES} ${name} PARENT_SCOPE)
endfunction()

# QuickJS
guest_library(quickjs quickjs.c libregexp.c libunicode.c dtoa.c)
target_compile_definitions(quickjs PRIVATE NDEBUG)
target_include_directories(quickjs PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/guest)

# PCRE2
configure_file(${THIRD_PARTY}/pcre2/pcre2.h.generic ${THIRD_PARTY}/pcre2/pcre2.h COPYONLY)
configure_file(${THIRD_PARTY}/pcre2/config.h.generic ${THIRD_PARTY}/pcre2/config.h COPYONLY)
configure_file(${THIRD_PARTY}/pcre2/pcre2_chartables.c.dist ${THIRD_PARTY}/pcre2/pcre2_chartables.c
               COPYONLY)
set(PCRE2_PARTS auto_possess chartables chkdint compile compile_cgroup compile_class context error
    extuni find_bracket match match_data newline ord2utf pattern_info script_run string_utils study
    substring tables ucd valid_utf xclass)
list(TRANSFORM PCRE2_PARTS REPLACE ".+" "pcre2_\\0.c")
guest_library(pcre2 ${PCRE2_PARTS})
target_compile_definitions(pcre2 PRIVATE HAVE_CONFIG_H SUPPORT_UNICODE
                           PUBLIC PCRE2_CODE_UNIT_WIDTH=8 PCRE2_STATIC)

# Time zones
add_custom_command(
  OUTPUT ${GENERATED}/zone_data.c
  COMMAND ${Python_EXECUTABLE} build-support/generate_zones.py ${THIRD_PARTY}/tzdata
          ${GENERATED}/zone_data.c
  DEPENDS build-support/generate_zones.py ${THIRD_PARTY}/tzdata/.fingerprint
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
list(APPEND GUEST_GENERATED ${GENERATED}/zone_data.c)

# zlib-ng
configure_file(${THIRD_PARTY}/zlib/zlib-ng.h.in ${THIRD_PARTY}/zlib/zlib-ng.h @ONLY)
configure_file(${THIRD_PARTY}/zlib/zconf-ng.h.in ${THIRD_PARTY}/zlib/zconf-ng.h COPYONLY)
configure_file(${THIRD_PARTY}/zlib/zlib_name_mangling.h.empty
               ${THIRD_PARTY}/zlib/zlib_name_mangling-ng.h COPYONLY)
set(ZLIB_GENERIC adler32 adler32_fold chunkset compare256 crc32_braid crc32_fold slide_hash)
list(TRANSFORM ZLIB_GENERIC REPLACE ".+" "arch/generic/\\0_c.c")
guest_library(zlib adler32.c crc32.c deflate.c deflate_fast.c deflate_huff.c deflate_medium.c
              deflate_rle.c deflate_slow.c deflate_stored.c inflate.c inftrees.c insert_string.c
              insert_string_roll.c trees.c zutil.c ${ZLIB_GENERIC})
target_compile_definitions(zlib PRIVATE DISABLE_RUNTIME_CPU_DETECTION WITHOUT_CHORBA
                           NO_QUICK_STRATEGY WITH_ALL_FALLBACKS HAVE_ATTRIBUTE_ALIGNED
                           HAVE_BUILTIN_CTZ HAVE_BUILTIN_CTZLL)
set_property(SOURCE ${THIRD_PARTY}/zlib/arch/generic/crc32_fold_c.c
             PROPERTY COMPILE_DEFINITIONS crc32_braid=crc32_folded)

# PyCryptodome's hashes. Its folder stays off the include path: it has an errors.h and a common.h.
guest_library(hashes MD5.c SHA1.c SHA224.c SHA256.c SHA384.c SHA512.c)
set_target_properties(hashes PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
target_compile_definitions(hashes PRIVATE HAVE_STDINT_H HAVE_POSIX_MEMALIGN PYCRYPTO_LITTLE_ENDIAN)
