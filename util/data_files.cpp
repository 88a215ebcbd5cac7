#include "util/data_files.h"

#include <sodium.h>

#include <algorithm>

#include "util/error.h"
#include "util/text.h"
#include "util/wiped_array.h"

namespace slicegate {

Path data_files::local_socket(int folder_descriptor) {
  return fmt::format("/proc/self/fd/{}/{}", folder_descriptor, kLocalSocket);
}

bool data_files::belongs_in_backup(const Path& name) {
  const std::string last = name.filename();
  return name == kKeystore || name == kManifest ||
         (name.parent_path() == kJournal && !last.empty() && last.front() != '.');
}

SecretKey parse_sealing_key(std::string_view content, std::string_view source) {
  const std::string_view text = trim(content);
  WipedArray<std::uint8_t, SecretKey::kBytes> bytes;
  std::size_t size = 0;
  const bool decoded =
      sodium_hex2bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size,
                     nullptr) == 0 ||
      sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size,
                        nullptr, sodium_base64_VARIANT_ORIGINAL) == 0;
  if (decoded && size == bytes.size()) return SecretKey(bytes);
  // A file of 32 hex digits is half of a hex key, and must not pass for a raw one.
  if (content.size() == bytes.size() && !from_hex(content)) return SecretKey(as_bytes(content));
  throw Error(Fault::invalid,
              "{} is not a sealing key, which is 32 random bytes: as they are, in hex or in "
              "base64; `openssl rand -hex 32` makes one",
              source);
}

SecretKey read_sealing_key(const Path& path) {
  return parse_sealing_key(read_file(path), path.string());
}

void write_sealing_key(const Path& path, const SecretKey& key) {
  replace_file(path, to_hex(key.bytes()) + "\n");
}

std::string read_token(const Path& path) {
  constexpr std::size_t kMinLength = 16, kMaxLength = 1024;
  std::string token(trim(read_file(path)));
  if (token.size() < kMinLength || token.size() > kMaxLength ||
      !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    throw Error(Fault::invalid, "{} is not a token, which is one word of {} to {} ASCII characters",
                path.string(), kMinLength, kMaxLength);
  }
  return token;
}

}  // namespace slicegate
