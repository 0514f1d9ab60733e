#include <stdio.h>
int main(int argc, char **argv) { printf("%s %d %f\n", argv[0], argc, 1.5 * argc); }
