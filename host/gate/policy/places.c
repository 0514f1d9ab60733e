#include "gate/policy/places.h"

#include "gate/policy/spelling.h"

#include <strings.h>

enum { MAILBOX_SIZE_MAX = 64, PLACE_SIZE_MAX = 32 << 10 };

static bool is_alphanumeric(char byte) {
  return ((byte | 32) >= 'a' && (byte | 32) <= 'z') || (byte >= '0' && byte <= '9');
}

static bool has_only(AmlaBytes text, const char *others) {
  for (size_t at = 0; at < text.size; at++)
    if (!is_alphanumeric(text.data[at]) && !(text.data[at] && strchr(others, text.data[at])))
      return false;
  return true;
}

static bool has_any(AmlaBytes text, const char *bytes) {
  return bytes_span(text, bytes) < text.size;
}

static bool has_control(AmlaBytes text) {
  for (size_t at = 0; at < text.size; at++)
    if ((unsigned char)text.data[at] < ' ' || text.data[at] == 0x7F) return true;
  return false;
}

// `name` has no NUL.
static bool equal_in_any_case(AmlaBytes name, AmlaBytes other) {
  return name.size == other.size && strncasecmp(name.data, other.data, name.size) == 0;
}

// Words with single dots between them. A leading "-" would make an option of it.
static bool is_dotted(AmlaBytes text, const char *others) {
  return text.size && has_only(text, others) && text.data[0] != '.' && text.data[0] != '-' &&
         !bytes_end(text, BYTES(".")) && !bytes_contain(text, BYTES(".."));
}

// Quotes, "%" and "!" can each hide another address in the mailbox.
static bool domain_has(AmlaBytes domain, AmlaBytes address) {
  AmlaBytes mailbox;
  return bytes_split(&address, '@', &mailbox) && equal_in_any_case(domain, address) &&
         mailbox.size <= MAILBOX_SIZE_MAX && is_dotted(mailbox, "._+-'");
}

// Takes the last segment off `out`, if every reader would. Drives, homes and variables stand for
// other paths, and servers differ on whether an escape or a ";" leaves a segment at all.
static bool cancel_segment(Text *out, size_t kept) {
  if (out->size == kept) return false;
  size_t end = --out->size;
  while (out->size > kept && out->data[out->size - 1] != '/') out->size--;
  AmlaBytes segment = {out->data + out->size, end - out->size};
  return !has_any(segment, ":~$%;") && strspn(segment.data, ". ") < segment.size;
}

// Adds each segment, with a "/" after it, and resolves "." and "..". No ".." may cancel what `out`
// had before.
static bool add_segments(Text *out, AmlaBytes path, const char *separators, bool keeps_empty) {
  for (size_t kept = out->size; path.size;) {
    AmlaBytes segment = {path.data, bytes_span(path, separators)};
    path = bytes_drop(path, MIN(segment.size + 1, path.size));
    if (bytes_are(segment, "..")) {
      if (!cancel_segment(out, kept)) return false;
    } else if (spelling_goes_up(segment)) {
      return false;
    } else if (!bytes_are(segment, ".") && (segment.size || keeps_empty)) {
      text_bytes(out, segment);
      text_char(out, '/');
    }
  }
  return true;
}

static AmlaBytes take_until(AmlaBytes *text, const char *stops) {
  AmlaBytes taken = {text->data, bytes_span(*text, stops)};
  *text = bytes_drop(*text, taken.size);
  return taken;
}

static bool is_separator(AmlaBytes path, size_t at) {
  return at < path.size && (path.data[at] == '/' || path.data[at] == '\\');
}

// The first byte says where it starts, so that no kind of path is a prefix of another kind.
static bool write_path(Text *out, AmlaBytes path) {
  if (!path.size || has_control(path)) return false;
  if (is_separator(path, 0) && is_separator(path, 1)) {
    // On Windows, ".." does not leave a server's share.
    text_char(out, 'S');
    for (int part = 0; part < 2 && path.size; part++) {
      path = bytes_drop(path, part ? 1 : 2);
      if (!add_segments(out, take_until(&path, "/\\"), "", false)) return false;
    }
  } else if (is_separator(path, 0)) {
    text_char(out, '/');
  } else {
    AmlaBytes first = {path.data, bytes_span(path, "/\\")};
    text_char(out, has_any(first, ":") || strchr("~$% ", path.data[0]) ? 'D' : '.');
    for (; bytes_start(path, BYTES("..")) && (path.size == 2 || is_separator(path, 2));
         path = bytes_drop(path, MIN(3, path.size)))
      text_put(out, "../");
  }
  return add_segments(out, path, "/\\", false);
}

