// What a caller may do, and the steps of doing it. The adapters only translate to and from these.
//
// Each method takes the caller's Principal and checks its role. That check returns the caller's
// scope, which the method passes to whatever finds the devices, so that another group's device is
// never found. Nothing else decides what a caller may see. A method that changes the keystore
// returns once the change is stored, audited and in force everywhere (keystore/change_log.h). All
// are safe to use from any thread, and throw Error.
#pragma once

#include "server/service/admin_service.h"
#include "server/service/device_service.h"
#include "server/service/downlink_service.h"
#include "server/service/message_service.h"
#include "server/service/token_service.h"

namespace slicegate::service {

class CipherService {
 public:
  explicit CipherService(pipeline::RawCipher& cipher) : cipher_(cipher) {}

  // Encrypts or decrypts the items of raw devices in place.
  void run(const Principal& caller, crypto::Direction direction,
           std::span<pipeline::RawItem> items) {
    cipher_.run_raw(direction, items, caller.require(Role::crypt).scope);
  }
  [[nodiscard]] bool can_run_at_once() { return cipher_.can_run_raw_at_once(); }

 private:
  pipeline::RawCipher& cipher_;
};

struct Services {
  Services(const Backend& backend, Monitor& daemon_monitor)
      : devices(backend.keystore, backend.diagnosis),
        tokens(backend.keystore),
        messages(backend.keystore, backend.ingest, backend.feed, backend.journal_id),
        downlinks(backend.keystore, backend.feed, backend.journal_id),
        ciphers(backend.raw_cipher),
        admin(backend.keystore, backend.storage, daemon_monitor),
        monitor(daemon_monitor) {}

  DeviceService devices;
  TokenService tokens;
  MessageService messages;
  DownlinkService downlinks;
  CipherService ciphers;
  AdminService admin;
  const Monitor& monitor;  // readiness needs no token
};

}  // namespace slicegate::service
