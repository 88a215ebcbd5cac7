#include "server/service/shard.h"

#include "util/error.h"
#include "util/text.h"

namespace slicegate::service {

Shard::Shard(std::uint32_t index, std::uint32_t count) : index_(index), count_(count) {
  if (index < count && count <= kMaxCount) return;
  throw Error(Fault::invalid,
              "there is no shard {}/{}; the count is from 1 to {}, and the index from 0 to one "
              "less than the count",
              index, count, kMaxCount);
}

Shard Shard::parse(std::string_view text) {
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    const auto index = parse_number<std::uint32_t>(text.substr(0, slash));
    const auto count = parse_number<std::uint32_t>(text.substr(slash + 1));
    if (index && count) return {*index, *count};
  }
  throw Error(Fault::invalid, "a shard is written as INDEX/COUNT, such as 0/4");
}

std::string Shard::consumer_name(const std::string& consumer) const {
  return count_ == 1 ? consumer : fmt::format("{}:{}/{}", consumer, index_, count_);
}

}  // namespace slicegate::service
