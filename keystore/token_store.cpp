#include "keystore/token_store.h"

#include <algorithm>

#include "util/error.h"
#include "util/log.h"
#include "util/text.h"

namespace slicegate::keystore {
namespace {

constexpr std::int64_t bit(Role role) { return std::int64_t{1} << static_cast<int>(role); }

// At each interval, a token's last use is stored if the stored one is behind by more than the lag.
constexpr auto kLastUseInterval = std::chrono::minutes(1), kLastUseLag = std::chrono::minutes(10);

constexpr const char* kIsPermanentAdmin =
    "roles & ?1 AND revoked_at IS NULL AND scope IS NULL AND expires_at IS NULL";

// Returns the checksum of a token that is not revoked. A revoked token's is 0.
std::int64_t checksum(const KeyHierarchy& keys, ByteView hash, const Token& token) {
  std::string text = fmt::format("{} {} {}", to_hex(hash), token.name, token.role_bits);
  if (token.scope.is_limited()) text += " for " + to_hex(as_bytes(token.scope.encode()));
  if (token.expires_at) text += fmt::format(" until {}", to_micros(*token.expires_at));
  return static_cast<std::int64_t>(keys.checksums.checksum(as_bytes(text)));
}

std::shared_ptr<Token> read_token(const Statement& row) {
  auto token = std::make_shared<Token>();
  token->name = row.text(1);
  token->role_bits = row.number(2);
  token->created_at = from_micros(row.number(3));
  token->scope = Scope::decode(row.text(6));
  if (const auto micros = row.optional_number(7)) token->expires_at = from_micros(*micros);
  return token;
}

// Counts the tokens that meet an SQL condition, in which ?1 is `value`.
template <class Value>
std::int64_t count_tokens(Database& database, const std::string& condition, const Value& value) {
  Statement query(database, "SELECT count(*) FROM tokens WHERE " + condition);
  query.with(value).step();
  return query.number(0);
}

}  // namespace

std::string_view name(Role role) {
  constexpr std::array<std::string_view, kRoles.size()> kNames{"ingest", "read", "crypt",
                                                               "admin",  "view", "send"};
  return kNames.at(static_cast<std::size_t>(role) - 1);
}

TokenStore::TokenStore(KeystoreFile& file, ChangeLog& changes, const AuditLog& audit,
                       GroupStore& groups)
    : file_(file), changes_(changes), audit_(audit), groups_(groups) {
  reload();
  changes.subscribe([this](const ChangeScope& scope) {
    if (scope.tokens) reload();
  });
}

void TokenStore::reload() {
  auto reader = file_.read();
  const std::lock_guard reloading(reload_mutex_);
  Statement query(reader.database(),
                  "SELECT * FROM tokens WHERE revoked_at IS NULL OR checksum != 0");
  std::map<Digest, std::shared_ptr<Token>> live;
  while (query.step()) {
    std::shared_ptr<Token> token = read_token(query);
    if (query.optional_number(4) ||
        query.number(5) != checksum(file_.keys(), query.bytes(0), *token)) {
      throw Error(Fault::damaged, "{} is damaged: a token fails its check; restore a backup",
                  file_.path().string());
    }
    Digest hash;
    std::ranges::copy(query.bytes(0), hash.begin());
    if (const auto known = live_.find(hash); known != live_.end()) token = known->second;
    const Time last_used_at = from_micros(query.optional_number(8).value_or(0));
    token->stored_last_used_at = last_used_at;
    token->note_use(last_used_at);
    live[hash] = std::move(token);
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [hash, token] : live_) token->revoked = !live.contains(hash);
  live_ = std::move(live);
}

std::string TokenStore::generate(const SecretKey& randomness) {
  return "sgt_" + to_hex(randomness.bytes());
}

std::string TokenStore::create(const NewToken& wanted, const Actor& actor) {
  require_simple_name("token", wanted.name);
  if (wanted.roles.empty()) {
    throw Error(Fault::invalid, "a token needs a role: ingest, read, crypt, send, view or admin");
  }
  if (wanted.groups.size() > kMaxGroupsPerToken) {
    throw Error(Fault::invalid, "a token has at most {} groups", kMaxGroupsPerToken);
  }
  Token token{{wanted.name}, 0, file_.clock()(), wanted.expires_at};
  if (token.has_expired(token.created_at)) {
    throw Error(Fault::invalid, "the token would have expired already, at {}",
                format_time(*token.expires_at));
  }
  token.scope = groups_.obtain(wanted.groups, actor);
  for (const Role role : wanted.roles) token.role_bits |= bit(role);
  std::string secret = generate();
  const auto write = [&](Database& database) {
    make_room_for(database, token.name, actor);
    insert(database, digest(as_bytes(secret)), token);
    audit_.append(database, actor.name, "create token", describe(token), token.scope);
    return true;
  };
  // Once the token is stored, the caller must get its secret, which no second call could return.
  commit(write, Confirmation::optional);
  return secret;
}

void TokenStore::make_room_for(Database& database, const std::string& token_name,
                               const Actor& actor) const {
  std::size_t all = 0, in_scope = 0;
  Statement query(database, "SELECT * FROM tokens WHERE revoked_at IS NULL");
  while (query.step()) {
    const std::shared_ptr<const Token> token = read_token(query);
    const bool is_in_scope = actor.scope.includes(token->scope);
    if (token->name != token_name) {
      ++all;
      in_scope += is_in_scope ? 1 : 0;
    } else if (!is_in_scope) {
      throw Error(Fault::conflict, "the name {} is taken; pick another", token_name);
    } else if (!token->has_expired(file_.clock()())) {
      throw Error(Fault::conflict,
                  "there is a token named {} already; revoke it or pick another name", token_name);
    }
  }
  // Limited admins can make each other, so they must leave room for the operator's tokens.
  const std::size_t max_all = kMaxTokens - (actor.scope.is_limited() ? kMaxTokensInScope : 0);
  if (all >= max_all || (actor.scope.is_limited() && in_scope >= kMaxTokensInScope)) {
    throw Error(Fault::over_limit, "there are {} tokens, which is the limit; revoke one",
                all >= max_all ? max_all : kMaxTokensInScope);
  }
  mark_revoked(database, token_name);
}

std::string TokenStore::describe(const Token& token) const {
  std::string text = token.name + ":";
  for (const Role role : kRoles) {
    if (token.has(role)) text.append(" ").append(name(role));
  }
  if (token.scope.is_limited()) text += "; for";
  for (const std::string& group : groups_.all()->names_of(token.scope)) text += " " + group;
  return token.expires_at ? text + "; until " + format_time(*token.expires_at) : text;
}

void TokenStore::adopt(const std::string& token_name, std::string_view secret) {
  const Digest hash = digest(as_bytes(secret));
  const auto write = [&](Database& database) {
    if (count_tokens(database, "hash = ?1", ByteView(hash)) > 0) return false;
    mark_revoked(database, token_name);
    insert(database, hash, {{token_name}, bit(Role::admin), file_.clock()()});
    audit_.append(database, kDaemonActor, "create token", token_name + ": admin");
    return true;
  };
  commit(write, Confirmation::required);
}

void TokenStore::revoke(const std::string& token_name, const Actor& actor) {
  require_simple_name("token", token_name);
  const auto write = [&](Database& database) {
    // Several tokens may have had the name, of which at most one is not revoked.
    std::optional<Scope> live_scope;
    bool is_known = false;
    Statement query(database, "SELECT scope, revoked_at FROM tokens WHERE name = ?");
    for (query.with(token_name); query.step();) {
      const Scope scope = Scope::decode(query.text(0));
      if (!actor.scope.includes(scope)) continue;
      is_known = true;
      if (!query.optional_number(1)) live_scope = scope;
    }
    if (!is_known) throw Error(Fault::not_found, "there is no token named {}", token_name);
    if (!live_scope) return false;
    mark_revoked(database, token_name);
    if (count_tokens(database, kIsPermanentAdmin, bit(Role::admin)) == 0) {
      throw Error(
          Fault::conflict,
          "{} is the last admin token for all groups that does not expire; create another first",
          token_name);
    }
    audit_.append(database, actor.name, "revoke token", token_name, *live_scope);
    return true;
  };
  commit(write, Confirmation::required);
}

void TokenStore::store_last_uses_if_due() {
  const auto now = std::chrono::steady_clock::now();
  if (now - uses_checked_at_ < kLastUseInterval) return;
  uses_checked_at_ = now;
  store_last_uses(kLastUseLag);
}

void TokenStore::store_last_uses(Duration lag) {
  std::map<Digest, Time> uses;
  std::shared_lock lock(mutex_);
  for (const auto& [hash, token] : live_) {
    const Time at = token->last_used_at;
    if (at - token->stored_last_used_at.load() > lag) uses[hash] = at;
  }
  lock.unlock();
  if (uses.empty()) return;
  const auto write = [&](Database& database) {
    // Another replica may have stored a later use.
    Statement update(
        database,
        "UPDATE tokens SET last_used_at = max(coalesce(last_used_at, 0), ?) WHERE hash = ?");
    for (const auto& [hash, at] : uses) update.with(to_micros(at), ByteView(hash)).step();
    return true;
  };
  try {
    changes_.commit({write, {.tokens = true}, Urgency::ordinary, Confirmation::unneeded});
  } catch (const Error& error) {
    log(Level::debug, "{}; the tokens' last uses are not stored", error.what());
  }
}

// Creating is urgent too, since the last admin token cannot be revoked until there is another.
void TokenStore::commit(const Change::Write& write, Confirmation confirmation) {
  changes_.commit({write, {.tokens = true}, Urgency::urgent, confirmation});
}

void TokenStore::insert(Database& database, const Digest& hash, const Token& token) const {
  std::optional<std::int64_t> expires_at;
  if (token.expires_at) expires_at = to_micros(*token.expires_at);
  Statement(database, "INSERT INTO tokens VALUES (?, ?, ?, ?, NULL, ?, ?, ?, NULL)")
      .with(ByteView(hash), token.name, token.role_bits, to_micros(token.created_at),
            checksum(file_.keys(), hash, token), as_bytes(token.scope.encode()), expires_at)
      .step();
}

void TokenStore::mark_revoked(Database& database, std::string_view token_name) const {
  Statement(database,
            "UPDATE tokens SET revoked_at = ?, checksum = 0 WHERE name = ? AND revoked_at IS NULL")
      .with(to_micros(file_.clock()()), token_name)
      .step();
}

// The search compares hashes, so its timing says nothing of a secret.
std::shared_ptr<const Token> TokenStore::find(std::string_view secret) const {
  const Digest hash = digest(as_bytes(secret));
  const std::shared_lock lock(mutex_);
  const auto entry = live_.find(hash);
  return entry == live_.end() ? nullptr : entry->second;
}

std::vector<std::shared_ptr<const Token>> TokenStore::list() const {
  std::vector<std::shared_ptr<const Token>> tokens;
  const std::shared_lock lock(mutex_);
  tokens.reserve(live_.size());
  for (const auto& entry : live_) tokens.push_back(entry.second);
  std::ranges::sort(tokens, {}, [](const auto& token) { return token->name; });
  return tokens;
}

}  // namespace slicegate::keystore
