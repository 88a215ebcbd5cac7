#include <nlohmann/json.hpp>

#include "loadgen/report.h"
#include "util/cpu_count.h"
#include "util/text.h"

namespace slicegate::loadgen {
namespace {

using Json = nlohmann::ordered_json;

Json verdicts_json(const frame::VerdictCounts& verdicts) {
  Json json;
  for (std::size_t i = 0; i < verdicts.size(); ++i) json[frame::kVerdictNames[i]] = verdicts[i];
  return json;
}

Json latency_json(const Histogram& latency) {
  if (latency.count() == 0) return nullptr;
  return {{"count", latency.count()},
          {"p50", latency.quantile(0.5).count()},
          {"p90", latency.quantile(0.9).count()},
          {"p99", latency.quantile(0.99).count()},
          {"p999", latency.quantile(0.999).count()},
          {"max", latency.quantile(1).count()}};
}

Json downlinks_json(const DownlinkCounts& counts) {
  return {{"queued", counts.queued},
          {"received", counts.received},
          {"confirmed", counts.confirmed},
          {"delivered", counts.delivered},
          {"keys", counts.keys},
          {"lost_by_radio", counts.lost_by_radio},
          {"late", counts.late},
          {"repeated", counts.repeated},
          {"not_authentic", counts.not_authentic},
          {"unexpected", counts.unexpected},
          {"out_of_order", counts.out_of_order},
          {"misreported", counts.misreported}};
}

Json rotation_json(const RotationCounts& counts) {
  if (counts.devices == 0) return nullptr;
  return {{"devices", counts.devices},
          {"on_new_version", counts.on_new_version},
          {"seconds", counts.seconds}};
}

Json result_json(const Result& result) {
  Json json{{"offered_rate", result.offered_rate},
            {"seconds", result.seconds},
            {"sent", result.sent},
            {"verdicts", Json::object()},
            {"kernel_drops", result.kernel_drops},
            {"unanswered", result.unanswered},
            {"unaccounted", result.unaccounted},
            {"loss", result.loss()},
            {"acknowledged", result.acknowledged},
            {"delivered", result.delivered},
            {"wrong_plaintexts", result.wrong_plaintexts},
            {"wrong_replies", result.wrong_replies},
            {"delivered_twice", result.delivered_twice},
            {"lost", result.lost},
            {"unchecked", result.unchecked},
            {"lost_by_radio", result.lost_by_radio},
            {"listening", result.listening},
            {"downlinks", downlinks_json(result.downlinks)},
            {"rotation", rotation_json(result.rotation)},
            {"answer_latency_us", latency_json(result.answer_latency)},
            {"delivery_latency_us", latency_json(result.delivery_latency)},
            {"send_lag_us", latency_json(result.send_lag)},
            {"generator_bound", result.generator_bound},
            {"replicas", result.replicas},
            {"members", Json::array()},
            {"daemon_cpu_seconds", result.daemon_cpu_seconds},
            {"generator_cpu_seconds", result.generator_cpu_seconds},
            {"read_back_seconds", result.read_back_seconds},
            {"blocks", Json::object()},
            {"timeline", Json::array()}};
  json["verdicts"] = verdicts_json(result.verdicts);
  for (const ProcessCounts& replica : result.members) {
    json["members"].push_back({{"id", replica.id},
                               {"host", replica.host},
                               {"verdicts", verdicts_json(replica.verdicts)},
                               {"cpu_seconds", replica.cpu_seconds}});
  }
  for (const auto& [engine, blocks] : result.blocks_by_engine) json["blocks"][engine] = blocks;
  for (const Sample& point : result.timeline) {
    json["timeline"].push_back({{"seconds", point.seconds},
                                {"sent_per_second", point.sent_per_second},
                                {"accepted_per_second", point.accepted_per_second},
                                {"p50_us", point.p50.count()},
                                {"p99_us", point.p99.count()}});
  }
  return json;
}

}  // namespace

std::string to_json(const Options& options, const Outcome& outcome) {
  const Result& shown = outcome.trials.at(outcome.shown);
  const std::string failure = failure_of(options, outcome);
  Json json{{"passed", failure.empty()},
            {"failure", failure.empty() ? Json() : Json(failure)},
            {"daemon_version", printable(shown.daemon_version)},
            {"generator_version", SLICEGATE_VERSION},
            {"generator_cpu", printable(cpu_model())},
            {"command", printable(outcome.command_line)},
            {"transport", kTransportNames.at(static_cast<std::size_t>(options.transport))},
            {"devices", outcome.devices},
            {"bundle", options.bundle},
            {"payloads", options.payloads}};
  json.update(result_json(shown));
  if (!options.find_rate) return json.dump();
  json["highest_rate"] = shown.meets(options.limits) ? Json(shown.offered_rate) : Json();
  for (const Result& trial : outcome.trials) {
    json["trials"].push_back({{"offered_rate", trial.offered_rate},
                              {"p99_us", trial.latency().quantile(0.99).count()},
                              {"loss", trial.loss()},
                              {"generator_bound", trial.generator_bound},
                              {"kept", trial.meets(options.limits)}});
  }
  return json.dump();
}

}  // namespace slicegate::loadgen
