#include "cli/forward/webhook_headers.h"

#include <openssl/hmac.h>
#include <sodium.h>

#include <algorithm>

#include "cli/forward/target.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::forward {
namespace {

constexpr std::size_t kMaxHeaders = 64, kMaxHeaderBytes = 8 << 10;
constexpr std::size_t kMaxSecrets = 4, kMinSecretBytes = 24, kMaxSecretBytes = 64;
constexpr std::array<std::string_view, 5> kReservedHeaders{
    "webhook-id", "webhook-timestamp", "webhook-signature", "content-length", "transfer-encoding"};

bool is_name_character(unsigned char c) {
  return std::isalnum(c) != 0 ||
         std::string_view("!#$%&'*+-.^_`|~").find(static_cast<char>(c)) != std::string_view::npos;
}

std::optional<Bytes> parse_secret(std::string_view text) {
  constexpr std::string_view kPrefix = "whsec_";
  if (text.starts_with(kPrefix)) text.remove_prefix(kPrefix.size());
  Bytes secret(kMaxSecretBytes);
  std::size_t size = 0;
  // The padding is optional.
  if (sodium_base642bin(secret.data(), secret.size(), text.data(), text.size(), "=", &size, nullptr,
                        sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0 ||
      size < kMinSecretBytes) {
    return std::nullopt;
  }
  secret.resize(size);
  return secret;
}

// OpenSSL's SHA-256 uses the CPU's instructions for it, and libsodium's does not.
std::string sign(ByteView secret, std::string_view content) {
  std::array<std::uint8_t, 32> mac{};
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), as_bytes(content).data(),
           content.size(), mac.data(), nullptr) == nullptr) {
    throw Error(Fault::unavailable, "OpenSSL cannot compute HMAC-SHA256");
  }
  std::array<char, sodium_base64_ENCODED_LEN(mac.size(), sodium_base64_VARIANT_ORIGINAL)> text{};
  return sodium_bin2base64(text.data(), text.size(), mac.data(), mac.size(),
                           sodium_base64_VARIANT_ORIGINAL);
}

}  // namespace

void WebhookHeaders::add(std::string_view line) {
  if (given_.size() == kMaxHeaders || line.size() > kMaxHeaderBytes)
    throw Error(Fault::over_limit, "there can be {} headers of {} each", kMaxHeaders,
                format_size(kMaxHeaderBytes));
  const std::size_t colon = line.find(':');
  const std::string_view name = trim(line.substr(0, colon)), value = trim(line.substr(colon + 1));
  const auto is_control = [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\t'; };
  if (colon == std::string_view::npos || name.empty() ||
      !std::ranges::all_of(name, is_name_character) || std::ranges::any_of(value, is_control)) {
    throw Error(Fault::invalid, "a header is written as NAME: VALUE, on one line");
  }
  std::string lower(name);
  for (char& c : lower) c = static_cast<char>(std::tolower(c));
  if (std::ranges::count(kReservedHeaders, lower) > 0)
    throw Error(Fault::invalid, "the forwarder sets the header {} itself", lower);
  if (lower == "content-type") has_content_type_ = true;
  // This is how libcurl is told to send an empty header.
  given_.push_back(value.empty() ? fmt::format("{};", name) : fmt::format("{}: {}", name, value));
}

void WebhookHeaders::read_headers(const std::string& path) {
  for (const std::string& line : read_lines(path)) add(line);
}

void WebhookHeaders::read_secrets(const std::string& path) {
  for (const std::string& line : read_lines(path)) {
    std::optional<Bytes> secret = parse_secret(trim(line));
    if (!secret || secrets_.size() == kMaxSecrets) {
      throw Error(Fault::invalid,
                  "{} must have up to {} secrets, one a line, each {} to {} bytes in base64 after "
                  "an optional whsec_",
                  path, kMaxSecrets, kMinSecretBytes, kMaxSecretBytes);
    }
    secrets_.push_back(std::move(*secret));
  }
}

std::vector<std::string> WebhookHeaders::lines(const std::string& id, Time now,
                                               std::string_view body) const {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  std::vector<std::string> lines = given_;
  if (!has_content_type_) lines.emplace_back("Content-Type: application/json");
  lines.emplace_back("Expect:");  // or libcurl would ask before it sends a large body
  lines.push_back("webhook-id: " + id);
  lines.push_back(fmt::format("webhook-timestamp: {}", seconds));
  if (secrets_.empty()) return lines;
  const std::string content = fmt::format("{}.{}.", id, seconds).append(body);
  lines.emplace_back("webhook-signature:");
  for (const Bytes& secret : secrets_) lines.back() += " v1," + sign(secret, content);
  return lines;
}

}  // namespace slicegate::forward
