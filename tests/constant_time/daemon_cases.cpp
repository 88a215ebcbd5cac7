// The daemon without its sockets, from start-up to the journal. Only root keys are marked, as they
// are unsealed; traffic keys and payloads are secret because they come from those.
#include <thread>

#include "crypto/self_test.h"
#include "server/journal/file_journal.h"
#include "server/pipeline/inspector.h"
#include "server/pipeline/pipeline.h"
#include "server/pipeline/raw_batch.h"
#include "tests/constant_time/cases.h"
#include "tests/constant_time/entrances.h"
#include "tests/constant_time/secrets.h"
#include "tests/pipeline/support.h"
#include "tests/support/store.h"
#include "util/data_files.h"

namespace slicegate::test {
namespace {

using namespace pipeline;
using crypto::Direction, keystore::Usage;

Meter meter_of(crypto::Cipher cipher, Usage usage) {
  return {1 + 2 * static_cast<std::uint64_t>(cipher) + static_cast<std::uint64_t>(usage), cipher};
}

// Starts in the daemon's order, on a keystore with a framed and a raw device of every cipher.
class Gateway {
 public:
  explicit Gateway(const crypto::PlannerSettings& settings) : planner_(settings) {
    crypto::self_test(planner_);
    std::vector<keystore::NewKey> rows;
    for (const crypto::Cipher cipher : crypto::kAllCiphers) {
      for (const Usage usage : {Usage::framed, Usage::raw}) {
        rows.push_back(meter_of(cipher, usage).new_key(usage));
      }
    }
    require(store_.import(rows).applied, "the devices are imported");
    root_keys_are_secret = true;
    store_.reopen();
    journal_.emplace(*disk_, store_.file().keys().journal, journal::Retention{}, store_.clock());
    line_.emplace(store_.stores().grace, table(), *journal_, planner_, counters_, Settings{},
                  store_.clock());
    for (const keystore::NewKey& row : rows) require_secret_key(row.id);
  }

  void take_frames(const Meter& meter) {
    const std::string first = meter.confirmed(1), long_text(100, 'x');
    send(first + meter.uplink(2, "") + meter.uplink(3, long_text), "accepted accepted accepted");
    send(first + with_bad_tag(meter.confirmed(4, long_text)), "duplicate bad_tag");

    // Another segment's key is derived for the frame, and then again for the table.
    const std::uint32_t later = frame::first_counter_of(5);
    send(with_bad_tag(meter.uplink(later)) + meter.confirmed(later), "bad_tag accepted");
    while (cached_key(meter.id).segment != 5) std::this_thread::yield();
    require_secret_key(meter.id);
    send(meter.uplink(later + 1) + first, "accepted too_old");

    const std::string next = meter.uplink(later + 2);
    require(inspect(as_bytes(next), table(), line_->windows(), planner_).at(0).verdict ==
                Verdict::accepted,
            "inspection opens a frame");
  }

  void take_raw_items(const Meter& meter) {
    for (const Mode mode : crypto::kModes) {
      const crypto::ModeRules rules = rules_of(meter.cipher, mode);
      if (!rules.exists) continue;
      const std::size_t size = mode == Mode::ecb ? 48 : 43;
      std::string text(as_text(secret_bytes(size)));
      require(run_raw(meter, mode, Direction::encrypt, text) == ItemStatus::ok, "it encrypts");
      std::string altered = text;
      require(run_raw(meter, mode, Direction::decrypt, text) == ItemStatus::ok &&
                  text.size() == size && is_all_secret(as_bytes(text)),
              "it decrypts, to a secret");
      if (mode != Mode::cbc && rules.tag.most == 0) continue;
      // In CBC, this changes the padding's count.
      altered[altered.size() - 1 - crypto::block_bytes(meter.cipher)] ^= 0x40;
      require(run_raw(meter, mode, Direction::decrypt, altered) ==
                  (mode == Mode::cbc ? ItemStatus::bad_padding : ItemStatus::bad_tag),
              "an altered text is refused");
    }
  }

  void list_devices() {
    const keystore::KeyCheck check = store_.devices().list(0, 100, {}).at(0).versions.at(0).check;
    require(is_all_secret(check), "a key check comes from the key");
  }

 private:
  keystore::KeyTable& table() { return store_.table(); }

  keystore::HotKey cached_key(frame::DeviceId id) {
    const auto lock = table().read_lock();
    return table().hot(table().slot_of(id, 0));
  }

  void require_secret_key(frame::DeviceId id) {
    const keystore::HotKey hot = cached_key(id);
    require(is_all_secret(std::span(hot.key.bytes).first(crypto::key_bytes(hot.cipher))),
            "the table's keys are expanded, and secret");
  }

  void send(const std::string& bytes, std::string_view verdicts) {
    const Datagram datagram{as_bytes(bytes)};
    line_->submit({&datagram, 1}, inbox_);
    require(names_of(inbox_.take(1).verdicts) == verdicts, "frames get their verdicts");
  }

  ItemStatus run_raw(const Meter& meter, Mode mode, Direction direction, std::string& text) {
    const Bytes iv(rules_of(meter.cipher, mode).iv.most, 7);
    Bytes room(text.begin(), text.end());
    room.resize(text.size() + RawItem::kMaxGrowth);
    RawItem item{.id = meter.id, .mode = mode, .pkcs7 = mode == Mode::cbc, .iv = iv};
    item.data = std::span(room).first(text.size());
    RawHistory history;
    RawBatch batch(table(), planner_, counters_, history);
    batch.add({&item, 1});
    batch.run(direction);
    text = as_text(item.data);
    return item.status;
  }

  const crypto::Planner planner_;
  Store store_;
  std::unique_ptr<journal::Disk> disk_ = journal::local_disk(store_.folder / "journal");
  std::optional<journal::FileJournal> journal_;
  Inbox inbox_;
  Counters counters_;
  std::optional<Pipeline> line_;
};

void serve() {
  Gateway gateway({.constant_time = true, .calibration_passes = 1});
  for (const crypto::Cipher cipher : crypto::kAllCiphers) {
    gateway.take_frames(meter_of(cipher, Usage::framed));
    gateway.take_raw_items(meter_of(cipher, Usage::raw));
  }
  gateway.list_devices();
}

void start_on_tables() { Gateway({.engines = {crypto::Engine::table}, .calibration_passes = 1}); }

// valgrind.supp lets these branch on the file's form. An address is still reported.
void write_and_read_sealing_keys() {
  const Folder folder;
  write_sealing_key(folder / "hex", SecretKey(secret_bytes(SecretKey::kBytes)));
  folder.write("base64", "q83vASNFZ4mrze8BI0VniavN7wEjRWeJq83vASNFZ4k=\n");
  folder.write("raw", "thirty-two bytes, just as it is.");
  files_are_secret = true;
  for (const char* form : {"hex", "base64", "raw"}) {
    require(is_all_secret(read_sealing_key(folder / form).bytes()), "a sealing key is secret");
  }
}

}  // namespace

void add_daemon_cases(Cases& cases) {
  cases.push_back({"daemon: writing and reading the sealing key", write_and_read_sealing_keys});
  cases.push_back({"daemon: start-up, derivation, frames, journal and raw calls", serve});
  cases.push_back({"daemon: start-up on the table engine", start_on_tables, true});
}

}  // namespace slicegate::test
