// Builtins for numbers: mostly the C library's.
#include "commands/jq/builtins.h"

#include <math.h>

// Not declared in every mode of every C library.
double exp10(double x);
double lgamma_r(double x, int *sign);

static int to_int(double x) {
  return isnan(x) ? INT32_MIN : (int)fmin(fmax(x, INT32_MIN), INT32_MAX);
}

static double log_gamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

static double mantissa(double x) { return isfinite(x) && x != 0 ? scalbn(x, -ilogb(x)) : x; }
static double scale(double x, double exponent) { return scalbn(x, to_int(exponent)); }

static double scale_exactly(double x, double exponent) {
  return exponent == trunc(exponent) ? scale(x, exponent) : NAN;
}

// The Bessel functions take time in proportion to their order, and cannot be interrupted.
enum { BESSEL_ORDER_MAX = 1000000 };
static double bessel_j(double order, double x) { return jn(to_int(order), x); }
static double bessel_y(double order, double x) { return yn(to_int(order), x); }

// Each builtin's name, and its function.
// clang-format off
#define UNARY(X) \
  X(floor, floor) X(ceil, ceil) X(round, round) X(trunc, trunc) X(rint, rint) X(nearbyint, rint) \
  X(fabs, fabs) X(sqrt, sqrt) X(cbrt, cbrt) X(exp, exp) X(exp2, exp2) X(exp10, exp10) \
  X(expm1, expm1) X(log, log) X(log2, log2) X(log10, log10) X(log1p, log1p) X(logb, logb) \
  X(sin, sin) X(cos, cos) X(tan, tan) X(asin, asin) X(acos, acos) X(atan, atan) X(sinh, sinh) \
  X(cosh, cosh) X(tanh, tanh) X(asinh, asinh) X(acosh, acosh) X(atanh, atanh) X(erf, erf) \
  X(erfc, erfc) X(j0, j0) X(j1, j1) X(y0, y0) X(y1, y1) X(tgamma, tgamma) X(gamma, log_gamma) \
  X(lgamma, log_gamma) X(significand, mantissa)

#define BINARY(X) \
  X(pow, pow) X(atan2, atan2) X(hypot, hypot) X(fmod, fmod) X(fmin, fmin) X(fmax, fmax) \
  X(fdim, fdim) X(copysign, copysign) X(remainder, remainder) X(drem, remainder) \
  X(nextafter, nextafter) X(nexttoward, nextafter) X(ldexp, scale) X(scalbln, scale) \
  X(scalb, scale_exactly) X(jn, bessel_j) X(yn, bessel_y)
// clang-format on

#define AS_NUMBER(name, function) MATH_##name,
#define AS_FUNCTION(name, function) function,
enum { UNARY(AS_NUMBER) };
enum { BINARY(AS_NUMBER) };
static double (*const unary_functions[])(double) = {UNARY(AS_FUNCTION)};
static double (*const binary_functions[])(double, double) = {BINARY(AS_FUNCTION)};

// The operands are the arguments, or without any the input.
static bool get_operands(const NativeCall *call, double x[3]) {
  size_t arity = call->native->arity;
  for (size_t i = 0; i < MAX(arity, 1); i++) {
    Value operand = arity > 0 ? call->args[i] : call->input;
    if (!is_number(operand)) {
      jq_fail(call->jq, "%d number required", operand);
      return false;
    }
    x[i] = as_number(operand);
  }
  return true;
}

static Value calculate(NativeCall *call) {
  double x[3] = {0};
  int which = call->native->variant;
  if (!get_operands(call, x)) return JQ_NONE;
  if (call->native->arity == 0) return jq_number(unary_functions[which](x[0]));
  if (call->native->arity == 3) return jq_number(fma(x[0], x[1], x[2]));
  if (which == MATH_jn || which == MATH_yn) {
    if (!(fabs(x[0]) <= BESSEL_ORDER_MAX))
      return jq_fail(call->jq, "%s: the order must be at most 1000000", call->native->name);
    work_spend((uint32_t)fabs(x[0]));
  }
  return jq_number(binary_functions[which](x[0], x[1]));
}

enum { PARTS_FREXP, PARTS_MODF, PARTS_LGAMMA };

static Value two_parts(NativeCall *call) {
  double x[3] = {0}, first, second = 0;
  int whole = 0;
  if (!get_operands(call, x)) return JQ_NONE;
  if (call->native->variant == PARTS_MODF) {
    first = modf(x[0], &second);
  } else {
    first = call->native->variant == PARTS_FREXP ? frexp(x[0], &whole) : lgamma_r(x[0], &whole);
    second = whole;
  }
  return jq_pair(call->jq->heap, jq_number(first), jq_number(second));
}

enum { CLASS_NAN, CLASS_INFINITE, CLASS_FINITE, CLASS_NORMAL };

static Value classify(NativeCall *call) {
  if (!is_number(call->input)) return JQ_FALSE;
  double x = as_number(call->input);
  switch (call->native->variant) {
  case CLASS_NAN: return jq_bool(isnan(x));
  case CLASS_INFINITE: return jq_bool(isinf(x));
  case CLASS_FINITE: return jq_bool(!isinf(x));
  default: return jq_bool(isnormal(x));
  }
}

static Value special(NativeCall *call) {
  return jq_number(call->native->variant == CLASS_NAN ? NAN : INFINITY);
}

static Value negate(NativeCall *call) {
  if (!is_number(call->input)) return jq_fail(call->jq, "%d cannot be negated", call->input);
  return jq_number_negate(call->jq->heap, call->input);
}

static Value absolute(NativeCall *call) {
  return jq_compare(call->jq, call->input, jq_number(0)) < 0 ? negate(call) : jq_move(&call->input);
}

#define AS_UNARY_NATIVE(name, function) NATIVE_VARIANT(#name, 0, calculate, MATH_##name),
#define AS_BINARY_NATIVE(name, function) NATIVE_VARIANT(#name, 2, calculate, MATH_##name),

const Native jq_math_natives[] = {
    NATIVE("_negate", 0, negate),
    NATIVE("abs", 0, absolute),
    UNARY(AS_UNARY_NATIVE) BINARY(AS_BINARY_NATIVE) NATIVE("fma", 3, calculate),
    NATIVE_VARIANT("frexp", 0, two_parts, PARTS_FREXP),
    NATIVE_VARIANT("modf", 0, two_parts, PARTS_MODF),
    NATIVE_VARIANT("lgamma_r", 0, two_parts, PARTS_LGAMMA),
    NATIVE_VARIANT("isnan", 0, classify, CLASS_NAN),
    NATIVE_VARIANT("isinfinite", 0, classify, CLASS_INFINITE),
    NATIVE_VARIANT("isfinite", 0, classify, CLASS_FINITE),
    NATIVE_VARIANT("isnormal", 0, classify, CLASS_NORMAL),
    NATIVE_VARIANT("nan", 0, special, CLASS_NAN),
    NATIVE_VARIANT("infinite", 0, special, CLASS_INFINITE),
    {.name = ""},
};