// Outside Windows a "\" is part of a name, so there a ".." cancels more.
static bool has_two_readings(AmlaBytes path) {
  AmlaBytes from_backslash = bytes_drop(path, bytes_span(path, "\\"));
  return bytes_contain(from_backslash, BYTES("/.."));
}

static const char *default_port(AmlaBytes scheme) {
  if (equal_in_any_case(BYTES("https"), scheme) || equal_in_any_case(BYTES("wss"), scheme))
    return ":443";
  return equal_in_any_case(BYTES("http"), scheme) || equal_in_any_case(BYTES("ws"), scheme) ? ":80"
                                                                                            : NULL;
}

// A name or an address in brackets, and perhaps a port. There is no room for a user's name.
static bool is_authority(AmlaBytes text) {
  if (bytes_start(text, BYTES("["))) {
    if (!has_only(bytes_drop(take_until(&text, "]"), 1), ":.") || !text.size) return false;
    text = bytes_drop(text, 1);
  } else if (!is_dotted(take_until(&text, ":"), "._-")) {
    return false;
  }
  if (!text.size) return true;
  for (size_t at = 1; at < text.size; at++)
    if (text.data[at] < '0' || text.data[at] > '9') return false;
  return text.data[0] == ':' && text.size > 1;
}

// Without its query and fragment.
static bool write_url(Text *out, AmlaBytes url) {
  if (has_control(url)) return false;
  url = take_until(&url, "?#");
  AmlaBytes rest = url, scheme = take_until(&rest, ":");
  if (has_any(url, " \\") || !is_dotted(scheme, ".+-") || !bytes_start(rest, BYTES("://")))
    return false;
  rest = bytes_drop(rest, strlen("://"));
  AmlaBytes authority = take_until(&rest, "/");
  const char *port = default_port(scheme);
  // Other schemes, such as s3, may take ".." for a name.
  if (!is_authority(authority) || (!port && spelling_goes_up(rest))) return false;
  if (port && bytes_end(authority, bytes_from(port))) authority.size -= strlen(port);
  text_lower(out, (AmlaBytes){url.data, scheme.size + strlen("://") + authority.size});
  text_char(out, '/');
  return add_segments(out, bytes_drop(rest, rest.size > 0), "/", true);
}

bool place_write_url(Text *out, AmlaBytes url) {
  return url.size <= PLACE_SIZE_MAX && write_url(out, url);
}

static bool write_resolved(Text *out, PlaceKind kind, AmlaBytes text) {
  if (text.size > PLACE_SIZE_MAX) return false;
  return kind == PLACE_URL ? write_url(out, text)
                           : !has_two_readings(text) && write_path(out, text);
}

const char *place_unmet_need(PlaceKind kind, AmlaBytes place) {
  if (kind == PLACE_DOMAIN)
    return is_dotted(place, ".-") ? NULL : "whole domains in ASCII, such as \"example.com\"";
  Text resolved = {0};
  bool is_plain = place.size && !has_any(place, kind == PLACE_URL ? "?#*" : "*") &&
                  write_resolved(&resolved, kind, place);
  text_free(&resolved);
  if (is_plain) return NULL;
  return kind == PLACE_URL
             ? "URLs such as \"https://example.com/v1/\", with a host in ASCII and no "
               "user, query or wildcard"
             : "folders such as \"/data\", with no wildcard";
}

bool place_has(PlaceKind kind, AmlaBytes place, AmlaBytes value) {
  if (kind == PLACE_DOMAIN) return domain_has(place, value);
  Text outer = {0}, inner = {0};
  bool has = write_resolved(&outer, kind, place) && write_resolved(&inner, kind, value) &&
             bytes_start(text_view(&inner), text_view(&outer)) &&
             !bytes_start(bytes_drop(text_view(&inner), outer.size), BYTES("../"));
  text_free(&outer);
  text_free(&inner);
  return has;
}

bool place_covers(PlaceKind kind, AmlaBytes outer, AmlaBytes inner) {
  return kind == PLACE_DOMAIN ? equal_in_any_case(outer, inner) : place_has(kind, outer, inner);
}
