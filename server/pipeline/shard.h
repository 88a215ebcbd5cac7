// Serves the devices of one key table and one journal: a single daemon's whole fleet, or one
// partition of a cluster.
#pragma once

#include "server/pipeline/interfaces.h"
#include "server/pipeline/pipeline.h"
#include "server/pipeline/raw_calls.h"

namespace slicegate::pipeline {

class Shard final : public Ingest, public RawCipher, public Diagnosis, public Health {
 public:
  Shard(keystore::GracePeriods& grace, keystore::KeyTable& table, journal::Journal& journal,
        const crypto::Planner& planner, Counters& counters, const Settings& settings)
      : table_(table),
        journal_(journal),
        planner_(planner),
        counters_(counters),
        pipeline_(grace, table, journal, planner, counters, settings),
        raw_calls_(table, planner, counters, settings.workers) {}

  void submit(std::span<const Datagram> datagrams, ReplySink& sink, Duration timeout) override {
    pipeline_.submit(datagrams, sink, timeout);
  }
  void process(std::span<const Datagram> datagrams, ReplySink& sink,
               const std::function<void()>& on_queued) override {
    pipeline_.process(datagrams, sink, on_queued);
  }
  [[nodiscard]] bool is_busy() override { return pipeline_.is_busy(); }
  void drain() override { pipeline_.drain(); }

  void run_raw(crypto::Direction direction, std::span<RawItem> items,
               const keystore::Scope& scope) override {
    if (scope.is_limited()) {
      for (RawItem& item : items) item.scope = &scope;
    }
    raw_calls_.run(direction, items);
  }
  [[nodiscard]] bool can_run_raw_at_once() override { return raw_calls_.is_idle(); }
  [[nodiscard]] std::vector<Activity> activity(std::span<const keystore::VersionId> keys) override;
  [[nodiscard]] std::vector<Inspection> inspect(ByteView datagram) override {
    return pipeline::inspect(datagram, table_, pipeline_.windows(), planner_);
  }
  [[nodiscard]] std::vector<Refusal> refusals() override { return pipeline_.refusals().recent(); }
  [[nodiscard]] GroupDevices count_devices(const SilenceLimits& limits) override {
    return pipeline::count_devices(table_, pipeline_.windows(), limits);
  }

  void keys_changed() { pipeline_.keys_changed(); }
  [[nodiscard]] Pipeline& pipeline() { return pipeline_; }

  [[nodiscard]] bool is_current() const override { return true; }
  [[nodiscard]] std::optional<std::string> unready_reason() const override {
    if (journal_.is_writable()) return std::nullopt;
    return "the journal cannot be written";
  }
  [[nodiscard]] PipelineStats stats() const override;

 private:
  const keystore::KeyTable& table_;
  const journal::Journal& journal_;
  const crypto::Planner& planner_;
  const Counters& counters_;
  Pipeline pipeline_;
  RawCalls raw_calls_;
};

}  // namespace slicegate::pipeline
