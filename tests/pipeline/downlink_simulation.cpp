#include <set>

#include "server/journal/file_journal.h"
#include "server/pipeline/committer.h"
#include "server/pipeline/opener.h"
#include "server/pipeline/replier.h"
#include "tests/pipeline/simulation.h"
#include "tests/pipeline/support.h"
#include "tests/support/store.h"

namespace slicegate::test {
namespace {

using namespace pipeline;
using keystore::DownlinkState;

const keystore::Actor kTester{"test"};

// Follows the protocol's rules for a device.
struct ListeningDevice {
  Meter meter;
  std::uint32_t counter = 0, handled = 0;
  std::string pending{};  // its last uplink, until that is answered
  std::vector<std::uint64_t>
      serials{};  // of the downlinks that it has handled since the last restore
};

// All that a crash takes with it.
struct DownlinkStages {
  explicit DownlinkStages(Store& store)
      : disk(journal::local_disk(store.folder / "journal")),
        journal(*disk, store.file().keys().journal, {}, store.clock()),
        windows(store.table(), journal),
        opener(store.table(), shared_planner(), counters),
        committer(store.table(), windows, journal, counters, store.clock()),
        sender(store.stores().downlinks, store.file().keys(), shared_planner(),
               DownlinkSender::Thread::none),
        replier(counters, refusals) {
    replier.send_downlinks(store.table(), sender);
  }

  Counters counters;
  std::unique_ptr<journal::Disk> disk;
  journal::FileJournal journal;
  Windows windows;
  Refusals refusals;
  Opener opener;
  Committer committer;
  DownlinkSender sender;
  Replier replier;
};

class DownlinkSimulation {
 public:
  DownlinkSimulation(std::uint64_t seed, Sabotage sabotage, Tally& tally)
      : random_(seed), sabotage_(sabotage), tally_(tally) {
    for (std::uint64_t id = 0; id < 3; ++id) {
      devices_.push_back({{id, crypto::kAllCiphers[below(crypto::kAllCipherCount)]}});
      store_.import({devices_.back().meter.new_key()});
    }
    back_up();
  }

  void run() {
    for (int i = 0; i < 120; ++i) step();
    for (ListeningDevice& device : devices_) settle(device);
    check_states(true);
  }

 private:
  enum class Mishap : std::uint8_t { none, crash, lost_reply };

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  keystore::DownlinkStore& downlinks() { return store_.stores().downlinks; }

  void step() {
    ListeningDevice& device = devices_[below(devices_.size())];
    const std::uint64_t id = device.meter.id, choice = below(100);
    store_.pass(std::chrono::minutes(below(10)));
    if (choice < 45) {
      talk(device, below(3) > 0 ? Mishap::none : below(4) > 0 ? Mishap::lost_reply : Mishap::crash);
    } else if (choice < 55) {
      replay();
    } else if (choice < 78) {
      queue(id);
    } else if (choice < 81) {
      downlinks().cancel(std::array{keystore::DownlinkName{id}}, kTester);
    } else if (choice < 85) {
      downlinks().maintain();
      check_states(false);
    } else if (choice < 95) {
      change_key(id);
    } else if (choice < 97) {
      back_up();
    } else {
      restore();
    }
  }

  void queue(std::uint64_t device) {
    const std::string data = std::to_string(++last_serial_) + std::string(below(12), ' ');
    const keystore::NewDownlink downlink{device, as_bytes(data), std::chrono::hours(1 + below(8))};
    serials_[downlinks().queue({&downlink, 1}, kTester).front().id] = last_serial_;
  }

  void rotate(std::uint64_t id) {
    require(store_.import({{.id = id}}, {.rotate = true, .over_the_air = true}).applied,
            "a rotation was refused");
  }

  void change_key(std::uint64_t id) {
    const std::vector<keystore::LiveKey> keys = store_.devices().live_keys({&id, 1}, {});
    if (keys.size() == 1) return rotate(id);
    std::vector<keystore::VersionId> in_use;
    if (stages_->windows.last_seen_us(store_.table().slot_of(id, keys[1].version), id,
                                      keys[1].version) != 0) {
      in_use.push_back(keys[1]);
    }
    try {
      store_.devices().retire({&id, 1}, {}, kTester, in_use);
    } catch (const Error&) {
      require(in_use.empty(), "a key that is in use counts as pending");
      ++tally_["retiring was refused"];
    }
  }

  // Returns the answer to one uplink, which is empty after a crash.
  Inbox::Answer submit(const std::string& uplink, bool by_token, Mishap mishap) {
    batch_.clear();
    batch_.add(
        {as_bytes(uplink), {.token = by_token ? &kTester : nullptr, .token_wants_downlinks = true}},
        &inbox_, store_.now);
    stages_->opener.open(batch_);
    stages_->committer.commit(std::array{&batch_});
    if (mishap != Mishap::crash || below(2) == 0) {
      stages_->replier.reply(batch_);
      stages_->sender.send_waiting();
    }
    Inbox::Answer answer = inbox_.take();
    if (answer.acknowledgements.size() > frame::kEmptyFrameBytes) {
      require(by_token || answer.verdicts[0] == Verdict::accepted, "a replay drew a downlink");
      note_nonce(answer.acknowledgements);
    }
    if (mishap != Mishap::crash) return answer;
    ++tally_["a crash came before the reply"];
    restart();
    return {};
  }

