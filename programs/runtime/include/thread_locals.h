// Every file of a program starts with this. Thread-local variables are ordinary ones in a section
// of their own, whose contents the runtime exchanges when it changes threads. So they cost nothing
// to use, but a pointer to one must not be given to another thread.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier)
#define _Thread_local __attribute__((section("thread_locals")))
#define __thread _Thread_local

// These are `int` on riscv32, but `long` to the compiler here.
typedef __SIZE_TYPE__ size_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t, ssize_t, intptr_t;
#define __DEFINED_size_t
#define __DEFINED_uintptr_t
#define __DEFINED_ptrdiff_t
#define __DEFINED_ssize_t
#define __DEFINED_intptr_t
// NOLINTEND(bugprone-reserved-identifier)
