// Where scripts find the packages that the operator has added. Both are read-only mounts.
#pragma once

#define AMLA_PYTHON_PACKAGES "/opt/site-packages"
#define AMLA_NODE_PACKAGES "/node_modules"
