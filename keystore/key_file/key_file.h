// Reads key files as factories, spreadsheets and other servers write them. A file that could mean
// two things is refused. No message shows a value from the file, since any value may be a key.
#pragma once

#include <string>
#include <vector>

#include "keystore/key_file/values.h"
#include "keystore/new_key.h"

namespace slicegate::keystore {

inline constexpr std::uint64_t kMaxKeyFileBytes = std::uint64_t{2} << 30;

// What each row must have besides an id.
enum class Purpose : std::uint8_t {
  import,  // a cipher and a key
  rotate,  // a key, if the file has keys at all
  floors,  // a last counter
  ids,     // nothing
};

struct KeyFileOptions {
  Purpose purpose = Purpose::import;
  // For rows that give none.
  std::optional<crypto::Cipher> cipher;
  std::optional<Usage> usage;
  std::optional<crypto::BlockOrder> block_order;
  std::string group;
  bool base64 = false;  // of the keys
  // "device_id=Serial,key=3" by header, path or number, or "device_id,-,key" in the file's order.
  std::string columns;
  // If one of these is not set, a header that announces an unusual format is an error.
  std::optional<KeyOrder> key_order;
  std::optional<IdFormat> id_format;

  [[nodiscard]] bool takes_keys() const {
    return purpose == Purpose::import || purpose == Purpose::rotate;
  }
};

struct KeyFile {
  std::vector<NewKey> keys;
  std::vector<std::string> notes;     // what was ignored
  std::vector<std::string> warnings;  // what was ignored, and probably matters
};

// Throws Error, listing the first bad rows by line and cause.
KeyFile read_key_file(std::string bytes, const KeyFileOptions& options);

}  // namespace slicegate::keystore
