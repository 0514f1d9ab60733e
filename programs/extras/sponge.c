#include "extras.h"

static int run(int argc, char **argv) {
  const char *mode = "w";
  while (next_option(argc, argv, "a", NULL) >= 0) mode = "a";
  if (argc - optind > 1) usage_error("extra operand '%s'", argv[optind + 1]);
  const char *path = argv[optind];
  Bytes input;
  if (!read_whole(NULL, &input))
    return complain(1, "failed to read from stdin: %s", strerror(errno));
  if (write_whole(path, mode, input)) return 0;
  return complain(1, "%s: %s", path ? path : "write error", strerror(errno));
}

const Tool tool_sponge = {"sponge", run, 1,
                          "[-a] [FILE]\nRead all of the input, and then write it to FILE.\n\n"
                          "  -a  append to FILE\n"};
