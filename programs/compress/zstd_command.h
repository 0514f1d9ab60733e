#pragma once

// zstd, unzstd and zstdcat, by argv[0].
int zstd_main(int argc, char **argv);
