// One function for each service, which adds its methods to the router.
#pragma once

#include "server/rpc/routes.h"

namespace slicegate::rpc {

void add_ingest_service(Router& router, Services& services);
void add_message_service(Router& router, Services& services);
void add_cipher_service(Router& router, Services& services);
void add_device_service(Router& router, Services& services);
void add_downlink_service(Router& router, Services& services);
void add_admin_service(Router& router, Services& services);

// gRPC's standard services.
void add_health_service(Router& router, Services& services);
void add_reflection_service(Router& router, Services& services);

}  // namespace slicegate::rpc
