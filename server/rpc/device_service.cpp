#include "server/rpc/device_messages.h"
#include "server/rpc/import_handler.h"
#include "server/rpc/services.h"
#include "slicegate/v1/device.pb.h"
#include "util/error.h"

namespace slicegate::rpc {
namespace {

constexpr std::size_t kMaxIds = 1'000'000, kDefaultPage = 1000;

template <class Request>
service::DeviceIds ids_of(const Request& request) {
  require_at_most(request.device_ids().size(), kMaxIds, "devices");
  return {request.device_ids().data(), static_cast<std::size_t>(request.device_ids().size())};
}

template <class Request>
std::optional<std::uint8_t> key_version_of(const Request& request) {
  if (!request.has_key_version()) return std::nullopt;
  if (request.key_version() > 255) throw Error(Fault::invalid, "a key version is at most 255");
  return static_cast<std::uint8_t>(request.key_version());
}

template <class Request>
keystore::Labels labels_of(const Request& request) {
  // A change may remove all labels, and add as many.
  require_at_most(request.labels().size(), 2 * keystore::kMaxLabels, "labels");
  return {request.labels().begin(), request.labels().end()};
}

// A page's token is the id that it starts at.
void list(Services& services, Call& call, v1::ListRequest& request, v1::ListResponse& response) {
  const std::optional<keystore::DeviceId> first =
      request.page_token().empty() ? 0 : number_from_hex(request.page_token());
  if (!first) throw Error(Fault::invalid, "that page token did not come from List");
  service::DeviceQuery query{.first = *first,
                             .limit = request.page_size() == 0 ? kDefaultPage : request.page_size(),
                             .on_old_version = request.on_old_version(),
                             .groups = group_names(request.groups()),
                             .labels = labels_of(request)};
  if (request.has_silent_for_us()) query.silent_for = span_of(request.silent_for_us());
  const service::DevicePage page = services.devices.list(call.principal(), query);
  for (const service::DeviceStatus& status : page.devices)
    to_message(status, *response.add_devices());
  if (page.next) response.set_next_page_token(to_hex(*page.next));
}

void get(Services& services, Call& call, v1::GetRequest& request, v1::GetResponse& response) {
  to_message(services.devices.get(call.principal(), request.device_id()),
             *response.mutable_device());
}

void get_rotation(Services& services, Call& call, v1::GetRotationRequest& request,
                  v1::GetRotationResponse& response) {
  const service::RotationProgress progress =
      services.devices.rotation_progress(call.principal(), group_names(request.groups()));
  response.set_devices(progress.devices);
  response.set_rotating(progress.rotating);
  response.set_on_new_version(progress.on_new_version);
  response.set_pending(progress.pending);
  response.set_never_listened(progress.never_listened);
}

void create(Services& services, Call& call, v1::CreateRequest& request,
            v1::CreateResponse& response) {
  NewKeys keys;
  keys.push_back(from_message(request.key(), 1));
  const keystore::ImportReport report = services.devices.import(call.principal(), keys, {});
  if (!report.applied) throw Error(Fault::conflict, "{}", report.conflicts.at(0).text);
  to_message(report, *response.mutable_report());
  to_message(services.devices.get(call.principal(), keys.front().id), *response.mutable_device());
}

void update(Services& services, Call& call, v1::UpdateRequest& request,
            v1::UpdateResponse& response) {
  keystore::DeviceUpdate changes{.labels = labels_of(request)};
  if (request.has_name()) changes.name = request.name();
  if (request.has_group()) changes.group = request.group();
  response.set_changed(services.devices.update(call.principal(), ids_of(request), changes));
}

void retire(Services& services, Call& call, v1::RetireRequest& request,
            v1::RetireResponse& response) {
  response.set_changed(services.devices.retire(call.principal(), ids_of(request),
                                               key_version_of(request), request.force()));
}

void check_retire(Services& services, Call& call, v1::CheckRetireRequest& request,
                  v1::CheckRetireResponse& response) {
  const std::vector<keystore::DeviceId> ids =
      services.devices.check_retire(call.principal(), ids_of(request), key_version_of(request));
  response.mutable_never_used_device_ids()->Add(ids.begin(), ids.end());
}

void disable(Services& services, Call& call, v1::DisableRequest& request,
             v1::DisableResponse& response) {
  response.set_changed(services.devices.set_disabled(call.principal(), ids_of(request), true));
}

void enable(Services& services, Call& call, v1::EnableRequest& request,
            v1::EnableResponse& response) {
  response.set_changed(services.devices.set_disabled(call.principal(), ids_of(request), false));
}

void delete_devices(Services& services, Call& call, v1::DeleteRequest& request,
                    v1::DeleteResponse& response) {
  response.set_changed(services.devices.remove(call.principal(), ids_of(request)));
}

void inspect(Services& services, Call& call, v1::InspectRequest& request,
             v1::InspectResponse& response) {
  for (const auto& [verdict, explanation, header] :
       services.devices.inspect(call.principal(), as_bytes(request.frames()))) {
    v1::Inspection& message = *response.add_frames();
    message.set_verdict(to_message(verdict));
    message.set_explanation(explanation);
    if (header) to_message(*header, *message.mutable_header());
  }
}

void list_refusals(Services& services, Call& call, v1::ListRefusalsRequest&,
                   v1::ListRefusalsResponse& response) {
  for (const auto& [refusal, hint] : services.devices.refusals(call.principal())) {
    v1::Refusal& message = *response.add_refusals();
    message.set_verdict(to_message(refusal.verdict));
    message.set_at_us(to_micros(refusal.at));
    message.set_count(refusal.count);
    message.set_hint(hint);
    if (refusal.source.port != 0) message.set_source(refusal.source.text());
    if (refusal.header) to_message(*refusal.header, *message.mutable_header());
  }
}

}  // namespace

void add_device_service(Router& router, Services& services) {
  constexpr std::string_view kService = "slicegate.v1.DeviceService";
  Routes(router, services, kService, {.role = Role::view})
      .add("Get", get)
      .add("List", list)
      .add("GetRotation", get_rotation)
      .add("Inspect", inspect)
      .add("ListRefusals", list_refusals);
  Routes routes(router, services, kService, {.role = Role::admin});
  add_import_methods(routes);
  routes.add("Create", create)
      .add("Update", update)
      .add("Retire", retire)
      .add("CheckRetire", check_retire)
      .add("Disable", disable)
      .add("Enable", enable)
      .add("Delete", delete_devices);
}

}  // namespace slicegate::rpc
