#include "keystore/labels.h"

#include "util/error.h"
#include "util/text.h"

namespace slicegate::keystore {
namespace {

bool is_text(std::string_view text, std::size_t max_bytes) {
  return text.size() <= max_bytes && text.find('\0') == text.npos && is_utf8(text);
}

std::string_view take_text(std::string_view& bytes) {
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  bytes.remove_prefix(std::min(text.size() + 1, bytes.size()));
  return text;
}

}  // namespace

void validate_label(std::string_view key, std::string_view value) {
  if (key.empty() || !is_text(key, kMaxLabelKeyBytes) || key.find('=') != key.npos) {
    throw Error(Fault::invalid, "a label's key is 1 to {} bytes of UTF-8, without \"=\"",
                kMaxLabelKeyBytes);
  }
  if (!is_text(value, kMaxLabelValueBytes)) {
    throw Error(Fault::invalid, "a label's value is at most {} bytes of UTF-8",
                kMaxLabelValueBytes);
  }
}

std::string encode_labels(const Labels& labels) {
  std::string bytes;
  for (const auto& [key, value] : labels) bytes += key + '\0' + value + '\0';
  return bytes;
}

Labels decode_labels(std::string_view bytes) {
  Labels labels;
  while (!bytes.empty()) {
    const std::string_view key = take_text(bytes);
    labels.emplace(key, take_text(bytes));
  }
  return labels;
}

}  // namespace slicegate::keystore
