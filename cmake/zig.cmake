# Makes the zig of the `ziglang` package the C compiler.
if(CMAKE_HOST_WIN32)
  message(FATAL_ERROR "amla-sandbox cannot be built on Windows. Install its wheel, which "
                      "`make release` builds on Linux, macOS or WSL: see docs/platforms.md.")
endif()
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import ziglang; print(ziglang.__path__[0], end='')"
  OUTPUT_VARIABLE ZIG_FOLDER COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/zig-clang
     CONTENT "#!/bin/sh\nexec '@ZIG_FOLDER@/zig' cc \"$@\"\n" @ONLY)
file(CHMOD ${CMAKE_BINARY_DIR}/zig-clang PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(CMAKE_C_COMPILER ${CMAKE_BINARY_DIR}/zig-clang)
# Linking a test program would make zig build a C library that we never use.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER_WORKS ON)
set(CMAKE_C_ABI_COMPILED ON)
set(CMAKE_SIZEOF_VOID_P 8)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
