#include "cli/forward/target.h"

#include <curl/curl.h>
#include <fcntl.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "keystore/key_file/encoding.h"
#include "util/error.h"
#include "util/files.h"
#include "util/text.h"

namespace slicegate::forward {

Url Url::parse(const std::string& text) {
  constexpr std::size_t kMaxBytes = 8 << 10;
  if (text.size() > kMaxBytes)
    throw Error(Fault::over_limit, "a URL has at most {} bytes", kMaxBytes);
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const CURLUcode code =
      curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME);
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, flags);
    const std::unique_ptr<void, void (*)(void*)> owner(value, curl_free);
    return std::string(value != nullptr ? value : "");
  };
  if (code != CURLUE_OK && text.find("://") != std::string::npos)
    throw Error(Fault::invalid, "it is not a URL: {}", curl_url_strerror(code));

  Url url{text, part(CURLUPART_SCHEME), part(CURLUPART_USER, CURLU_URLDECODE),
          part(CURLUPART_HOST)};
  const std::map<std::string, int> default_ports{
      {"mqtt", 1883}, {"mqtts", 8883}, {"http", 80}, {"https", 443}};
  if (!default_ports.contains(url.scheme))
    throw Error(Fault::invalid, "a URL starts with mqtt://, mqtts://, http:// or https://");
  url.port = parse_number<int>(part(CURLUPART_PORT)).value_or(default_ports.at(url.scheme));
  if (!part(CURLUPART_PASSWORD).empty()) {
    throw Error(Fault::invalid, "other users could see a password in the URL; give it in {}",
                url.is_mqtt() ? "--password-file" : "--header-file, as an Authorization header");
  }
  if (url.is_mqtt() && (part(CURLUPART_PATH).size() > 1 || !part(CURLUPART_QUERY).empty()))
    throw Error(Fault::invalid,
                "a broker's URL ends with its host or port; give the topic in --topic");
  return url;
}

std::string Url::shown() const { return fmt::format("{}://{}:{}", scheme, host, port); }

void Target::check() const {
  if (certificate.empty() != key.empty())
    throw Error(Fault::invalid, "a client certificate needs both --target-cert and --target-key");
  if (!url.uses_tls() && !(ca.empty() && key.empty()))
    throw Error(Fault::invalid,
                "--target-ca and --target-cert are for TLS, so the URL must start with {}s://",
                url.scheme);
  for (const std::string& path : {ca, certificate, key}) {
    if (!path.empty()) open_file(path, O_RDONLY);
  }
}

bool is_certificate_failure(std::string_view message) {
  const auto is_mentioned = [&](const char* words) {
    return message.find(words) != std::string_view::npos;
  };
  return std::ranges::any_of(std::array{"certificate", "unknown ca", "Unable to load"},
                             is_mentioned);
}

std::vector<std::string> read_lines(const std::string& path) {
  constexpr std::size_t kMaxBytes = 64 << 10;
  std::string text = read_file(path, kMaxBytes);
  try {
    std::vector<std::string> notes;
    text = keystore::to_utf8(std::move(text), notes);
  } catch (const Error& error) {
    throw Error(Fault::invalid, "{}: {}", path, error.what());
  }
  std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> lines;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part.begin(), part.end());
    if (!trim(line).empty()) lines.emplace_back(line);
  }
  if (lines.empty()) throw Error(Fault::invalid, "{} is empty", path);
  return lines;
}

}  // namespace slicegate::forward
