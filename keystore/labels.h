// A device's labels: key-value pairs that the daemon stores and shows, and never interprets.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace slicegate::keystore {

using Labels = std::map<std::string, std::string>;

inline constexpr std::size_t kMaxLabels = 16, kMaxLabelKeyBytes = 64, kMaxLabelValueBytes = 256;

// Throws Error if a key or a value is past its limit, or is not text.
void validate_label(std::string_view key, std::string_view value);

// In the stored form, a zero byte follows each key and each value.
std::string encode_labels(const Labels& labels);
Labels decode_labels(std::string_view bytes);

}  // namespace slicegate::keystore
