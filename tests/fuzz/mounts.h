#pragma once

#include "base/text.h"

void fuzz_mounts(AmlaBytes input);
