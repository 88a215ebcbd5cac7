#include "server/cluster/charter.h"

#include <nlohmann/json.hpp>

#include "keystore/vault.h"
#include "server/cluster/partitions.h"
#include "util/error.h"
#include "util/log.h"
#include "util/text.h"

namespace slicegate::cluster {
namespace {

using journal::Streams;

// Of all that the cluster stores, and that its replicas send each other.
constexpr int kFormatVersion = 1;

[[noreturn]] void report_loss(const std::string& what) {
  throw Error(Fault::damaged, "NATS stream {}; see \"Damage\" in docs/cluster.md", what);
}

}  // namespace

std::optional<Charter> Charter::read(const Streams& streams) {
  if (!streams.state.exists()) return std::nullopt;
  const std::optional<nats::Stored> stored = streams.state.last(Streams::kCharter);
  if (!stored) return std::nullopt;
  const auto json = nlohmann::json::parse(stored->data, nullptr, false);
  try {
    require_known_format("NATS stream " + streams.state.name(), json.at("format"), kFormatVersion);
    Charter charter{json.at("partitions"),
                    number_from_hex(json.at("journal_id").get<std::string>()).value(),
                    from_hex(json.at("sealed_data_key").get<std::string>()).value(),
                    json.at("open"),
                    number_from_hex(json.at("token_salt").get<std::string>()).value(),
                    stored->revision};
    if (charter.partitions >= 1 && charter.partitions <= kMaxPartitions) return charter;
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    log(Level::debug, "{}", error.what());
  }
  report_loss(streams.state.name() + " has a charter that makes no sense");
}

void Charter::write(Streams& streams) {
  const nlohmann::json json{{"format", kFormatVersion},
                            {"partitions", partitions},
                            {"journal_id", to_hex(journal_id)},
                            {"sealed_data_key", to_hex(sealed_data_key)},
                            {"open", is_open},
                            {"token_salt", to_hex(token_salt)}};
  revision = streams.state.put(Streams::kCharter, as_bytes(json.dump()), revision);
}

void create_streams(Streams& streams, std::size_t copies) {
  for (nats::Stream* stream : streams.all()) {
    if (!stream->exists()) stream->create(copies);
    // The charter comes first, so whoever has written here has written that.
    if (stream->exists() && stream->last_revision() > 0 && !Charter::read(streams)) {
      report_loss(stream->name() + " holds messages, but the cluster's charter is gone");
    }
  }
}

Charter Charter::obtain(Streams& streams, const Settings& settings, const SecretKey& sealing_key) {
  std::optional<Charter> charter = read(streams);
  if (!charter) {
    create_streams(streams, settings.copies);
    charter = {settings.partitions, random_number() | 1,
               keystore::seal_data_key(SecretKey::generate(), sealing_key), true};
    try {
      charter->write(streams);
    } catch (const Error& error) {
      if (error.fault() != Fault::conflict) throw;
      throw Error(Fault::unavailable, "another replica is making the cluster");
    }
    log(Level::info, "made the cluster {}, with {}", settings.name,
        count_of(settings.partitions, "partition"));
  }
  if (!charter->is_open) {
    throw Error(Fault::unavailable,
                "data is being moved into the cluster {}; if that has stopped, run it again",
                settings.name);
  }
  for (const nats::Stream* stream : streams.all()) {
    if (!stream->exists()) report_loss(stream->name() + " is gone");
  }
  if (charter->partitions != settings.partitions) {
    log(Level::info, "the cluster keeps the {} that it was made with",
        count_of(charter->partitions, "partition"));
  }
  return *charter;
}

}  // namespace slicegate::cluster
