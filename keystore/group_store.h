// The names and settings of the groups of devices. Safe to use from any thread, and reading never
// waits for the database.
//
// A group keeps its number for ever, since the journal refers to it. It is created by a change of
// its own, so every replica knows its name before any key, token or message has its number.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "keystore/audit_log.h"

namespace slicegate::keystore {

struct Group {
  std::string name;
  std::optional<Duration> silent_after;
};

using GroupNames = std::set<std::string, std::less<>>;

// All groups at one moment.
class Groups {
 public:
  // Numbers are given out in order, from 0.
  void add(Group group);

  [[nodiscard]] std::size_t size() const { return groups_.size(); }
  [[nodiscard]] const Group& operator[](std::size_t number) const { return groups_[number]; }
  [[nodiscard]] std::optional<GroupNumber> find(std::string_view name) const;
  // Returns "" for an unknown number, which only a journal newer than the keystore can hold.
  [[nodiscard]] std::string_view name_of(GroupNumber number) const {
    return number < groups_.size() ? groups_[number].name : std::string_view();
  }
  // Returns the names in order, or none if the scope is not limited.
  [[nodiscard]] std::vector<std::string> names_of(const Scope& scope) const;
  // Returns the named groups that exist and are in the scope. With no names it returns the scope.
  [[nodiscard]] Scope narrow(const Scope& scope, const GroupNames& names) const;

 private:
  std::vector<Group> groups_;
  std::map<std::string, GroupNumber, std::less<>> numbers_;
};

class GroupStore {
 public:
  static constexpr std::size_t kMaxGroups = 65'000;

  GroupStore(KeystoreFile& file, ChangeLog& changes, const AuditLog& audit);

  [[nodiscard]] std::shared_ptr<const Groups> all() const;

  // Throws Error if a name is invalid, or (Fault::denied) is not in the actor's scope. That error
  // does not depend on whether the group exists.
  void require_in_scope(const GroupNames& names, const Actor& actor) const;
  // Checks the names likewise, creates the groups that do not exist, and returns the named ones.
  // With no names it returns the actor's scope.
  Scope obtain(const GroupNames& names, const Actor& actor);
  GroupNumber obtain_one(const std::string& name, const Actor& actor) {
    return obtain({name}, actor).groups().at(0);
  }

  void set_silent_after(const std::string& name, std::optional<Duration> silent_after,
                        const Actor& actor);

 private:
  void reload();
  void write(Database& database, std::int64_t number, const Group& group,
             std::int64_t revision) const;

  KeystoreFile& file_;
  ChangeLog& changes_;
  const AuditLog& audit_;
  std::mutex reload_mutex_;
  std::int64_t loaded_revision_ = -1;
  mutable std::mutex mutex_;
  std::shared_ptr<const Groups> groups_;
};

}  // namespace slicegate::keystore
