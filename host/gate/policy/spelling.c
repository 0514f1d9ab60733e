#include "gate/policy/spelling.h"

#include "gate/policy/moment.h"

// A value is respelled for each item of a list, so its length must have a bound.
enum { RESPELLED_SIZE_MAX = 32 << 10, UUID_SIZE = 36, DAY = 24 * 3600 };

Format format_named(AmlaBytes name) {
  static const struct {
    const char *name;
    Format format;
  } formats[] = {
      {"path", FORMAT_PATH},        {"file-path", FORMAT_PATH}, {"directory-path", FORMAT_PATH},
      {"uri", FORMAT_URL},          {"url", FORMAT_URL},        {"email", FORMAT_EMAIL},
      {"date-time", FORMAT_MOMENT}, {"date", FORMAT_MOMENT},    {"time", FORMAT_TIME},
      {"password", FORMAT_SECRET}};
  if (!name.size) return FORMAT_TEXT;
  for (size_t i = 0; i < COUNT_OF(formats); i++)
    if (bytes_are(name, formats[i].name)) return formats[i].format;
  // pydantic has "uuid4", "ipv6network", "ipvanyaddress" and so on.
  if (bytes_start(name, BYTES("uuid"))) return FORMAT_UUID;
  return bytes_start(name, BYTES("ipv")) ? FORMAT_ADDRESS : FORMAT_TEXT;
}

static bool is_ascii(AmlaBytes text) {
  for (size_t at = 0; at < text.size; at++)
    if (text.data[at] & 0x80) return false;
  return true;
}

// Each segment gets a "/" after it. Only `loosely` is ".." resolved, which a link can make untrue.
static void write_path(Text *out, AmlaBytes path, bool loosely) {
  const char *separators = loosely ? "/\\" : "/";
  if (path.size && bytes_span(path, separators) == 0) text_char(out, '/');
  size_t kept = out->size; // what no ".." can take away
  while (path.size) {
    AmlaBytes segment = {path.data, bytes_span(path, separators)};
    path = bytes_drop(path, MIN(segment.size + 1, path.size));
    bool goes_up = loosely && bytes_are(segment, "..");
    if (goes_up && out->size > kept) {
      do out->size--;
      while (out->size > kept && out->data[out->size - 1] != '/');
    } else if (segment.size && !bytes_are(segment, ".") &&
               !(goes_up && out->size && out->data[0] == '/')) {
      text_bytes(out, segment);
      text_char(out, '/');
      if (goes_up) kept = out->size;
    }
  }
}

static bool write_uuid(Text *out, AmlaBytes text) {
  if (bytes_start(text, BYTES("urn:"))) text = bytes_drop(text, strlen("urn:"));
  if (bytes_start(text, BYTES("uuid:"))) text = bytes_drop(text, strlen("uuid:"));
  for (size_t at = 0; at < text.size; at++) {
    char byte = byte_lower(text.data[at]);
    if ((byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'f'))
      text_char(out, byte);
    else if (byte != '-' && byte != '{' && byte != '}')
      return false;
  }
  return out->size == 32;
}

// A host that is not ASCII has a second spelling, in Punycode, which we cannot make.
static bool write_url(Text *out, AmlaBytes url, bool loosely) {
  size_t start = bytes_span(url, ":");
  start += bytes_start(bytes_drop(url, start), BYTES("://")) ? strlen("://") : 0;
  AmlaBytes origin = {url.data, start + bytes_span(bytes_drop(url, start), "/\\?#")};
  AmlaBytes rest = bytes_drop(url, origin.size);
  text_lower(out, origin);
  const char *port = bytes_start(text_view(out), BYTES("https:")) ? ":443" : ":80";
  if (bytes_start(text_view(out), BYTES("http")) && bytes_end(origin, bytes_from(port)))
    out->size -= strlen(port);
  Text path = {0}, resolved = {0};
  if (!bytes_start(rest, BYTES("/"))) text_char(&path, '/');
  if (loosely) {
    rest.size = bytes_span(rest, "#");
    while (rest.size) text_char(&path, bytes_take_unescaped(&rest));
    write_path(&resolved, text_view(&path), true);
  } else {
    text_bytes(&path, rest);
  }
  text_bytes(out, text_view(loosely ? &resolved : &path));
  text_free(&path);
  text_free(&resolved);
  return is_ascii(origin);
}

static bool write_email(Text *out, AmlaBytes text, bool loosely) {
  size_t name_size = loosely ? 0 : bytes_span(text, "@");
  text_add(out, text.data, name_size);
  text_lower(out, bytes_drop(text, name_size));
  return true;
}

// IPv6 gets all eight of its groups.
static bool write_address(Text *out, AmlaBytes text) {
  AmlaBytes address = {text.data, bytes_span(text, "/%")}, rest = address, group;
  int written = 0;
  while (bytes_split(&rest, ':', &group)) written += group.size > 0;
  for (rest = address; bytes_split(&rest, ':', &group);) {
    for (; !group.size && written < 8; written++) text_put(out, "0:");
    while (group.size > 1 && group.data[0] == '0' && group.data[1] != '.')
      group = bytes_drop(group, 1);
    text_lower(out, group);
    if (group.size) text_char(out, ':');
  }
  text_bytes(out, bytes_drop(text, address.size));
  return bytes_span(address, ":") == address.size || bytes_span(address, ".") == address.size;
}

