// A thread that ticks about 20 times a second while any guest runs, and sleeps otherwise.
#pragma once

#include <stdint.h>

void ticker_init(void (*tick)(void));
// Around each call into a guest.
void ticker_enter(void);
void ticker_leave(void);
// How many ticks there have been.
int64_t ticker_count(void);
