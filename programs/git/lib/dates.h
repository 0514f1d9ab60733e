// Dates, and the people whom commits and tags name.
#pragma once

#include "lib/base.h"

typedef struct {
  int64_t seconds;
  int zone; // minutes east of UTC
} Date;

typedef struct {
  Text name, email;
  Date date;
} Person;

Date date_now(void);
// Takes ISO 8601, RFC 2822, git's own formats, and phrases such as "2 weeks ago".
Date date_parse(const char *text);
// `style` is a value of --date. NULL stands for the default.
void date_write(Text *out, Date date, const char *style);

// Reads "Name <email> 1700000000 +0100", up to the end of its line.
Person person_parse(const char *line);
char *person_line(Person person);
// "Name <email>"
char *person_address(Person person);
// `role` is "AUTHOR" or "COMMITTER". If nobody is set up, this dies or makes up a stand-in.
Person person_current(const char *role, bool is_needed);
// As .mailmap has it.
Person person_mapped(Person person);
