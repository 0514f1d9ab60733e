// URLs, as far as a client must understand them. The host has the last word on each.
#pragma once

#include "common.h"

// Each is its own string. `user`, `query` and `fragment` are NULL if it has none.
typedef struct {
  char *scheme, *user, *authority, *path, *query, *fragment;
} Url;

// `text` is relative to `base`, or with none is taken for http if it has no scheme. False if it is
// malformed. Free the URL either way.
bool url_parse(Url *url, const Url *base, const char *text);
void url_free(Url *url);
// Without its user and fragment. The caller's.
char *url_text(const Url *url);
void url_add_query(Url *url, AmlaBytes query);

bool url_is_web(const Url *url);
AmlaBytes url_host(const Url *url);
int url_port(const Url *url);
bool url_same_origin(const Url *a, const Url *b);
// The path's last segment.
const char *url_file(const Url *url);
