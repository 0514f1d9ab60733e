// The end of quickjs.c. prototypes.inc declares what its patched parts call.
// clang-format off
#include "js/engine/scope.inc"
#include "js/engine/runs.inc"
#include "js/engine/stack.inc"
#include "js/engine/errors.inc"
#include "js/engine/text.inc"
#include "js/engine/linear_time.inc"
#include "js/engine/matches.inc"
#include "js/engine/scrub.inc"
#include "js/engine/clone.inc"
#include "js/engine/json_read.inc"
#include "js/engine/json_write.inc"
#include "js/engine/inspection.inc"
#include "js/engine/local_time.inc"
#include "js/engine/sorting.inc"
COLD_CODE_BEGIN
#include "js/engine/date_text.inc"
COLD_CODE_END

// Each optional patch defines its macro. Nothing outside a patch and its files may depend on them.
#ifdef QUICK_INTERPRETER
#include "js/engine/quick/interpreter.inc"
#endif
#ifdef QUICK_OBJECTS
#include "js/engine/quick/objects.inc"
#endif
#ifdef QUICK_TEXT
#include "js/engine/quick/numbers.inc"
#include "js/engine/quick/strings.inc"
#else
JSValue engine_share_text(JSContext *ctx, Slice text) {
  return engine_new_text(ctx, slice_view(text));
}
#endif
#ifdef QUICK_REGEXPS
#include "js/engine/quick/regexps.inc"
#endif
#ifdef QUICK_JSON
#include "js/engine/quick/json.inc"
#endif
