// A JetStream stream. All its subjects start with one prefix, which callers leave out. Stream is
// thread-safe, and throws Error on failure.
#pragma once

#include <atomic>
#include <optional>

#include "server/nats/api.h"

namespace slicegate::nats {

// A Revision is a message's sequence number in its stream. Revisions start at 1, and have gaps only
// where messages were removed.
using Revision = std::uint64_t;

struct Stored {
  Revision revision;
  std::string subject;
  Bytes data;
};

struct StreamInfo {
  std::uint64_t bytes;
  std::optional<std::uint64_t> max_bytes{};
  std::size_t copies;
  // These two describe the stream's leader.
  std::string server_version;
  int api_level;
};

class Stream {
 public:
  enum class Keeps : std::uint8_t { all, last_of_each_subject };

  // Refers to the stream GROUP_PART, whose subjects start with "GROUP.PART.", without creating it.
  Stream(Connection& connection, const std::string& group, const std::string& part, Keeps keeps)
      : connection_(connection),
        name_(group + "_" + part),
        prefix_(group + "." + part + "."),
        keeps_(keeps) {}

  [[nodiscard]] const std::string& name() const { return name_; }

  // Returns whether the stream exists. Throws Error (Fault::invalid) if the servers are too old, or
  // if the stream is configured to drop old messages by itself.
  [[nodiscard]] bool exists() const;
  [[nodiscard]] StreamInfo info() const;
  // Returns the number of the subject's messages.
  [[nodiscard]] std::uint64_t count(const std::string& subject) const;
  // NATS sets `max_bytes` aside for the stream, and refuses messages past it.
  void create(std::size_t copies, std::optional<std::uint64_t> max_bytes = std::nullopt);
  void destroy();

  // Stores a message, and returns its revision. With a `guard`, throws Error (Fault::conflict)
  // unless that is the subject's last revision, or 0 for an empty subject. After any other error,
  // the message may or may not be stored.
  Revision put(const std::string& subject, ByteView data, std::optional<Revision> guard,
               RequestOptions options = {});
  // Returns the error of a put that found no room, if there has been one since the last call.
  std::optional<std::string> take_space_error();

  // Removing works when NATS is full.
  void remove(Revision revision);
  void purge_all(const std::string& subject);
  // Removes the messages that match `subject`, which may have wildcards, and have revisions below
  // `before`.
  void purge(const std::string& subject, Revision before);

  // These ask the stream's leader. `last` returns the subject's last message, and `next` its first
  // at or after `from`. Both return nullopt if there is none.
  [[nodiscard]] Revision last_revision() const;
  [[nodiscard]] std::optional<Stored> last(const std::string& subject) const;
  [[nodiscard]] std::optional<Stored> next(const std::string& subject, Revision from,
                                           LinkKind link_kind = LinkKind::main) const;

  // Waits until the leader has `known`, a revision that is known to be stored, and throws Error on
  // timeout. A leader may briefly lag a copy or be deposed without knowing it, so its answer that a
  // message does not exist can be trusted only after this call.
  void await_leader(Revision known) const;

  // Returns about a megabyte at most of the subject's messages, starting at `from`, from any copy
  // of the stream. The result is empty only if the leader has reached `known` and has no such
  // message.
  [[nodiscard]] std::vector<Stored> read(const std::string& subject, Revision from,
                                         std::size_t max_count, Revision known,
                                         LinkKind link_kind = LinkKind::main) const;

  // follow_headers returns an inbox that gets the headers of every message starting at `from`, and
  // a heartbeat with the header Status after each idle kHeartbeatInterval. If its server fails, the
  // inbox goes silent without an error.
  static constexpr Duration kHeartbeatInterval = std::chrono::milliseconds(500);
  [[nodiscard]] Inbox follow_headers(Revision from) const;

 private:
  // Calls the JetStream API. Returns null if the reply is the error `not_found`, and throws
  // ApiError for any other.
  nlohmann::json call_api(std::string_view call, const nlohmann::json& request,
                          std::optional<ApiCode> not_found = std::nullopt,
                          const RequestOptions& options = {}) const;
  [[nodiscard]] nlohmann::json ask_info(const nlohmann::json& request,
                                        std::optional<ApiCode> not_found = std::nullopt) const;
  [[nodiscard]] std::optional<Stored> get(const nlohmann::json& request, LinkKind link_kind) const;
  [[nodiscard]] std::vector<Stored> read_any_copy(const nlohmann::json& request,
                                                  LinkKind link_kind) const;

  Connection& connection_;
  const std::string name_, prefix_;
  const Keeps keeps_;
  mutable std::atomic<std::chrono::steady_clock::time_point> leader_only_until_{};
  std::mutex mutex_;
  std::optional<std::string> space_error_;
};

}  // namespace slicegate::nats
