#include "tests/pipeline/simulation.h"

#include <deque>

#include "server/journal/file_journal.h"
#include "server/pipeline/committer.h"
#include "server/pipeline/entry.h"
#include "server/pipeline/opener.h"
#include "server/pipeline/replier.h"
#include "server/pipeline/traffic_key_cache.h"
#include "tests/pipeline/faulty_disk.h"
#include "tests/pipeline/protocol_model.h"
#include "tests/pipeline/support.h"
#include "tests/support/store.h"

namespace slicegate::test {
namespace {

using namespace std::chrono_literals;
using namespace pipeline;

constexpr std::uint64_t kDevices = 6;
constexpr int kSteps = 250;

Meter meter_of(std::uint64_t id, std::uint8_t version) {
  return {id, crypto::kAllCiphers[(id + version) % crypto::kAllCipherCount], version,
          id << 8 | version};
}

std::string frame_of(const Uplink& uplink) {
  const Meter meter = meter_of(uplink.id, uplink.version);
  const std::string frame = uplink.confirmed ? meter.confirmed(uplink.counter, uplink.payload)
                                             : meter.uplink(uplink.counter, uplink.payload);
  return uplink.forged ? with_bad_tag(frame) : frame;
}

std::uint8_t fingerprint_of(const Uplink& uplink) {
  const std::string frame = frame_of(uplink);
  const std::uint8_t* bytes = as_bytes(frame).data();
  return Window::fingerprint_of(frame::tag_of(bytes, frame::Header::read(bytes)));
}

// Says that a record is written, and writes it only when the next comes.
class HastyJournal final : public journal::FileJournal {
 public:
  using FileJournal::FileJournal;

  void append(const journal::Record& record) override {
    if (held_.count() > 0) FileJournal::append(held_);
    held_.start(record.time());
    copy_bytes(record.entries(), held_.add(record.entries().size(), record.count()));
  }

 private:
  journal::Record held_;
};

// All that a crash takes with it.
struct Running {
  template <class Kind>
  Running(std::type_identity<Kind>, Store& store, FaultyDisk& disk)
      : owner(std::make_unique<Kind>(disk, store.file().keys().journal,
                                     journal::Retention{24h, 6 << 10}, store.clock())),
        journal(*owner),
        windows(store.table(), journal),
        key_cache(store.table(), windows, shared_planner()),
        opener(store.table(), shared_planner(), counters),
        committer(store.table(), windows, journal, counters, store.clock()),
        replier(counters, refusals) {
    key_cache.expand_new_keys();
  }

  // Opened, and waiting for the committer.
  struct InFlight {
    Batch batch;
    std::vector<Uplink> uplinks;
    std::vector<Verdict> expected;
  };

  Counters counters;
  std::unique_ptr<journal::Journal> owner;
  journal::Journal& journal;
  Windows windows;
  Refusals refusals;
  TrafficKeyCache key_cache;
  Opener opener;
  Committer committer;
  Replier replier;
  std::deque<InFlight> in_flight;
  // A live subscriber. While there is one, the journal keeps new records in memory too.
  std::unique_ptr<journal::Reader> follower;
};

class Simulation {
 public:
  Simulation(std::uint64_t seed, Sabotage sabotage, Tally& tally)
      : random_(seed), sabotage_(sabotage), tally_(tally), disk_(~seed) {
    std::vector<keystore::NewKey> keys;
    for (std::uint64_t id = 1; id <= kDevices; ++id) {
      keys.push_back(meter_of(id, 0).new_key());
      model_.devices[id];
    }
    store_.import(keys);
    // Commits go on while a checkpoint is written.
    disk_.on_create = [this](const std::string& name) {
      if (name == "segment.draft" && disk_.size_of(name) > sizeof(journal::FileHeader))
        ++tally_["a segment was reused"];
      if (name != "checkpoint.spare" || !std::exchange(checkpointing_, false)) return;
      open_batch();
      commit();
      doing_ = "a checkpoint";
    };
    restart();
    disk_.ignores_file_syncs = sabotage == Sabotage::removed_sync;
  }

  void run() {
    for (int i = 0; i < kSteps; ++i) {
      try {
        step();
      } catch (const Crash&) {
        ++tally_[doing_ + " crashed"];
        restart();
      }
    }
    // Once the disk is well, the daemon is too.
    disk_.failure_chance = disk_.crash_chance = 0;
    disk_.capacity_bytes = ~std::uint64_t{0};
    running_->journal.maintain(0);
    require(running_->journal.is_writable(), "it did not recover");
    running_.reset();
    disk_.lose_power();
    restart();
  }

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  void step() {
    // The wall clock is sometimes set back.
    store_.pass(below(50) == 0 ? -2h : std::chrono::minutes(below(20)));
    const std::uint64_t choice = below(100);
    if (choice < 36) return open_batch();
    if (choice < 68) return commit();
    if (choice < 76) return maintain(below(2) == 0);
    if (choice < 82) return change_keys();
    if (choice < 85) return running_->key_cache.advance();
    if (choice < 89) return follow();
    if (choice < 92) return check_deliveries();
    if (choice < 94) return restart();
    disk_.failure_chance = std::array{0.0, 0.0, 0.03, 0.3}[below(4)];
    disk_.crash_chance = std::array{0.0, 0.01, 0.05}[below(3)];
    disk_.capacity_bytes = below(5) == 0 ? disk_.used_bytes() + below(2000) : ~std::uint64_t{0};
  }

