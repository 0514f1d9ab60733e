// Adds commands to the kernel that the tests of programs run on:
//
//   probe ARGUMENT...      runs the program
//   probe-job WORD...      gives the words to a lasting process of it, and prints its reply
//   other ARGUMENT...      runs other.wasm, which a test may or may not supply
#pragma once

void install_probe_commands(void);
