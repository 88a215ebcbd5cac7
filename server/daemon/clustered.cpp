#include "server/cluster/keystore_copy.h"
#include "server/cluster/replica.h"
#include "server/daemon/backup.h"
#include "server/daemon/node.h"
#include "util/log.h"

namespace slicegate::daemon {
namespace {

using namespace std::chrono_literals;

class Clustered final : public Node {
 public:
  Clustered(DataFolder& folder, const Options& options, const crypto::Planner& planner)
      : folder_(folder),
        state_(options.cluster, folder.sealing_key(), folder / data_files::kReplica,
               options.retention),
        replica_(state_, options.cluster, planner, options.pipeline) {}

  [[nodiscard]] bool has_joined() const { return replica_.has_joined(); }

  void issue_tokens(const std::optional<std::string>& bootstrap_token) {
    const Path path = folder_ / data_files::kAdminToken;
    keystore::TokenStore& tokens = replica_.keystore().tokens;
    if (!std::filesystem::exists(path) || !tokens.find(read_token(path))) {
      replace_file(path, state_.admin_token(tokens) + "\n");
    }
    if (bootstrap_token) tokens.adopt("bootstrap", *bootstrap_token);
  }

  service::Backend backend() override {
    return {replica_.keystore(),
            state_.feed,
            state_.metadata.journal_id,
            replica_.router(),
            replica_.client(),
            replica_.client(),
            replica_,
            replica_.downlinks(),
            *this,
            &replica_.directory()};
  }
  void prepare_to_stop() override { replica_.hand_over_partitions(); }
  void stop() override { replica_.stop(); }

  bool change_sealing_key(const SecretKey& key, std::string_view actor) override {
    state_.change_sealing_key(key);
    replica_.keystore().change_sealing_key(key, actor);
    return false;
  }

  void back_up(const data_files::SendPiece& send) override {
    Backup backup(folder_, send);
    replica_.without_retention([&] {
      state_.export_journal(
          [&](const std::string& name, ByteView piece) { backup.add_journal_piece(name, piece); });
    });
    replica_.catch_up();
    backup.add_keystore([&](const Path& copy) { state_.export_keystore(copy); });
    backup.finish();
  }

 private:
  DataFolder& folder_;
  cluster::ClusterState state_;
  cluster::Replica replica_;
};

void check_folder(const DataFolder& folder, const Options& options) {
  if (options.sealing_key_file.empty() && options.sealing_key_command.empty()) {
    throw Error(Fault::invalid,
                "all replicas share one sealing key, so none makes its own; give it in "
                "--sealing-key-file or --sealing-key-command (`openssl rand -hex 32` makes one)");
  }
  if (std::filesystem::exists(folder / data_files::kKeystore)) {
    throw Error(Fault::conflict,
                "{} holds a single daemon's data; move it into the cluster with `slicegate "
                "migrate`, or give another --data",
                options.data.string());
  }
}

}  // namespace

std::unique_ptr<Node> join_cluster(DataFolder& folder, const Options& options,
                                   const crypto::Planner& planner,
                                   const std::function<bool(Duration)>& pause) {
  check_folder(folder, options);
  const std::optional<std::string> bootstrap_token = read_bootstrap_token(options);
  std::unique_ptr<Clustered> node;
  bool has_old_copy = std::filesystem::exists(folder / data_files::kReplica);
  for (std::string last_failure;;) {
    try {
      if (!node) node = std::make_unique<Clustered>(folder, options, planner);
      while (!node->has_joined()) {
        if (!pause(20ms)) return nullptr;
      }
      node->issue_tokens(bootstrap_token);
      return node;
    } catch (const Error& error) {
      if (error.fault() == Fault::damaged && std::exchange(has_old_copy, false)) {
        log(Level::warning, "{}; trying again with a new copy of the keystore", error.what());
        node.reset();
        cluster::discard_copy(folder / data_files::kReplica);
        continue;
      }
      if (error.fault() != Fault::unavailable) throw;
      if (last_failure != error.what()) log(Level::warning, "{}; waiting", error.what());
      last_failure = error.what();
    }
    if (!pause(500ms)) return nullptr;
  }
}

}  // namespace slicegate::daemon
