# Writes the C headers' constants as Python or TypeScript. It does so while configuring, so that the
# linters find them without a build.
function(write_constants output)
  set(script build-support/write_constants.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script} abi/abi.h abi/languages.h
               host/include/amla.h host/engine/engine.h)
  execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/${script} ${output}
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()
