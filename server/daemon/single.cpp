#include "server/daemon/backup.h"
#include "server/daemon/node.h"
#include "server/journal/file_journal.h"
#include "server/pipeline/shard.h"
#include "util/log.h"

namespace slicegate::daemon {
namespace {

class Single final : public Node {
 public:
  Single(DataFolder& folder, const Options& options, const crypto::Planner& planner)
      : folder_(folder),
        reserve_(folder / data_files::kReserve),
        keystore_(folder.open_keystore(reserve_)),
        disk_(folder.open_journal(keystore_->file, &reserve_)),
        journal_(*disk_, keystore_->file.keys().journal, options.retention),
        downlinks_(stores().downlinks, keystore_->file.keys(), planner),
        shard_(stores().grace, keystore_->table, journal_, planner, counters_,
               with_downlinks(options.pipeline)) {
    keystore_->changes.subscribe([this](const keystore::ChangeScope& scope) {
      if (!scope.devices.empty()) shard_.keys_changed();
    });
    if (keystore_->file.journal_id() == 0) keystore_->file.renew_journal_id();
    folder.issue_admin_token(stores().tokens);
    if (const auto token = read_bootstrap_token(options))
      stores().tokens.adopt("bootstrap", *token);
    keystore_task_.emplace("keystore", std::chrono::seconds(1), [this] { stores().maintain(); });
  }

  service::Backend backend() override {
    return {stores(),   journal_, keystore_->file.journal_id(), shard_, shard_, shard_, shard_,
            downlinks_, *this};
  }

  void stop() override {
    shard_.drain();
    downlinks_.stop();
    keystore_task_.reset();
    stores().flush();
  }

  // A full disk must not stop the start, or no one could revoke anything.
  void write_endpoints(const Path& path, std::string_view json) override {
    reserve_.run_urgent_write([&] {
      try {
        replace_file(path, json);
      } catch (const Error& error) {
        if (std::filesystem::space(folder_ / "").available > 0) throw;
        log(Level::warning, "{}; commands need --server and --token-file in place of --data",
            error.what());
      }
    });
  }

  bool change_sealing_key(const SecretKey& key, std::string_view actor) override {
    return folder_.change_sealing_key(stores(), key, actor);
  }

  void back_up(const data_files::SendPiece& send) override {
    Backup backup(folder_, send);
    std::vector<journal::FrozenFile> files = journal_.freeze();
    backup.add_keystore([&](const Path& copy) { keystore_->file.copy_to(copy); });
    for (journal::FrozenFile& file : files) backup.add_journal_file(std::move(file));
    backup.finish();
  }

 private:
  keystore::Keystore& stores() { return keystore_->stores; }

  pipeline::Settings with_downlinks(pipeline::Settings settings) {
    settings.downlinks = &downlinks_;
    return settings;
  }

  DataFolder& folder_;
  DiskReserve reserve_;
  PeriodicTask reserve_task_{"disk reserve", std::chrono::seconds(1),
                             [this] { reserve_.refill(); }};
  const std::unique_ptr<keystore::LocalKeystore> keystore_;
  const std::unique_ptr<journal::Disk> disk_;
  journal::FileJournal journal_;
  pipeline::Counters counters_;
  pipeline::DownlinkSender downlinks_;
  pipeline::Shard shard_;
  std::optional<PeriodicTask> keystore_task_;
};

}  // namespace

std::unique_ptr<Node> open_single(DataFolder& folder, const Options& options,
                                  const crypto::Planner& planner) {
  return std::make_unique<Single>(folder, options, planner);
}

}  // namespace slicegate::daemon
