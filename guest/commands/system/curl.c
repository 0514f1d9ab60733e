// Both are programs/curl.
#include "kernel/process/process.h"

#define USAGE "[OPTION]... URL..."

const Command cmd_curl =
    PROGRAM_COMMAND("curl", "curl", USAGE, "make a request, through the http tool");
const Command cmd_wget =
    PROGRAM_COMMAND("wget", "curl", USAGE, "download files, through the http tool");
