#include "server/daemon/restore.h"

#include <fcntl.h>

#include "keystore/keystore.h"
#include "server/daemon/backup.h"
#include "server/journal/file_journal.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::daemon {
namespace {

namespace fs = std::filesystem;
using data_files::kJournal, data_files::kKeystore;

constexpr std::string_view kActor = "(restore)";
constexpr std::size_t kMaxUndone = 1000;

void copy_files(const Path& backup, const Manifest& manifest, const Path& draft) {
  make_private_folder(draft);
  make_private_folder(draft / kJournal);
  for (const std::string& name : manifest.files) {
    const Descriptor copy = open_file(draft / name, O_WRONLY | O_CREAT);
    fs::copy_file(backup / name, draft / name, fs::copy_options::overwrite_existing);
    fs::permissions(draft / name, fs::perms::owner_read | fs::perms::owner_write);
    sync_file(copy, draft / name);
  }
  sync_folder(draft / kJournal);
}

// Returns how many messages it holds.
std::uint64_t check_journal(const Path& folder, const SecretKey& key) {
  const auto disk = journal::local_disk(folder);
  const auto bytes_held = [&] {
    std::uint64_t bytes = 0;
    for (const std::string& name : disk->list()) bytes += fs::file_size(folder / name);
    return bytes;
  };
  const std::uint64_t before = bytes_held();
  const journal::FileJournal journal(*disk, key, {});
  // A backup has no torn tail, so one that was cut off is damage.
  if (bytes_held() != before) {
    throw Error(Fault::damaged, "the backup's last journal segment is damaged; copy it again");
  }
  const auto ignore = [](const journal::RecordView&) {};
  journal.read_checkpoint(ignore);
  const journal::Extent extent = journal.extent();
  for (const auto reader = journal.read_from(extent.begin); reader->position() < extent.end;) {
    reader->read(ignore);
  }
  return extent.end - extent.begin;
}

std::optional<std::vector<keystore::AuditEntry>> changes_since(const DataFolder& folder,
                                                               keystore::KeystoreFile& restored) {
  try {
    keystore::KeystoreFile old(folder / kKeystore, folder.sealing_key());
    if (old.journal_id() != restored.journal_id()) return std::nullopt;
    const auto last = restored.read().database().query_number("SELECT max(number) FROM audit");
    return keystore::read_audit_log(old, static_cast<std::uint64_t>(last), kMaxUndone);
  } catch (const Error&) {  // being unreadable is the usual reason to restore
    return std::nullopt;
  }
}

RestoreReport prepare(const RestoreOptions& options, const DataFolder& folder, const Path& draft) {
  const Manifest manifest = read_manifest(options.backup);
  const SecretKey sealing_key = folder.sealing_key();
  copy_files(options.backup, manifest, draft);
  keystore::LocalKeystore keystore(draft / kKeystore, sealing_key);
  RestoreReport report{.taken_at = manifest.taken_at,
                       .devices = keystore.table.devices(),
                       .messages = check_journal(draft / kJournal, keystore.file.keys().journal),
                       .undone = changes_since(folder, keystore.file)};
  keystore.stores.audit.record(kActor, "restore", "from " + format_time(manifest.taken_at));
  report.floors =
      keystore::raise_floors(keystore.stores.devices, options.floors, {std::string(kActor)});
  report.downlinks = keystore.stores.downlinks.after_restore(options.drops_downlinks);
  // The positions after the backup will be used again, so old cursors must be refused.
  keystore.file.renew_journal_id();
  return report;
}

}  // namespace

RestoreReport restore(const RestoreOptions& options) {
  const DataFolder folder(options.data, options.sealing_key);
  const bool holds_data = fs::exists(folder / kKeystore) || fs::exists(folder / kJournal);
  if (holds_data && !options.replace) {
    throw Error(
        Fault::conflict,
        "{} holds data already; give an empty folder, or add --replace to set that data aside",
        options.data.string());
  }
  const Path draft = folder / data_files::kRestoreDraft;
  fs::remove_all(draft);
  RestoreReport report;
  try {
    report = prepare(options, folder, draft);
  } catch (...) {
    fs::remove_all(draft);
    throw;
  }

  // The keystore leaves first and arrives last, and no daemon starts on a draft without one.
  if (holds_data) report.set_aside = folder.set_aside(data_files::kBeforeRestore);
  for (const std::string_view name : {kJournal, kKeystore})
    rename_durably(draft / name, folder / name);
  fs::remove_all(draft);
  fs::remove(folder / data_files::kReplica);  // only a cache
  folder.give_files_to_owner();
  return report;
}

}  // namespace slicegate::daemon
