// Bearer tokens, with their roles, groups and expiry. Only hashes are stored. Safe to use from any
// thread, and checking a token never waits for the database.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "keystore/group_store.h"

namespace slicegate::keystore {

// A token's roles are stored as the bits with these numbers.
enum class Role : std::uint8_t { ingest = 1, read = 2, crypt = 3, admin = 4, view = 5, send = 6 };
inline constexpr std::array kRoles{Role::ingest, Role::read, Role::crypt,
                                   Role::admin,  Role::view, Role::send};
std::string_view name(Role role);

// Open streams keep their token, and check it as they go.
struct Token : Actor {
  std::int64_t role_bits;
  Time created_at;
  std::optional<Time> expires_at;
  std::atomic<bool> revoked = false;
  mutable std::atomic<Time> last_used_at{};  // 1970 if it was never used
  std::atomic<Time> stored_last_used_at{};

  [[nodiscard]] bool has(Role role) const { return (role_bits >> static_cast<int>(role) & 1) != 0; }
  [[nodiscard]] bool has_expired(Time now) const { return expires_at && now >= *expires_at; }
  // Updates `last_used_at` at most once a second, so that threads do not contend for it.
  void note_use(Time now) const {
    if (now - last_used_at.load() >= std::chrono::seconds(1)) last_used_at = now;
  }
};

struct NewToken {
  std::string name;
  std::vector<Role> roles;
  GroupNames groups{};  // if there are none, it gets its creator's scope
  std::optional<Time> expires_at{};
};

class TokenStore {
 public:
  static constexpr std::size_t kMaxTokens = 1000, kMaxGroupsPerToken = 1000;
  // A limited admin can create no more tokens once this many are within its scope.
  static constexpr std::size_t kMaxTokensInScope = 100;

  TokenStore(KeystoreFile& file, ChangeLog& changes, const AuditLog& audit, GroupStore& groups);

  static std::string generate(const SecretKey& randomness = SecretKey::generate());

  // Returns the new token's secret. It replaces an expired token of that name. Throws Error if the
  // name is taken otherwise, or a group is outside the actor's scope.
  std::string create(const NewToken& wanted, const Actor& actor);
  // Makes `secret` the admin token of that name, in place of any other, unless it was ever revoked.
  void adopt(const std::string& token_name, std::string_view secret);
  // Succeeds if the token is revoked already, so that a call can be repeated. Throws Error if no
  // token within the actor's scope ever had the name, or it is the last admin token that has
  // neither groups nor an expiry.
  void revoke(const std::string& token_name, const Actor& actor);

  // Stores each token's time of last use, if the stored time is more than `lag` behind. A failure
  // is only logged.
  void store_last_uses(Duration lag);
  // Calls store_last_uses at intervals, so that busy tokens cause few writes. Use from one thread.
  void store_last_uses_if_due();

  // Returns null if the secret is unknown or revoked. The token may have expired.
  [[nodiscard]] std::shared_ptr<const Token> find(std::string_view secret) const;
  // Returns the tokens that are not revoked, in order of name.
  [[nodiscard]] std::vector<std::shared_ptr<const Token>> list() const;

 private:
  void reload();
  void commit(const Change::Write& write, Confirmation confirmation);
  void insert(Database& database, const Digest& hash, const Token& token) const;
  void make_room_for(Database& database, const std::string& token_name, const Actor& actor) const;
  [[nodiscard]] std::string describe(const Token& token) const;
  void mark_revoked(Database& database, std::string_view token_name) const;

  KeystoreFile& file_;
  ChangeLog& changes_;
  const AuditLog& audit_;
  GroupStore& groups_;
  std::chrono::steady_clock::time_point uses_checked_at_ = std::chrono::steady_clock::now();
  std::mutex reload_mutex_;
  mutable std::shared_mutex mutex_;
  std::map<Digest, std::shared_ptr<Token>> live_;
};

}  // namespace slicegate::keystore
