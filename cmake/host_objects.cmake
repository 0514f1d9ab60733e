# The host's sources and libraries, compiled with HOST_FLAGS.
add_library(host_yyjson OBJECT ${THIRD_PARTY}/yyjson/yyjson.c)
target_include_directories(host_yyjson SYSTEM PUBLIC ${THIRD_PARTY}/yyjson)
target_compile_definitions(host_yyjson PUBLIC YYJSON_DISABLE_UTILS=1 yyjson_api=)
target_compile_options(host_yyjson PRIVATE ${HOST_FLAGS} -w)

add_library(host_regexp OBJECT ${THIRD_PARTY}/regexp/libregexp.c ${THIRD_PARTY}/regexp/libunicode.c)
target_include_directories(host_regexp SYSTEM PUBLIC ${THIRD_PARTY}/regexp)
target_compile_options(host_regexp PRIVATE ${HOST_FLAGS} -Os -w)

set(SODIUM ${THIRD_PARTY}/libsodium)
set(SODIUM_SOURCES crypto_sign/ed25519/ref10/keypair.c crypto_sign/ed25519/ref10/open.c
    crypto_sign/ed25519/ref10/sign.c crypto_core/ed25519/ref10/ed25519_ref10.c
    crypto_hash/sha256/cp/hash_sha256_cp.c crypto_hash/sha512/cp/hash_sha512_cp.c
    crypto_verify/verify.c sodium/utils.c)
list(TRANSFORM SODIUM_SOURCES PREPEND ${SODIUM}/)
add_library(host_sodium OBJECT ${SODIUM_SOURCES})
target_include_directories(host_sodium SYSTEM PUBLIC ${SODIUM}/include/sodium)
target_compile_definitions(host_sodium PUBLIC SODIUM_STATIC
                           PRIVATE CONFIGURED=1 HAVE_TI_MODE NATIVE_LITTLE_ENDIAN)
target_compile_options(host_sodium PRIVATE ${HOST_FLAGS} -w)

file(GLOB_RECURSE HOST_SOURCES CONFIGURE_DEPENDS host/*.c)
list(FILTER HOST_SOURCES EXCLUDE REGEX "/host/web/[^/]+$")
if(AMLA_NATIVE)
  # tests/fuzz has a stand-in for the engine.
  list(FILTER HOST_SOURCES EXCLUDE REGEX /host/engine/)
endif()
# host/windows takes the place of the sources whose names end in _posix.c.
if(AMLA_TARGET MATCHES windows)
  list(FILTER HOST_SOURCES EXCLUDE REGEX "_posix\\.c$")
else()
  list(FILTER HOST_SOURCES EXCLUDE REGEX "/host/windows/[^/]+$")
endif()
add_library(host_objects OBJECT ${HOST_SOURCES})
target_include_directories(host_objects PUBLIC . host host/include)
target_compile_options(host_objects PUBLIC ${HOST_FLAGS} ${SYSTEM_FLAGS} ${WARNINGS})
target_link_options(host_objects PUBLIC ${HOST_TARGET} -O2)
target_link_libraries(host_objects PUBLIC host_yyjson host_regexp host_sodium ${SYSTEM_LIBRARIES})
set(HOST_LIBRARIES host_objects host_yyjson host_regexp host_sodium)