  Uplink next_uplink() {
    if (!history_.empty() && below(4) == 0) {
      Uplink again =
          history_[history_.size() - 1 -
                   below(std::min<std::size_t>(history_.size(), below(2) == 0 ? 8 : 5000))];
      if (below(8) == 0) again.payload += "!";
      return again;
    }
    const std::uint64_t id = 1 + below(kDevices + 1);
    const auto newest = id > kDevices ? 0 : *model_.devices[id].versions.rbegin();
    const auto version = static_cast<std::uint8_t>(below(4) == 0 ? below(newest + 2) : newest);
    std::uint32_t& counter = counters_[{id, version}];
    counter += std::array<std::uint32_t, 10>{1, 1, 1, 1, 1, 2, 126, 127, 128, 3000}[below(10)];
    const auto late =
        static_cast<std::uint32_t>(below(6) == 0 ? below(std::min(counter, 140U)) : 0);
    return history_.emplace_back(Uplink{id, version, counter - late,
                                        std::string(as_text(random_bytes(random_, below(40)))),
                                        below(2) == 0, below(20) == 0});
  }

  void open_batch() {
    auto& [batch, uplinks, expected] = running_->in_flight.emplace_back();
    for (std::uint64_t count = 1 + below(8); count-- > 0;) {
      const Uplink& uplink = uplinks.emplace_back(next_uplink());
      batch.add({as_bytes(frame_of(uplink))}, &inbox_, store_.now);
      expected.push_back(model_.judge_key(uplink));
    }
    running_->opener.open(batch);
  }

  // Sets what is expected of the frames in flight, and returns those that would be written.
  std::vector<Uplink> predict(ProtocolModel model, bool write_works, std::vector<Verdict>& verdicts,
                              std::string& acknowledgements) {
    std::vector<Uplink> written;
    for (const auto& [batch, uplinks, expected] : running_->in_flight) {
      for (std::size_t i = 0; i < uplinks.size(); ++i) {
        const Uplink& uplink = uplinks[i];
        Verdict verdict = expected[i] == Verdict::accepted ? model.judge_key(uplink) : expected[i];
        if (verdict == Verdict::accepted) verdict = model.judge_counter(uplink);
        if (verdict == Verdict::accepted && !write_works) verdict = Verdict::storage_failed;
        if (verdict == Verdict::accepted) model.accept(written.emplace_back(uplink));
        if (uplink.confirmed && frame::is_acknowledged(verdict)) {
          acknowledgements += meter_of(uplink.id, uplink.version).acknowledgement(uplink.counter);
        }
        verdicts.push_back(verdict);
      }
    }
    return written;
  }

  void commit() {
    doing_ = "a commit";
    Inbox::Answer expected;
    const std::vector<Uplink> written =
        predict(model_, true, expected.verdicts, expected.acknowledgements);
    if (!written.empty()) doubtful_.push_back(written);

    std::vector<Batch*> batches;
    for (auto& each : running_->in_flight) batches.push_back(&each.batch);
    const std::uint64_t refusals = disk_.refusals();
    running_->committer.commit(batches);
    for (const Batch* batch : batches) {
      running_->key_cache.note(*batch);
      running_->replier.reply(*batch);
    }

    if (disk_.refusals() != refusals) {
      expected = {};
      predict(model_, false, expected.verdicts, expected.acknowledgements);
    } else if (!written.empty()) {
      take(written);
      doubtful_.clear();
    }
    const Inbox::Answer answer = inbox_.take();
    require(answer.verdicts == expected.verdicts, "the verdicts are {}, not {}",
            names_of(answer.verdicts), names_of(expected.verdicts));
    require(answer.acknowledgements == expected.acknowledgements, "the acknowledgements are wrong");
    for (const Verdict verdict : answer.verdicts) ++tally_[std::string(frame::name(verdict))];
    running_->in_flight.clear();
  }

  void take(const std::vector<Uplink>& written) {
    for (const Uplink& uplink : written) model_.accept(log_.emplace_back(uplink));
  }

  void maintain(bool with_checkpoint) {
    try {
      doing_ = "a checkpoint";
      checkpointing_ = with_checkpoint;
      if (with_checkpoint) running_->windows.checkpoint();
      doing_ = "trimming";
      running_->journal.maintain(running_->windows.checkpoint_bytes());
    } catch (const Error& error) {
      require(error.fault() == Fault::unavailable, "{}", error.what());
      ++tally_[doing_ + " failed"];
    }
  }

