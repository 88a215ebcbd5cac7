// The stores that share the keystore's file. Start reading here, and then at change_log.h.
#pragma once

#include "keystore/downlink_store.h"
#include "keystore/grace_periods.h"
#include "keystore/importer.h"
#include "keystore/token_store.h"

namespace slicegate::keystore {

// Safe to use from any thread, and every function throws Error.
struct Keystore {
  Keystore(KeystoreFile& keystore_file, ChangeLog& change_log)
      : file(keystore_file), changes(change_log) {}

  // Starts and ends grace periods, cleans up after imports, expires downlinks, and stores when
  // tokens were used. Call it every second or so.
  void maintain();
  // Stores what `maintain` has not yet stored, before the daemon stops. It only logs a failure.
  void flush();
  void change_sealing_key(const SecretKey& sealing_key, std::string_view actor);

  KeystoreFile& file;
  ChangeLog& changes;
  AuditLog audit{file, changes};
  GroupStore groups{file, changes, audit};
  TokenStore tokens{file, changes, audit, groups};
  DeviceStore devices{file, changes, audit, groups};
  Importer importer{file, changes, audit, groups};
  DownlinkStore downlinks{file, changes, audit};
  GracePeriods grace{file, devices};
};

// A single daemon's keystore, with a table of all its keys that follows every change.
struct LocalKeystore {
  // Loads and checks every key. Throws Error. `reserve` may be null.
  LocalKeystore(const Path& path, const SecretKey& sealing_key, DiskReserve* reserve = nullptr,
                CheckedClock clock = CheckedClock::system());

  KeystoreFile file;
  LocalChangeLog changes;
  Keystore stores{file, changes};
  KeyTable table;
};

}  // namespace slicegate::keystore
