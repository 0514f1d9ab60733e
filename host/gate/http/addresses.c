// Which addresses the http tool may connect to. One that cannot be read is refused.
#include "gate/http/http.h"

#include "gate/policy/places.h"

enum { ADDRESS_SIZE = 16, ADDRESS_BITS = 128, IPV4_AT = 12 };

// IPv4 is kept as ::ffff:a.b.c.d.
typedef struct {
  uint8_t bytes[ADDRESS_SIZE];
  uint8_t bits;
} Network;

// From IANA's registries of special-purpose addresses. The first are what `allow_private: true`
// allows. Link-local addresses are not, since clouds hand out credentials there.
static const char LOOPBACK[] = "127.0.0.0/8 ::1";
static const char PRIVATE[] =
    "127.0.0.0/8 ::1 10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.168.0.0/16 fc00::/7";
static const char SPECIAL[] =
    "0.0.0.0/8 169.254.0.0/16 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 "
    "198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 2001::/23 2001:db8::/32 3fff::/20";
// Clouds' services for their own machines that lie outside the link-local networks.
static const char CLOUD_SERVICES[] = "100.100.100.200 168.63.129.16 fd00:ec2::/32 fd20:ce::254";
static const char ROUTED[] = "0.0.0.0/0 2000::/3";

static bool read_number(AmlaBytes text, unsigned base, unsigned most, unsigned *number) {
  static const char digits[] = "0123456789abcdef";
  *number = 0;
  for (size_t at = 0; at < text.size; at++) {
    const char *digit = memchr(digits, byte_lower(text.data[at]), base);
    if (!digit || (*number = *number * base + (unsigned)(digit - digits)) > most) return false;
  }
  // Some would read a leading zero as octal.
  return text.size && (base == 16 || text.size == 1 || text.data[0] != '0');
}

static bool read_ipv4(AmlaBytes text, uint8_t *bytes) {
  if (bytes_end(text, BYTES("."))) return false;
  for (int i = 0; i < 4; i++) {
    AmlaBytes part;
    unsigned number;
    if (!bytes_split(&text, '.', &part) || !read_number(part, 10, UINT8_MAX, &number)) return false;
    bytes[i] = (uint8_t)number;
  }
  return !text.size;
}

// Groups with colons between them. Returns how many bytes they are, or -1.
static int read_groups(AmlaBytes text, uint8_t *bytes) {
  if (bytes_end(text, BYTES(":"))) return -1;
  int size = 0;
  for (AmlaBytes group; bytes_split(&text, ':', &group); size += 2) {
    if (!text.size && size <= IPV4_AT && read_ipv4(group, bytes + size)) return size + 4;
    unsigned number;
    if (size == ADDRESS_SIZE || !read_number(group, 16, UINT16_MAX, &number)) return -1;
    bytes[size] = (uint8_t)(number >> 8);
    bytes[size + 1] = (uint8_t)number;
  }
  return size;
}

static bool read_address(AmlaBytes text, Network *address) {
  *address = (Network){{[10] = 0xFF, 0xFF}, ADDRESS_BITS};
  if (!bytes_contain(text, BYTES(":"))) return read_ipv4(text, address->bytes + IPV4_AT);
  memset(address->bytes, 0, ADDRESS_SIZE);
  const char *gap = memmem(text.data, text.size, "::", 2);
  if (!gap) return read_groups(text, address->bytes) == ADDRESS_SIZE;
  uint8_t tail[ADDRESS_SIZE];
  size_t head_size = (size_t)(gap - text.data);
  int before = read_groups((AmlaBytes){text.data, head_size}, address->bytes);
  int after = read_groups(bytes_drop(text, head_size + 2), tail);
  if (before < 0 || after < 0 || before + after >= ADDRESS_SIZE) return false;
  memcpy(address->bytes + ADDRESS_SIZE - after, tail, (size_t)after);
  return true;
}

static bool read_network(AmlaBytes text, Network *network) {
  AmlaBytes address = {text.data, bytes_span(text, "/")};
  if (!read_address(address, network)) return false;
  if (address.size == text.size) return true;
  unsigned bits, most = bytes_contain(address, BYTES(":")) ? ADDRESS_BITS : 32;
  if (!read_number(bytes_drop(text, address.size + 1), 10, most, &bits)) return false;
  network->bits = (uint8_t)(ADDRESS_BITS - most + bits);
  return true;
}

static bool network_has(const Network *network, const Network *address) {
  size_t whole = network->bits / 8;
  int rest = network->bits % 8;
  return memcmp(network->bytes, address->bytes, whole) == 0 &&
         (!rest || (network->bytes[whole] ^ address->bytes[whole]) >> (8 - rest) == 0);
}

