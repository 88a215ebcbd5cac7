// What the gRPC services work on.
#pragma once

#include <functional>

#include "keystore/keystore.h"
#include "keystore/tokens.h"
#include "server/journal/cursor.h"
#include "server/telemetry/monitor.h"
#include "util/data_files.h"

namespace slicegate::rpc {

struct Parts {
  keystore::Vault& vault;
  keystore::Keystore& keystore;
  keystore::Tokens& tokens;
  journal::Feed& feed;
  journal::Cursors cursors;
  pipeline::Core& core;
  const telemetry::Monitor& monitor;

  // Returns whether the daemon keeps the key in a file of its own.
  std::function<bool(const SecretKey& key, std::string_view actor)> change_sealing_key;
  std::function<void(const data_files::SendPiece& send)> back_up;
};

}  // namespace slicegate::rpc
