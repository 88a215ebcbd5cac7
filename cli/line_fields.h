// Reads the JSON lines that commands take on standard input.
#pragma once

#include "cli/output.h"

namespace slicegate::cli {

// Throws an Error about `what` unless the text is a JSON object within the limit on nesting.
Json parse_object(std::string_view text, std::string_view what = "the line");

// Finds the members of a line under any of the spellings that a key file's headers may have. Every
// function throws Error if a member is not what it should be.
class LineFields {
 public:
  explicit LineFields(const Json& line);

  // Returns null if the field is absent or null.
  [[nodiscard]] const Json* find(std::string_view field) const;
  // These return an empty string if the field is absent or null. `bytes` decodes it from hex.
  [[nodiscard]] std::string text(std::string_view field) const;
  [[nodiscard]] std::string bytes(std::string_view field) const;

  // Throws Error if the line has a member that has not been looked for.
  void refuse_unused(std::string_view known_fields) const;

 private:
  struct Member {
    std::string field;  // normalised by keystore::fold
    int rank;
    const std::string* name;
    const Json* value;
    mutable bool is_used = false;
  };
  std::vector<Member> members_;  // the best spellings first
};

}  // namespace slicegate::cli
