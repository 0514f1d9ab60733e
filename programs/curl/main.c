#include "curl.h"
#include "wget.h"

int main(int argc, char **argv) {
  (void)argc;
  return bytes_end(bytes_from(argv[0]), BYTES("wget")) ? wget_main(argv + 1) : curl_main(argv + 1);
}
