#include "keystore/group_store.h"

#include "util/error.h"
#include "util/text.h"

namespace slicegate::keystore {
namespace {

// Each change to a group raises the revision, so `reload` can skip the keystore's other changes.
std::int64_t last_revision(Database& database) {
  return database.query_number("SELECT coalesce(max(revision), 0) FROM device_groups");
}

// The default group has a row only once it has been given a setting.
std::int64_t next_number(Database& database) {
  return database.query_number("SELECT coalesce(max(number), 0) + 1 FROM device_groups");
}

std::int64_t checksum(const KeyHierarchy& keys, std::int64_t number, const Group& group) {
  return static_cast<std::int64_t>(keys.checksums.checksum(as_bytes(fmt::format(
      "group {} {} {}", number, group.name, group.silent_after.value_or(Duration()).count()))));
}

}  // namespace

void Groups::add(Group group) {
  numbers_.emplace(group.name, static_cast<GroupNumber>(groups_.size()));
  groups_.push_back(std::move(group));
}

std::optional<GroupNumber> Groups::find(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Groups::names_of(const Scope& scope) const {
  std::vector<std::string> names;
  if (!scope.is_limited()) return names;
  for (const GroupNumber number : scope.groups()) names.emplace_back(name_of(number));
  std::ranges::sort(names);
  return names;
}

Scope Groups::narrow(const Scope& scope, const GroupNames& names) const {
  if (names.empty()) return scope;
  std::vector<GroupNumber> numbers;
  for (const std::string& name : names) {
    const std::optional<GroupNumber> number = find(name);
    if (number && scope.includes(*number)) numbers.push_back(*number);
  }
  return Scope(std::move(numbers));
}

GroupStore::GroupStore(KeystoreFile& file, ChangeLog& changes, const AuditLog& audit)
    : file_(file), changes_(changes), audit_(audit) {
  reload();
  changes.subscribe([this](const ChangeScope& scope) {
    if (scope.groups) reload();
  });
}

void GroupStore::reload() {
  auto reader = file_.read();
  const std::lock_guard reloading(reload_mutex_);
  const std::int64_t revision = last_revision(reader.database());
  if (revision == loaded_revision_) return;
  const auto groups = std::make_shared<Groups>();
  const Group unset_default{std::string(kDefaultGroupName)};
  Statement query(reader.database(),
                  "SELECT number, name, silent_after, checksum FROM device_groups ORDER BY number");
  while (query.step()) {
    const std::int64_t number = query.number(0);
    if (groups->size() == 0 && number != kDefaultGroup) groups->add(unset_default);
    Group group{std::string(query.text(1))};
    if (const auto micros = query.optional_number(2)) group.silent_after = Duration(*micros);
    if (number != static_cast<std::int64_t>(groups->size()) ||
        query.number(3) != checksum(file_.keys(), number, group)) {
      throw Error(Fault::damaged, "{} is damaged: a group fails its check; restore a backup",
                  file_.path().string());
    }
    groups->add(std::move(group));
  }
  if (groups->size() == 0) groups->add(unset_default);
  loaded_revision_ = revision;
  const std::lock_guard lock(mutex_);
  groups_ = groups;
}

std::shared_ptr<const Groups> GroupStore::all() const {
  const std::lock_guard lock(mutex_);
  return groups_;
}

void GroupStore::require_in_scope(const GroupNames& names, const Actor& actor) const {
  const std::shared_ptr<const Groups> groups = all();
  for (const std::string& name : names) {
    require_simple_name("group", name);
    const std::optional<GroupNumber> number = groups->find(name);
    if (number ? actor.scope.includes(*number) : !actor.scope.is_limited()) continue;
    throw Error(Fault::denied, "the token {} is not for the group {}", actor.name, name);
  }
}

Scope GroupStore::obtain(const GroupNames& names, const Actor& actor) {
  require_in_scope(names, actor);
  const auto create_missing = [&](Database& database) {
    Statement known(database, "SELECT 1 FROM device_groups WHERE name = ?");
    const std::int64_t first = next_number(database), revision = last_revision(database) + 1;
    std::int64_t number = first;
    for (const std::string_view name : names) {
      if (name == kDefaultGroupName || known.with(name).step()) continue;
      if (number == kMaxGroups) {
        throw Error(Fault::over_limit, "there can be at most {} groups; nothing was changed",
                    kMaxGroups);
      }
      write(database, number++, {std::string(name)}, revision);
    }
    return number > first;
  };
  const std::shared_ptr<const Groups> groups = all();
  const auto exists = [&](const std::string& name) { return groups->find(name).has_value(); };
  if (!std::ranges::all_of(names, exists)) changes_.commit({create_missing, {.groups = true}});
  return all()->narrow(actor.scope, names);
}

void GroupStore::set_silent_after(const std::string& name, std::optional<Duration> silent_after,
                                  const Actor& actor) {
  const GroupNumber number = obtain_one(name, actor);
  const auto change = [&](Database& database) {
    write(database, number, {name, silent_after}, last_revision(database) + 1);
    audit_.append(database, actor.name, "set group",
                  fmt::format("{}: silent after {}", name,
                              silent_after ? format_duration(*silent_after) : "never"),
                  Scope({number}));
    return true;
  };
  changes_.commit({change, {.groups = true}});
}

void GroupStore::write(Database& database, std::int64_t number, const Group& group,
                       std::int64_t revision) const {
  std::optional<std::int64_t> micros;
  if (group.silent_after) micros = group.silent_after->count();
  Statement(database, "REPLACE INTO device_groups VALUES (?, ?, ?, ?, ?)")
      .with(number, std::string_view(group.name), micros, revision,
            checksum(file_.keys(), number, group))
      .step();
}

}  // namespace slicegate::keystore
