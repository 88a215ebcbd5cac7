// The devices' queues of data downlinks. Safe to use from any thread, and every function throws
// Error. A device outside the given scope does not exist.
#pragma once

#include "keystore/audit_log.h"
#include "keystore/downlink_index.h"
#include "keystore/rows.h"

namespace slicegate::keystore {

struct NewDownlink {
  DeviceId device;
  ByteView data;
  Duration lifetime;
  std::string_view idempotency_key;    // may be empty
  std::optional<GroupNumber> group{};  // if it is set, a device in another group is unknown
};

// These are numbered as in the gRPC API.
enum class QueueOutcome : std::uint8_t {
  queued = 1,
  repeated,  // the device has a downlink with that idempotency key and data already
  unknown_device,
  wrong_usage,
  disabled,
  queue_full,
  invalid,
};

struct QueueResult {
  QueueOutcome outcome;
  std::string error{};  // set unless the outcome is queued or repeated
  DownlinkId id = 0;    // this and `state` are set only for those two outcomes
  DownlinkState state{};
};

struct DownlinkName {
  DeviceId device;
  std::optional<DownlinkId> id;  // unset to name all of the device's downlinks
};

// A listening uplink, and the downlink that it *draws*, which is the one that is sent in reply.
struct DownlinkRequest {
  DeviceId device;
  frame::Listening listening;
  bool may_draw;
  DownlinkId drawn_id = 0;  // 0 if it draws none
  Bytes drawn_data{};
};

struct DownlinkLimits {
  std::size_t open_per_device = 64, ended_per_device = 64;
  std::int64_t open = 2'000'000;
  // Events are deleted past either limit. An ended downlink is deleted with its last event.
  std::int64_t events = 6'000'000;
  Duration event_age = std::chrono::days(7);
};

class DownlinkStore {
 public:
  static constexpr Duration kDefaultLifetime = std::chrono::days(7),
                            kLongestLifetime = std::chrono::days(365);
  static constexpr std::size_t kMaxIdempotencyKeyBytes = 128;

  DownlinkStore(KeystoreFile& file, ChangeLog& changes, const AuditLog& audit,
                const DownlinkLimits& limits = {})
      : file_(file), changes_(changes), audit_(audit), limits_(limits), index_(file, changes) {}

  // Returns one result for each downlink. Refusing one does not keep the others out of the queue.
  std::vector<QueueResult> queue(std::span<const NewDownlink> downlinks, const Actor& actor);
  // Returns how many it cancelled. It throws, and cancels none, if a device or downlink is unknown.
  std::size_t cancel(std::span<const DownlinkName> names, const Actor& actor);

  // Fills in what the uplinks draw. The changes of state are durable when it returns.
  void draw(std::span<DownlinkRequest> requests);

  // These look at up to `limit` downlinks or events whose numbers are above `after`, in order. They
  // return those in the scope, and move `after` past all that they looked at.
  std::vector<Downlink> list(std::optional<DeviceId> device, std::int64_t& after, std::size_t limit,
                             const Scope& scope);
  std::vector<DownlinkEvent> events(std::int64_t& after, std::size_t limit, const Scope& scope);
  // Returns the number of the last event that has been deleted, or 0.
  std::int64_t last_deleted_event();

  // Expires downlinks, and deletes old events. Call it every second or so.
  void maintain();
  // Notes that any open downlink may have been sent since the backup, and optionally cancels them.
  // Returns their number.
  std::size_t after_restore(bool cancels);

  [[nodiscard]] const DownlinkIndex& index() const { return index_; }
  // Counts the changes of state that this process has made, except by deleting or moving devices.
  [[nodiscard]] StateCounts changes() const;

 private:
  struct Recipient;
  using Write = std::function<void(Database&, DownlinkRows&)>;

  StateCounts commit(std::vector<DeviceId> devices, Urgency urgency, Confirmation confirmation,
                     const Write& write);
  QueueResult queue_one(DownlinkRows& rows, const NewDownlink& wanted, Recipient* device) const;
  void audit(Database& database, const Actor& actor, std::string_view action,
             std::span<const DownlinkStatus> changed) const;
  // Runs a query for device ids, whose two placeholders are `parameter` and a limit on rows.
  std::vector<DeviceId> select_devices(const char* sql, std::int64_t parameter);
  bool expire_some();
  bool delete_some_events();

  KeystoreFile& file_;
  ChangeLog& changes_;
  const AuditLog& audit_;
  const DownlinkLimits limits_;
  DownlinkIndex index_;
  mutable std::mutex mutex_;
  StateCounts state_counts_{};
};

}  // namespace slicegate::keystore
