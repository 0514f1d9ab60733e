// This is programs/xmllint.
#include "kernel/process/process.h"

const Command cmd_xmllint =
    PROGRAM_COMMAND("xmllint", "xmllint", "[OPTION]... [FILE]...", "check, format and query XML");
