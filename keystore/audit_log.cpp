#include "keystore/audit_log.h"

#include "util/text.h"

namespace slicegate::keystore {

void AuditLog::append(Database& database, std::string_view actor, std::string_view action,
                      std::string_view detail, const Scope& scope) const {
  Statement(database, "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)")
      .with(to_micros(file_.clock()()), actor, action, detail, as_bytes(scope.encode()))
      .step();
}

void AuditLog::record(std::string_view actor, std::string_view action, std::string_view detail,
                      const Scope& scope) {
  const auto write = [&](Database& database) {
    append(database, actor, action, detail, scope);
    return true;
  };
  changes_.commit({.write = write, .confirmation = Confirmation::optional});
}

std::vector<AuditEntry> read_audit_log(KeystoreFile& file, std::uint64_t after, std::size_t limit) {
  auto reader = file.read();
  // In a file of schema version 1, which has no scope column, the NULL is read as the scope.
  Statement query(reader.database(),
                  "SELECT *, NULL FROM audit WHERE number > ? ORDER BY number LIMIT ?");
  query.with(static_cast<std::int64_t>(after), static_cast<std::int64_t>(limit));
  std::vector<AuditEntry> entries;
  while (query.step()) {
    entries.push_back({static_cast<std::uint64_t>(query.number(0)), from_micros(query.number(1)),
                       std::string(query.text(2)), std::string(query.text(3)),
                       std::string(query.text(4)), Scope::decode(query.text(5))});
  }
  return entries;
}

std::string describe_devices(std::span<const DeviceId> ids) {
  constexpr std::size_t kListed = 100;
  std::string text = count_of(ids.size(), "device") + ":";
  for (const DeviceId id : ids.first(std::min(ids.size(), kListed))) text += " " + to_hex(id);
  return ids.size() > kListed ? text + " ..." : text;
}

}  // namespace slicegate::keystore
