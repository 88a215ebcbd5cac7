// Bearer tokens and their roles. Only hashes are stored. Safe to use from any thread, and checking
// a token never waits for the database.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "keystore/vault.h"

namespace slicegate::keystore {

// Stored as bits with these numbers.
enum class Role : std::uint8_t { ingest = 1, read = 2, crypt = 3, admin = 4 };
inline constexpr std::array kRoles{Role::ingest, Role::read, Role::crypt, Role::admin};
std::string_view name(Role role);

struct Token {
  std::string name;
  std::int64_t role_bits;
  Time created_at;
  std::atomic<bool> revoked = false;  // for streams, which hold on to their token

  [[nodiscard]] bool has(Role role) const { return (role_bits >> static_cast<int>(role) & 1) != 0; }
  [[nodiscard]] bool may(Role role) const { return has(role) || has(Role::admin); }
};

class Tokens {
 public:
  static constexpr std::size_t kMaxTokens = 1000;

  explicit Tokens(Vault& vault);

  static std::string generate(const SecretKey& randomness = SecretKey::generate());

  // Returns the secret.
  std::string create(const std::string& token_name, std::span<const Role> roles,
                     std::string_view actor);
  // Makes `secret` the admin token of that name, in place of any other, unless it was ever revoked.
  void adopt(const std::string& token_name, std::string_view secret);
  void revoke(const std::string& token_name, std::string_view actor);

  // After another replica's change, with the vault locked.
  void reload();

  // Null if it is unknown or revoked.
  [[nodiscard]] std::shared_ptr<const Token> find(std::string_view secret) const;
  // By name.
  [[nodiscard]] std::vector<std::shared_ptr<const Token>> list() const;

 private:
  void replace(const std::string& token_name, std::optional<Digest> hash, std::int64_t role_bits,
               std::string_view actor, std::string_view detail,
               const std::function<bool()>& is_due);

  Vault& vault_;
  mutable std::shared_mutex mutex_;
  std::map<Digest, std::shared_ptr<Token>> live_;
};

}  // namespace slicegate::keystore
