#pragma once

int wget_main(char **arguments);
