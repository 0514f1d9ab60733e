// The functions of `bc -l`. Each brings its argument close to zero, sums a series with spare
// digits, and truncates.
#include "commands/bc/bc.h"

static const char *const definitions[] = {
    // e(x) = e(x / 2)^2
    ("define e(x) {\n"
     "  auto wanted, inverse, halvings, sum, term, k\n"
     "  wanted = scale; scale = 0\n"
     "  if (x < 0) { inverse = 1; x = -x }\n"
     "  if (inverse && x > 3 * wanted + 3) return 0 / 10 ^ (scale = wanted)\n"
     "  scale = wanted + 25 + x / 2\n"
     "  for (; x > .1; x /= 2) halvings += 1\n"
     "  for (term = 1; term != 0; term = term * x / ++k) sum += term\n"
     "  while (halvings--) sum *= sum\n"
     "  if (inverse) sum = 1 / sum\n"
     "  scale = wanted; return sum / 1\n"
     "}"),
    // l(x) = 2 l(sqrt(x)), and near 1 it is 2 atanh((x - 1) / (x + 1))
    ("define l(x) {\n"
     "  auto wanted, factor, sum, term, k\n"
     "  if (x <= 0) return (1 - 10 ^ scale) / 1\n"
     "  wanted = scale; scale += 25 + scale(x)\n"
     "  for (factor = 2; x > 1.2 || x < .8; factor *= 2) x = sqrt(x)\n"
     "  term = (x - 1) / (x + 1); x = term * term\n"
     "  for (k = 1; term != 0; k += 2) { sum += term / k; term *= x }\n"
     "  sum *= factor; scale = wanted; return sum / 1\n"
     "}"),
    // a(x) = 2 a(x / (1 + sqrt(1 + x^2)))
    ("define a(x) {\n"
     "  auto wanted, factor, sum, term, k\n"
     "  wanted = scale; scale += 20\n"
     "  for (factor = 1; x * x > .02; factor *= 2) x /= 1 + sqrt(1 + x * x)\n"
     "  term = x / 1; x *= -x\n"
     "  for (k = 1; term != 0; k += 2) { sum += term / k; term *= x }\n"
     "  sum *= factor; scale = wanted; return sum / 1\n"
     "}"),
    // These two add a trifle, so that s(2 * a(1)) is 1 and not .999...
    ("define s(x) {\n"
     "  auto wanted, turn, turns, sum, term, k\n"
     "  wanted = scale; scale += 20 + length(x) - scale(x)\n"
     "  turn = 8 * a(1); scale = 0; turns = x / turn; scale = wanted + 20\n"
     "  x = (x - turns * turn) / 1; term = x; x *= -x\n"
     "  for (k = 2; term != 0; k += 2) { sum += term; term = term * x / (k * (k + 1)) }\n"
     "  sum += sum / 10 ^ (wanted + 10)\n"
     "  scale = wanted; return sum / 1\n"
     "}"),
    ("define c(x) {\n"
     "  auto wanted, turn, turns, sum, term, k\n"
     "  wanted = scale; scale += 20 + length(x) - scale(x)\n"
     "  turn = 8 * a(1); scale = 0; turns = x / turn; scale = wanted + 20\n"
     "  x = (x - turns * turn) / 1; term = 1; x *= -x\n"
     "  for (k = 1; term != 0; k += 2) { sum += term; term = term * x / (k * (k + 1)) }\n"
     "  sum += sum / 10 ^ (wanted + 10)\n"
     "  scale = wanted; return sum / 1\n"
     "}"),
    // The sum over k of (-1)^k (x / 2)^(2k + n) / (k! (k + n)!)
    ("define j(n, x) {\n"
     "  auto wanted, sum, term, k\n"
     "  wanted = scale; scale = 0; n /= 1\n"
     "  if (n < 0) { n = -n; x = -x }\n"
     "  scale = wanted + 20 + sqrt(x * x) / 1\n"
     "  x /= 2; term = 1\n"
     "  for (k = 1; k <= n; k++) term = term * x / k\n"
     "  x *= -x\n"
     "  for (k = 1; term != 0; k++) { sum += term; term = term * x / (k * (k + n)) }\n"
     "  scale = wanted; return sum / 1\n"
     "}"),
};

// Each is compiled when it is first called.
void bc_add_library(Bc *bc) {
  for (size_t i = 0; i < COUNT_OF(definitions); i++)
    bc_symbol(bc, (Str){definitions[i] + strlen("define "), 1})->definition = definitions[i];
}