  void change_keys() {
    const std::array<std::uint64_t, 1> id{1 + below(kDevices)};
    ProtocolModel::Device& device = model_.devices[id[0]];
    const std::uint8_t newest = *device.versions.rbegin();
    const std::uint64_t choice = below(8);
    if (device.deleted) {
      for (const std::uint8_t version : device.versions)
        store_.import({meter_of(id[0], version).new_key()});
      device.deleted = device.disabled = false;
    } else if (choice == 0) {
      device.deleted = store_.devices().remove(id, {"test"}) == 1;
    } else if (choice == 1 || device.disabled) {
      store_.devices().set_disabled(id, device.disabled = !device.disabled, {"test"});
    } else if (choice == 2) {
      keystore::NewKey key = meter_of(id[0], newest).new_key();
      key.last_counter = counters_[{id[0], newest}];
      store_.import({key});
      model_.keys[{id[0], newest}].first_counter = *key.last_counter + 1;
    } else if (device.versions.size() == 2) {
      store_.devices().retire(id, {}, {"test"});
      device.versions.erase(device.versions.begin());
    } else {
      store_.import({meter_of(id[0], newest + 1).new_key()}, {.rotate = true});
      device.versions.insert(newest + 1);
    }
    if (!running_->in_flight.empty()) ++tally_["a key changed under frames in flight"];
    if (below(2) == 0) running_->key_cache.expand_new_keys();
  }

  // Starting may crash or fail too.
  void restart() {
    checkpointing_ = false;
    for (running_.reset(); !running_;) {
      if (below(2) == 0) {
        disk_.lose_power();
        ++tally_["power lost"];
      }
      store_.reopen();
      try {
        if (sabotage_ == Sabotage::early_acknowledgement) {
          running_.emplace(std::type_identity<HastyJournal>(), store_, disk_);
        } else {
          running_.emplace(std::type_identity<journal::FileJournal>(), store_, disk_);
        }
      } catch (const Crash&) {
        ++tally_["a start crashed"];
      } catch (const Error& error) {
        require(error.fault() == Fault::unavailable, "it cannot start: {}", error.what());
        disk_.capacity_bytes = ~std::uint64_t{0};
      }
    }
    // A write that was never answered as done may have lasted, but only whole.
    if (running_->journal.extent().end > log_.size()) {
      const std::vector<Uplink> extra = read_from(log_.size());
      require(std::ranges::count(doubtful_, extra) > 0,
              "it holds messages that were never written");
      take(extra);
      ++tally_["an unanswered write lasted"];
    }
    doubtful_.clear();
    check_deliveries();
  }

  // Starts, advances or ends the live subscriber.
  void follow() {
    std::unique_ptr<journal::Reader>& reader = running_->follower;
    if (!reader) {
      reader = running_->journal.read_from(running_->journal.extent().end);
      return;
    }
    reader->skip_dropped();
    const auto expected = std::span(log_).subspan(reader->position());
    const std::uint64_t opened_files = disk_.opened_files();
    require(std::ranges::equal(read_to_end(*reader), expected),
            "a live subscriber got other messages");
    if (!expected.empty() && disk_.opened_files() == opened_files) ++tally_["read from memory"];
    if (below(4) == 0) reader.reset();
  }

  std::vector<Uplink> read_from(journal::Sequence from) {
    return read_to_end(*running_->journal.read_from(from));
  }

  std::vector<Uplink> read_to_end(journal::Reader& reader) {
    std::vector<Uplink> uplinks;
    for (const journal::Sequence from = reader.position();
         reader.position() < running_->journal.extent().end;) {
      reader.read([&](const journal::RecordView& record) {
        for_each_message(record, from, [&](const MessageEntry& entry) {
          const frame::Header& header = entry.header;
          uplinks.push_back({header.device_id, header.key_version, header.counter,
                             std::string(as_text(entry.payload)),
                             header.kind == frame::Kind::confirmed});
        });
      });
    }
    return uplinks;
  }

  void check_deliveries() {
    const journal::Extent extent = running_->journal.extent();
    require(extent.end == log_.size(), "{} messages were acknowledged, and {} are there",
            log_.size(), extent.end);
    require(std::ranges::equal(read_from(extent.begin), std::span(log_).subspan(extent.begin)),
            "a message changed");
    if (extent.begin > 0) ++tally_["trimmed"];
  }

  std::mt19937_64 random_;
  const Sabotage sabotage_;
  Tally& tally_;
  Store store_{"/dev/shm"};  // its syncs would take most of the time
  FaultyDisk disk_;
  Inbox inbox_;
  std::optional<Running> running_;
  std::string doing_;
  bool checkpointing_ = false;

  std::map<std::pair<std::uint64_t, std::uint8_t>, std::uint32_t> counters_;
  std::vector<Uplink> history_;
  ProtocolModel model_{fingerprint_of};
  std::vector<Uplink> log_;                    // by position
  std::vector<std::vector<Uplink>> doubtful_;  // writes that failed or were cut off
};

}  // namespace

void simulate(std::uint64_t seed, Sabotage sabotage, Tally& tally) {
  Simulation(seed, sabotage, tally).run();
}

}  // namespace slicegate::test
