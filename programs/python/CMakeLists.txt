include(cpython.cmake)

file(GLOB NATIVE_SOURCES CONFIGURE_DEPENDS native/*.c)
program_library(python_native ${NATIVE_SOURCES})
target_compile_options(python_native PRIVATE ${WARNINGS})
target_include_directories(python_native SYSTEM PRIVATE ${THIRD_PARTY}/sqlite)
target_link_libraries(python_native PRIVATE cpython_headers)

file(GLOB PACKAGES ${THIRD_PARTY}/*/site-packages)
list(TRANSFORM PACKAGES REPLACE "site-packages$" .fingerprint)
# pip passes the build's own packages in PYTHONPATH, so that is added to.
set(PYTHON_WITH_TOOLS ${CMAKE_COMMAND} -E env --modify PYTHONPATH=path_list_prepend:${PROGRAM_TOOLS}
    ${Python_EXECUTABLE})

add_custom_command(
  OUTPUT packages.data
  COMMAND ${PYTHON_WITH_TOOLS}
          ${CMAKE_CURRENT_SOURCE_DIR}/pack_packages.py python.linked.wasm ${THIRD_PARTY} packages.data
  DEPENDS pack_packages.py pack_library.py python.linked.wasm ${PACKAGES}
  COMMENT "Compiling Python's packages"
  VERBATIM)

file(GLOB_RECURSE GLUE CONFIGURE_DEPENDS library/*.py)
add_custom_command(
  OUTPUT library.data
  COMMAND ${PYTHON_WITH_TOOLS}
          ${CMAKE_CURRENT_SOURCE_DIR}/pack_library.py python.linked.wasm ${THIRD_PARTY} packages.data
          library.data
  DEPENDS pack_library.py python.linked.wasm packages.data ${GLUE} ${CPYTHON}/.fingerprint
  COMMENT "Compiling Python's library"
  VERBATIM)

# addons/pandas builds on these.
set(PYTHON_LIBRARIES python_native ${CPYTHON_LIBRARIES} libbz2 liblzma libsqlite libz)
set(PYTHON_STACK 2621440)
set(PYTHON_LINK_OPTIONS --thinlto-cache-dir=${CMAKE_CURRENT_BINARY_DIR}/inlined)
add_program(python LIBRARIES ${PYTHON_LIBRARIES} BARRIERS barriers.txt STACK ${PYTHON_STACK}
            DATA ${CMAKE_CURRENT_BINARY_DIR}/library.data LINK_OPTIONS ${PYTHON_LINK_OPTIONS})
