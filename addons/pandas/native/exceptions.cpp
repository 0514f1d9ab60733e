// C++ exceptions without the engine's help: the C++ ABI's functions, and those that clang calls
// with -enable-emscripten-cxx-exceptions. ../tools/exceptions.py does the unwinding. It is in C++
// because only the library's own classes can tell whether a handler takes a type.
#include "exceptions.h"

#include <cstdio>
#include <cstdlib>
#include <cxxabi.h>
#include <exception>
#include <new>
#include <private_typeinfo.h>

using namespace __cxxabiv1;

namespace {

// It lies just before the object that is thrown.
struct alignas(16) Exception {
  const __shim_type_info *type;
  void *(*destroy)(void *);
  void *as_caught; // the object, as the class that its handler names
  int references;
};

enum { HANDLED_MAX = 256 };
Exception *flying, *handled[HANDLED_MAX];
int flying_count, handled_count, selector;

Exception *of(void *object) { return static_cast<Exception *>(object) - 1; }

[[noreturn]] void give_up(const char *why, const char *what) {
  (void)std::fprintf(stderr, "amla: Python ends, as a library %s (%s)\n", why, what);
  std::_Exit(EXIT_FAILURE);
}

[[noreturn]] void unwind(Exception *exception) {
  if (!exception_handlers) give_up("threw a C++ exception", exception->type->name());
  flying = exception;
  exception_set_unwinding();
  __builtin_trap();
}

[[noreturn]] void launch(Exception *exception) {
  exception->references++;
  flying_count++;
  unwind(exception);
}

} // namespace

void std::terminate() noexcept { give_up("could not go on", "std::terminate"); }
std::new_handler std::get_new_handler() noexcept { return nullptr; }

extern "C" {
int exception_handlers, __THREW__;

// Being weak, they tell the optimiser nothing.
__attribute__((weak)) void exception_set_unwinding(void) { __builtin_trap(); }
__attribute__((weak)) int exception_take_unwinding(void) { __builtin_trap(); }

int getTempRet0(void) { return selector; }
int llvm_eh_typeid_for(void *type) { return reinterpret_cast<int>(type); }
void __resumeException(void *object) { unwind(of(object)); }

void *exception_match(int count, const void *const *types) {
  void *object = flying + 1;
  flying->as_caught = object;
  selector = 0;
  for (int i = 0; i < count && types[i] && !selector; i++) {
    void *adjusted = object;
    if (!static_cast<const __shim_type_info *>(types[i])->can_catch(flying->type, adjusted))
      continue;
    flying->as_caught = adjusted;
    selector = reinterpret_cast<int>(types[i]);
  }
  return object;
}
}

void *__cxxabiv1::__cxa_allocate_exception(size_t size) throw() {
  return static_cast<Exception *>(std::calloc(1, sizeof(Exception) + size)) + 1;
}

void __cxxabiv1::__cxa_free_exception(void *object) throw() { std::free(of(object)); }

void __cxxabiv1::__cxa_throw(void *object, std::type_info *type, void *(*destroy)(void *)) {
  *of(object) = {static_cast<const __shim_type_info *>(type), destroy};
  launch(of(object));
}

void *__cxxabiv1::__cxa_get_exception_ptr(void *object) throw() { return of(object)->as_caught; }

void *__cxxabiv1::__cxa_begin_catch(void *object) throw() {
  if (handled_count == HANDLED_MAX) give_up("nested its handlers too deeply", "C++");
  flying_count--;
  handled[handled_count++] = of(object);
  return of(object)->as_caught;
}

void __cxxabiv1::__cxa_end_catch() {
  __cxa_decrement_exception_refcount(handled[--handled_count] + 1);
}

void __cxxabiv1::__cxa_rethrow() { launch(handled[handled_count - 1]); }

void __cxxabiv1::__cxa_rethrow_primary_exception(void *object) {
  if (object) launch(of(object));
}

void *__cxxabiv1::__cxa_current_primary_exception() throw() {
  if (!handled_count) return nullptr;
  handled[handled_count - 1]->references++;
  return handled[handled_count - 1] + 1;
}

void __cxxabiv1::__cxa_increment_exception_refcount(void *object) throw() {
  if (object) of(object)->references++;
}

void __cxxabiv1::__cxa_decrement_exception_refcount(void *object) throw() {
  if (!object || --of(object)->references) return;
  if (of(object)->destroy) of(object)->destroy(object);
  __cxa_free_exception(object);
}

unsigned __cxxabiv1::__cxa_uncaught_exceptions() throw() { return flying_count; }