  // The header without its length, and the id, give the key stream.
  void note_nonce(const std::string& downlink) {
    const std::string uplink = downlink.substr(1, 1) + downlink.substr(4, 12);
    auto& by_id = sealed_[uplink];
    const auto [known, is_new] = by_id.emplace(downlink.substr(16, 4), downlink);
    require(known->second == downlink, "one nonce sealed two plaintexts");
    if (is_new && by_id.size() > 1) ++tally_["one uplink drew two different downlinks"];
  }

  void replay() {
    if (!history_.empty()) submit(history_[below(history_.size())], below(2) == 0, Mishap::none);
  }

  // Returns whether the device got a plain acknowledgement for a new uplink.
  bool talk(ListeningDevice& device, Mishap mishap) {
    const bool is_new = device.pending.empty() || below(3) == 0;
    if (is_new)
      device.pending =
          history_.emplace_back(device.meter.listening(++device.counter, device.handled, 12));
    const std::string reply = submit(device.pending, below(2) == 0, mishap).acknowledgements;
    if (mishap == Mishap::lost_reply) ++tally_["a reply was lost"];
    if (mishap != Mishap::none) return false;
    require(!reply.empty(), "device {} is locked out", device.meter.id);
    device.pending.clear();
    if (reply == device.meter.acknowledgement(device.counter)) return is_new;
    const std::optional<Meter::Downlink> downlink = device.meter.open(device.counter, reply);
    require(downlink.has_value(), "a reply is not authentic");
    take(device, *downlink);
    return false;
  }

  void take(ListeningDevice& device, const Meter::Downlink& downlink) {
    require(downlink.id != device.handled, "a confirmed downlink was sent again");
    if (downlink.plaintext[0] == 1) {
      require(device.meter.with_key(downlink).version > device.meter.version,
              "an old key was sent");
      device.meter = device.meter.with_key(downlink);
      device.counter = 0;
      ++tally_["a key was taken"];
      return;
    }
    const std::uint64_t serial = std::stoull(downlink.plaintext.substr(1));
    require(serial == serials_.at(downlink.id), "a downlink has another's data");
    require(device.serials.empty() || serial > device.serials.back(),
            "downlinks came out of order");
    device.serials.push_back(serial);
    device.handled = downlink.id;
    if (!ever_handled_.insert(serial).second)
      ++tally_["a downlink was handled again after a restore"];
  }

  void settle(ListeningDevice& device) {
    for (int tries = 0; !talk(device, Mishap::none); ++tries)
      require(tries < 200, "a queue never drains");
  }

  void check_states(bool has_settled) {
    std::int64_t after = 0;
    for (const keystore::Downlink& downlink : downlinks().list(std::nullopt, after, 1000, {})) {
      const std::uint64_t serial = serials_.at(downlink.id);
      const bool is_delivered = downlink.state == DownlinkState::delivered;
      require(!is_delivered || ever_handled_.contains(serial),
              "one is delivered that no device has handled");
      require(downlink.may_have_reached || !ever_handled_.contains(serial),
              "one that was handled counts as unsent");
      if (!has_settled) continue;
      require(!downlink.is_open(), "one is still open");
      require(is_delivered || std::ranges::count(devices_[downlink.device].serials, serial) == 0,
              "one that was confirmed is not delivered");
      ++tally_[std::string(
          keystore::kDownlinkStateNames[static_cast<std::size_t>(downlink.state)])];
    }
  }

  // `meanwhile` runs while nothing has the files open.
  void restart(const std::function<void()>& meanwhile = [] {}) {
    stages_.reset();
    store_.keystore.reset();
    meanwhile();
    store_.reopen();
    stages_.emplace(store_);
  }

  static void replace_folder(const Path& from, const Path& to) {
    std::filesystem::remove_all(to);
    std::filesystem::copy(from, to, std::filesystem::copy_options::recursive);
  }

  void back_up() {
    restart([&] { replace_folder(store_.folder / "", backups_ / "backup"); });
  }

  // The manual's steps: repeat each rotation, and first retire the older of two versions.
  void restore() {
    restart([&] { replace_folder(backups_ / "backup", store_.folder / ""); });
    downlinks().after_restore(below(4) == 0);
    for (ListeningDevice& device : devices_) {
      device.serials.clear();
      const std::span id(&device.meter.id, 1);
      while (sabotage_ == Sabotage::none) {
        const std::vector<keystore::LiveKey> keys = store_.devices().live_keys(id, {});
        if (keys.back().version >= device.meter.version) break;
        if (keys.size() > 1) store_.devices().retire(id, {}, kTester, std::nullopt);
        rotate(id[0]);
        ++tally_["a rotation was repeated after a restore"];
      }
    }
  }

  std::mt19937_64 random_;
  const Sabotage sabotage_;
  Tally& tally_;
  Store store_{"/dev/shm"};  // its syncs would take most of the time
  Folder backups_{"/dev/shm"};
  Inbox inbox_;
  Batch batch_;
  std::optional<DownlinkStages> stages_;

  std::vector<ListeningDevice> devices_;  // by id
  std::vector<std::string> history_;
  std::uint64_t last_serial_ = 0;
  std::map<keystore::DownlinkId, std::uint64_t> serials_;
  std::set<std::uint64_t> ever_handled_;
  std::map<std::string, std::map<std::string, std::string>> sealed_;  // by uplink and id
};

}  // namespace

void simulate_downlinks(std::uint64_t seed, Sabotage sabotage, Tally& tally) {
  DownlinkSimulation(seed, sabotage, tally).run();
}

}  // namespace slicegate::test
