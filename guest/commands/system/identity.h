// How the sandbox describes itself. None of this comes from the host.
#pragma once

#define HOST_NAME "sandbox"
