#pragma once

#include <stdint.h>

// It starts with musl's `struct pthread`.
extern struct Thread *thread_current;

// NOLINTNEXTLINE(bugprone-reserved-identifier)
#define __get_tp() ((uintptr_t)thread_current)
