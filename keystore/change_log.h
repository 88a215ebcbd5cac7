// The one way in which the keystore changes: a change is stored, then applied in memory by the
// listeners, and then awaited at any other replicas. Safe to use from any thread.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "keystore/key_table.h"
#include "keystore/keystore_file.h"
#include "util/disk_reserve.h"

namespace slicegate::keystore {

// What the listeners must read again after a change.
struct ChangeScope {
  // Adds the stored keys of some of the devices, or returns false if they must be read after all.
  using ListKeys = std::function<bool(Database&, std::span<const DeviceId>, KeyEntries&)>;

  std::span<const DeviceId> devices;      // sorted
  std::span<const DeviceId> downlinks{};  // the devices whose downlinks may have changed
  bool all_devices = false;
  bool tokens = false;
  bool groups = false;
  ListKeys list_keys{};  // optional; it saves reading back what the change has just written
};

// An urgent change may use the disk reserve, so that it works on a full disk.
enum class Urgency : std::uint8_t { ordinary, urgent };
enum class Confirmation : std::uint8_t {
  required,  // it is an error if the other replicas do not confirm that they have applied the
             // change
  optional,
  unneeded,  // the change revokes nothing, so the other replicas only must not fall far behind
};

struct Change {
  // Runs in a transaction, and returns whether to keep what it wrote. It runs again if another
  // replica's change came first.
  using Write = std::function<bool(Database&)>;

  Write write;
  ChangeScope scope{};
  Urgency urgency = Urgency::ordinary;
  Confirmation confirmation = Confirmation::required;
};

class ChangeLog {
 public:
  using Listener = std::function<void(const ChangeScope&)>;

  virtual ~ChangeLog() = default;

  // Listeners run in the order in which they were added, and may run on several threads at once.
  // Add them before a second thread uses the log.
  void subscribe(Listener listener) { listeners_.push_back(std::move(listener)); }

  // Returns whether the change was kept. Either way, the stored state of its scope is then in
  // force everywhere, so a call that is repeated after a failure waits as the first would have.
  // Throws Error.
  bool commit(const Change& change);

  // Applies the changes that other replicas have stored without waiting for this one. Throws Error.
  virtual void refresh() {}

  // Whether other processes change the keystore too.
  [[nodiscard]] virtual bool is_replicated() const = 0;

 protected:
  // Makes the change durable, and calls notify(). Returns whether it was kept.
  virtual bool store(const Change& change) = 0;
  // Returns once no other replica can act on the change's devices, or on any token, as they were
  // before.
  virtual void await_replicas(const Change& change) = 0;

  void notify(const ChangeScope& scope) const;

 private:
  std::vector<Listener> listeners_;
};

// The change log of a single daemon, which is just the file.
class LocalChangeLog final : public ChangeLog {
 public:
  // Upgrades the file's schema if need be. `reserve` may be null.
  LocalChangeLog(KeystoreFile& file, DiskReserve* reserve);

  [[nodiscard]] bool is_replicated() const override { return false; }

 private:
  bool store(const Change& change) override;
  void await_replicas(const Change&) override {}
  void with_disk_space(Urgency urgency, const std::function<void()>& write);

  KeystoreFile& file_;
  DiskReserve* const reserve_;
};

void sort_and_deduplicate(std::vector<DeviceId>& ids);

}  // namespace slicegate::keystore