static bool respell(Text *out, Format format, AmlaBytes text, bool loosely) {
  if (text.size > RESPELLED_SIZE_MAX) return false;
  switch (format) {
  case FORMAT_UUID: return write_uuid(out, text);
  case FORMAT_URL: return write_url(out, text, loosely);
  case FORMAT_EMAIL: return write_email(out, text, loosely);
  case FORMAT_ADDRESS: return write_address(out, text);
  default: write_path(out, text, loosely); return true;
  }
}

static Order order_of(int64_t difference) {
  return difference < 0 ? ORDER_BELOW : difference > 0 ? ORDER_ABOVE : ORDER_SAME;
}

// A time with no zone could be in any, so it differs surely only from one that is a day away.
static Order compare_moments(Format format, AmlaBytes value, AmlaBytes bound) {
  bool (*read)(AmlaBytes, Moment *) = format == FORMAT_TIME ? moment_read_time : moment_read;
  Moment a, b;
  if (!read(value, &a) || !read(bound, &b)) return ORDER_UNKNOWN;
  int64_t gap = a.seconds - b.seconds;
  if (a.has_zone != b.has_zone && gap <= DAY && gap >= -DAY) return ORDER_UNKNOWN;
  return order_of(gap ? gap : a.nanoseconds - b.nanoseconds);
}

static Order compare_as(Format format, AmlaBytes value, AmlaBytes bound, bool loosely) {
  if (format == FORMAT_MOMENT || format == FORMAT_TIME)
    return compare_moments(format, value, bound);
  Text a = {0}, b = {0};
  bool are_read = respell(&a, format, value, loosely) && respell(&b, format, bound, loosely);
  Order order = are_read ? order_of(bytes_compare(text_view(&a), text_view(&b))) : ORDER_UNKNOWN;
  text_free(&a);
  text_free(&b);
  return order;
}

// Where the schema is silent, a bound that is plainly a time or a UUID says what the value is.
static Format format_shown(AmlaBytes bound, AmlaBytes value, Purpose purpose) {
  if (purpose == TO_ALLOW || bound.size < strlen("2030-01-01T00:00")) return FORMAT_TEXT;
  Moment moment;
  if (bound.data[4] == '-' && moment_read(bound, &moment))
    return purpose == TO_ORDER || moment_read(value, &moment) ? FORMAT_MOMENT : FORMAT_TEXT;
  bool is_uuid = bound.size == UUID_SIZE && bound.data[8] == '-' &&
                 compare_as(FORMAT_UUID, value, bound, true) != ORDER_UNKNOWN;
  return is_uuid ? FORMAT_UUID : FORMAT_TEXT;
}

bool spelling_is_hidden(Format format, AmlaBytes value) {
  return format == FORMAT_SECRET && bytes_are(value, "**********");
}

Order spelling_compare(Format format, AmlaBytes value, AmlaBytes bound, Purpose purpose) {
  if (bytes_equal(value, bound)) return ORDER_SAME;
  if (format == FORMAT_TEXT) format = format_shown(bound, value, purpose);
  if (format == FORMAT_TEXT || format == FORMAT_SECRET)
    return order_of(bytes_compare(value, bound));
  return compare_as(format, value, bound, purpose == TO_RULE_OUT);
}

// As the last of several readers may see it: "%252e" is "%2e" to the first, and "." to the second.
static char take_decoded(AmlaBytes *text) {
  char byte = bytes_take_unescaped(text);
  while (byte == '%' && text->size >= 2) {
    AmlaBytes escape = {(char[]){'%', text->data[0], text->data[1]}, 3};
    byte = bytes_take_unescaped(&escape);
    if (escape.size) break;
    *text = bytes_drop(*text, 2);
  }
  return byte;
}

// URL parsers drop tabs and line ends anywhere, and they and Windows drop blanks at the end.
bool spelling_goes_up(AmlaBytes text) {
  int dots = 0;
  bool has_more = false; // than dots and blanks
  while (text.size) {
    char byte = take_decoded(&text);
    if (!has_more && dots == 2 && strchr("/\\?#;", byte)) return true;
    if (byte == '/' || byte == '\\') {
      dots = has_more = false;
    } else {
      dots += byte == '.' && dots < 3;
      has_more |= byte != '.' && (unsigned char)byte > ' ';
    }
  }
  return !has_more && dots == 2;
}

bool spelling_starts_with(Format format, AmlaBytes value, AmlaBytes prefix) {
  // The prefix's own whole segments are its author's choice.
  AmlaBytes folder = prefix;
  while (folder.size && folder.data[folder.size - 1] != '/' && folder.data[folder.size - 1] != '\\')
    folder.size--;
  if (bytes_start(value, prefix)) return !spelling_goes_up(bytes_drop(value, folder.size));
  if (format != FORMAT_PATH) return false;
  Text plain = {0};
  write_path(&plain, folder, false);
  text_bytes(&plain, bytes_drop(prefix, folder.size));
  bool starts = plain.size && spelling_starts_with(FORMAT_TEXT, value, text_view(&plain));
  text_free(&plain);
  return starts;
}
