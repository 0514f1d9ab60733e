// The jobs that the kernel gives the Python process that holds a sandbox's variables.
#pragma once

typedef enum {
  AMLA_PYTHON_RUN,           // the data is a script
  AMLA_PYTHON_RUN_FOR_VALUE, // the same, and the reply is not empty if its last expression has a
                             // value
  AMLA_PYTHON_SHOW_VALUE,    // prints that value
  AMLA_PYTHON_EXPORT,        // the reply is that of AMLA_MSG_EXPORT
  AMLA_PYTHON_IMPORT,        // the data is what was exported, and the status is 0 or an errno
  AMLA_PYTHON_COLLECT,       // see AMLA_SCRUB_GARBAGE
  AMLA_PYTHON_SCRUB          // see AMLA_SCRUB_MEMORY
} AmlaPythonJob;
