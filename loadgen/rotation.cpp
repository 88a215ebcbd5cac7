#include "loadgen/rotation.h"

#include "cli/client/upload.h"
#include "slicegate/v1/device.grpc.pb.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::loadgen {

void start_rotation(const RunContext& run) {
  std::vector<keystore::NewKey> rows;
  rows.reserve(run.listeners.all().size());
  for (const Listener& listener : run.listeners.all())
    rows.push_back({.id = run.fleet[listener.slot].id});
  std::ranges::sort(rows, {}, &keystore::NewKey::id);
  const v1::ImportReport report =
      client::upload(run.connection, rows, {.rotate = true, .over_the_air = true});
  if (report.applied() && report.added() == rows.size()) return;
  throw Error(Fault::conflict, "cannot rotate the fleet: {}; use another --seed",
              report.conflicts().empty() ? "an earlier run has rotated it"
                                         : printable(report.conflicts(0).text()));
}

std::uint64_t count_on_new_version(const client::Connection& connection) {
  return connection.call(&v1::DeviceService::Stub::GetRotation).on_new_version();
}

}  // namespace slicegate::loadgen
