// Trial division, and then Pollard's rho with the Miller-Rabin test.
#include "extras.h"

typedef unsigned __int128 Number;

enum { BITS_MAX = 127, TRIAL_MAX = 1000, BATCH = 64 };

typedef struct {
  Number items[BITS_MAX];
  size_t count;
} Factors;

static Number add(Number a, Number b, Number modulus) {
  return a + b >= modulus ? a + b - modulus : a + b;
}

static Number multiply(Number a, Number b, Number modulus) {
  program_work(modulus >> 64 ? 100 : 4);
  if (!(modulus >> 32)) return (uint64_t)a * (uint64_t)b % (uint64_t)modulus;
  if (!(modulus >> 64)) return a * b % modulus;
  Number product = 0;
  for (; b; b >>= 1, a = add(a, a, modulus))
    if (b & 1) product = add(product, a, modulus);
  return product;
}

static Number power(Number base, Number exponent, Number modulus) {
  Number result = 1;
  for (; exponent; exponent >>= 1, base = multiply(base, base, modulus))
    if (exponent & 1) result = multiply(result, base, modulus);
  return result;
}

// For a number with no factor below TRIAL_MAX. The first 13 bases prove it below 3 * 10^24.
static bool is_prime(Number n) {
  static const uint8_t bases[] = {2,  3,  5,  7,  11, 13, 17, 19, 23, 29, 31, 37, 41,
                                  43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97};
  if (n < (Number)TRIAL_MAX * TRIAL_MAX) return true;
  Number odd = n - 1;
  int twos = 0;
  for (; !(odd & 1); odd >>= 1) twos++;
  for (size_t i = 0; i < (n >> 64 ? COUNT_OF(bases) : 12); i++) {
    Number x = power(bases[i], odd, n);
    if (x == 1) continue;
    for (int round = 1; round < twos && x != n - 1; round++) x = multiply(x, x, n);
    if (x != n - 1) return false;
  }
  return true;
}

static Number common_divisor(Number a, Number b) {
  while (b) {
    Number rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

// Differences are multiplied up in batches. One that skips past a divisor is tried again in ones.
static Number find_divisor(Number n) {
  for (unsigned step = 1, batch = BATCH;; step++, batch = 1) {
    Number slow = 2, fast = 2, product = 1, divisor = 1;
    for (uint64_t count = 1; divisor == 1; count++) {
      fast = add(multiply(fast, fast, n), step, n);
      product = multiply(product, slow > fast ? slow - fast : fast - slow, n);
      if (count % batch == 0) divisor = common_divisor(n, product);
      if (!(count & (count - 1))) slow = fast;
    }
    if (divisor != n) return divisor;
  }
}

static void add_large_factors(Factors *factors, Number n) {
  if (!is_prime(n)) {
    Number divisor = find_divisor(n);
    add_large_factors(factors, divisor);
    add_large_factors(factors, n / divisor);
    return;
  }
  size_t at = factors->count++;
  for (; at && factors->items[at - 1] > n; at--) factors->items[at] = factors->items[at - 1];
  factors->items[at] = n;
}

static void find_factors(Factors *factors, Number n) {
  factors->count = 0;
  for (uint32_t trial = 2; trial < TRIAL_MAX && trial * trial <= n; trial += 1 + (trial > 2)) {
    while ((n >> 32 ? (uint32_t)(n % trial) : (uint32_t)n % trial) == 0) {
      factors->items[factors->count++] = trial;
      n = n >> 32 ? n / trial : (uint32_t)n / trial;
    }
  }
  if (n > 1) add_large_factors(factors, n);
}

static void print_number(Number n) {
  char digits[40], *at = digits + sizeof digits;
  for (; n >> 64; n /= 10) *--at = (char)('0' + n % 10);
  uint64_t low = (uint64_t)n;
  do *--at = (char)('0' + low % 10);
  while (low /= 10);
  fwrite(at, 1, (size_t)(digits + sizeof digits - at), stdout);
}

static int take(const char *text, bool has_exponents) {
  program_work(100);
  const char *digits = text + strspn(text, " ");
  digits += *digits == '+';
  if (!*digits || digits[strspn(digits, "0123456789")])
    return complain(1, "‘%s’ is not a valid positive integer", text);
  Number n = 0;
  for (; *digits; digits++) {
    bool overflows = n > ((Number)1 << BITS_MAX) / 10;
    n = n * 10 + (Number)(*digits - '0');
    if (overflows || n >> BITS_MAX)
      return complain(1, "‘%s’ is too large: the limit here is 2^%d - 1", text, BITS_MAX);
  }
  Factors factors;
  find_factors(&factors, n);
  print_number(n);
  putchar(':');
  for (size_t i = 0, same; i < factors.count; i += same) {
    same = 1;
    while (has_exponents && i + same < factors.count && factors.items[i + same] == factors.items[i])
      same++;
    putchar(' ');
    print_number(factors.items[i]);
    if (same > 1) printf("^%zu", same);
  }
  putchar('\n');
  return 0;
}

static int run(int argc, char **argv) {
  static const struct option names[] = {{"exponents", 0, 0, 'h'}, {0}};
  bool has_exponents = false;
  while (next_option(argc, argv, "h", names) >= 0) has_exponents = true;
  int status = 0;
  for (int i = optind; i < argc; i++) status |= take(argv[i], has_exponents);
  char *line = NULL;
  for (size_t room = 0; optind == argc && getline(&line, &room, stdin) > 0;)
    for (char *word = strtok(line, " \t\n"); word; word = strtok(NULL, " \t\n"))
      status |= take(word, has_exponents);
  free(line);
  return status;
}

const Tool tool_factor = {
    "factor", run, 1,
    "[-h] [NUMBER]...\nPrint the prime factors of each NUMBER, or of those in the "
    "input.\n\n  -h, --exponents  print repeated factors as P^N\n"};
