// Strings that have many spellings, such as paths and times. A tool's types respell its arguments,
// and nothing respells a policy's values, so the two are compared by what they mean.
#pragma once

#include "base/text.h"

typedef enum {
  FORMAT_TEXT,
  FORMAT_PATH,
  FORMAT_UUID,
  FORMAT_URL,
  FORMAT_EMAIL,
  FORMAT_ADDRESS,
  FORMAT_MOMENT,
  FORMAT_TIME,
  FORMAT_SECRET
} Format;

// By a schema's "format".
Format format_named(AmlaBytes name);

typedef enum { ORDER_BELOW = 1, ORDER_SAME = 2, ORDER_ABOVE = 4, ORDER_UNKNOWN = 8 } Order;

// Why two strings are compared. What is ruled out must be so in whatever may mean the same, and
// what is allowed only in what surely does.
typedef enum { TO_ALLOW, TO_RULE_OUT, TO_ORDER } Purpose;

Order spelling_compare(Format format, AmlaBytes value, AmlaBytes bound, Purpose purpose);
// Whether it is only the mask that pydantic shows for a secret.
bool spelling_is_hidden(Format format, AmlaBytes value);
// Whether it has a ".." segment, in any of the spellings that file systems and URLs give one.
bool spelling_goes_up(AmlaBytes text);
// Whether the value starts with the prefix, and then does not go up.
bool spelling_starts_with(Format format, AmlaBytes value, AmlaBytes prefix);
