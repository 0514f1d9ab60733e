#pragma once

#include "amla.h"

void fuzz_texts(AmlaBytes input);