static bool is_in(const char *networks, const Network *address) {
  Network network;
  for (AmlaBytes rest = bytes_from(networks), text; bytes_split(&rest, ' ', &text);)
    if (read_network(text, &network) && network_has(&network, address)) return true;
  return false;
}

// NAT64 and 6to4 lead to the IPv4 address that they hold.
static Network destination_of(Network address) {
  int at = is_in("64:ff9b::/96", &address) ? IPV4_AT : is_in("2002::/16", &address) ? 2 : 0;
  if (!at) return address;
  Network inner = {{[10] = 0xFF, 0xFF}, ADDRESS_BITS};
  memcpy(inner.bytes + IPV4_AT, address.bytes + at, 4);
  return inner;
}

bool http_read_networks(Text *networks, const Json *allow_private, AmlaError *error) {
  Json *given = (Json *)allow_private;
  bool is_valid = !given || yyjson_mut_is_bool(given) || yyjson_mut_is_arr(given);
  JSON_EACH_ITEM (item, given) {
    Network network;
    is_valid = is_valid && json_string(item).size && read_network(json_string(item), &network);
    if (is_valid) text_add(networks, &network, sizeof network);
  }
  return is_valid || fail(error, AMLA_ERROR_INVALID,
                          "allow_private must be true, or a list of addresses and networks such "
                          "as \"10.0.0.0/8\"");
}

// Splits "http://host:80/path" into the host, without brackets, and what is on both sides of it.
static AmlaBytes take_host(AmlaBytes url, AmlaBytes *before, AmlaBytes *after) {
  *before = (AmlaBytes){url.data, bytes_span(url, ":") + strlen("://")};
  AmlaBytes rest = bytes_drop(url, before->size);
  bool has_brackets = bytes_start(rest, BYTES("["));
  size_t size = has_brackets ? bytes_span(rest, "]") + 1 : bytes_span(rest, ":/");
  *after = bytes_drop(rest, size);
  return has_brackets ? (AmlaBytes){rest.data + 1, size - 2} : (AmlaBytes){rest.data, size};
}

static bool host_is(AmlaBytes host, const Network *address) {
  Network named;
  return http_name_is_among(host, " localhost ")
             ? is_in(LOOPBACK, address)
             : read_address(host, &named) && network_has(&named, address);
}

// Whether the operator has allowed all that `prefix` does, under the address itself. Otherwise a
// name could lead to other ports and paths of it.
static bool is_listed(const AmlaHttp *http, AmlaBytes prefix, const Network *address) {
  if (bytes_are(prefix, HTTP_ANY_URL)) return false;
  AmlaBytes scheme, rest;
  take_host(prefix, &scheme, &rest);
  bool is_found = false;
  JSON_EACH_ITEM (item, http->urls) {
    AmlaBytes url = json_string(item), before, after;
    if (bytes_are(url, HTTP_ANY_URL) || !host_is(take_host(url, &before, &after), address))
      continue;
    AmlaBytes host = {url.data + before.size, url.size - before.size - after.size};
    Text moved = {0};
    text_printf(&moved, "%.*s%.*s%.*s", BYTES_ARG(scheme), BYTES_ARG(host), BYTES_ARG(rest));
    is_found |= place_has(PLACE_URL, url, text_view(&moved));
    text_free(&moved);
  }
  return is_found;
}

static bool is_allowed(const AmlaHttp *http, AmlaBytes prefix, const Network *given) {
  Network address = destination_of(*given);
  bool takes_private = yyjson_mut_is_true(json_get(http->settings, "allow_private"));
  if (!is_in(CLOUD_SERVICES, &address) &&
      (is_in(PRIVATE, &address) ? takes_private
                                : is_in(ROUTED, &address) && !is_in(SPECIAL, &address)))
    return true;
  const Network *networks = (const Network *)http->networks.data;
  for (size_t i = 0; i < http->networks.size / sizeof *networks; i++)
    if (network_has(&networks[i], &address)) return true;
  return is_listed(http, prefix, given);
}

bool amla_http_may_connect(const AmlaHttp *http, AmlaBytes prefix, AmlaBytes address,
                           AmlaError *error) {
  bool is_known = false;
  JSON_EACH_ITEM (url, http->urls) is_known |= bytes_equal(json_string(url), prefix);
  Network read;
  address.size = bytes_span(address, "%");
  // The address is left out, since it would tell a script about the operator's network.
  return (is_known && read_address(address, &read) && is_allowed(http, prefix, &read)) ||
         fail(error, AMLA_ERROR_INVALID,
              "the host has a private or link-local address; the operator can allow it with "
              "http_tool(allow_private=) or --allow-private");
}
