#include "keystore/scope.h"

#include "util/invariant.h"
#include "util/packing.h"

namespace slicegate::keystore {

std::string Scope::encode() const {
  if (!groups_) return {};
  check_invariant(!groups_->empty(), "no scope is stored that would be read as all groups");
  std::string bytes;
  for (const GroupNumber group : *groups_) bytes += as_text(view_of(group));
  return bytes;
}

Scope Scope::decode(std::string_view bytes) {
  if (bytes.empty()) return {};
  std::vector<GroupNumber> groups;
  for (Unpacker rest(as_bytes(bytes)); !rest.rest().empty();) {
    groups.push_back(rest.take<GroupNumber>());
  }
  return Scope(std::move(groups));
}

}  // namespace slicegate::keystore
