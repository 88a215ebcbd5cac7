#include "keystore/importer.h"

#include <thread>

#include "util/error.h"
#include "util/log.h"

namespace slicegate::keystore {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// How long one step works before it commits, and lets a waiting call in.
constexpr auto kStepTime = 40ms;
// An import that makes no progress for this long has lost its replica.
constexpr auto kAbandonedAfter = 30s;
// The share of an import's time that its keys take, roughly. Their fingerprints take the rest.
constexpr double kKeysShare = 0.8;

GroupNames groups_named_in(std::span<const NewKey> keys) {
  GroupNames names;
  for (const NewKey& key : keys) {
    if (!key.group.empty()) names.insert(key.group);
    if (names.size() > GroupStore::kMaxGroups) {
      throw Error(Fault::over_limit, "line {}: there can be at most {} groups", key.line,
                  GroupStore::kMaxGroups);
    }
  }
  return names;
}

std::string_view action_of(const ImportOptions& options) {
  if (options.over_the_air) return "rotate over the air";
  return options.rotate ? "rotate" : "import";
}

}  // namespace

struct Importer::Job {
  ImportPlan plan;
  std::size_t rows;
  const ImportOptions& options;
  const Actor& actor;

  void report_progress(double progress) const {
    if (options.progress) options.progress(progress);
  }
};

ImportReport Importer::run(std::span<const NewKey> keys, const ImportOptions& options,
                           const Actor& actor) {
  const std::lock_guard lock(mutex_);
  Job job{{keys, options, groups_, actor.scope, file_.keys(), file_.clock()()},
          keys.size(),
          options,
          actor};
  const GroupNames names = groups_named_in(keys);
  if (options.dry_run || options.rotate) {
    groups_.require_in_scope(names, actor);
  } else {
    groups_.obtain(names, actor);
  }
  if (options.dry_run) {
    run_steps(job, std::nullopt);
  } else if (keys.size() <= kMaxUnstagedRows) {
    run_at_once(job);
  } else {
    run_staged(job);
  }
  return job.plan.report();
}

void Importer::run_at_once(Job& job) {
  const std::vector<DeviceId> devices = job.plan.devices(false);
  const auto write = [&](Database& database) {
    job.plan.clear_conflicts();
    job.plan.decide_keys(database, 0, 0);
    job.plan.sort_new_rows();
    job.plan.check_fingerprints(database, 0, 0);
    return !job.plan.has_conflicts() && audit(database, job);
  };
  commit_when_free(job, {write, {.devices = devices}});
}

void Importer::run_staged(Job& job) {
  std::int64_t number = 0;
  const auto begin = [&](Database& database) {
    number = Staging(database).begin();
    return true;
  };
  commit_when_free(job, {.write = begin, .confirmation = Confirmation::unneeded});
  try {
    run_steps(job, number);
    if (!job.plan.has_conflicts()) commit_staged(job, number);
  } catch (...) {
    abort(number);
    throw;
  }
  if (job.plan.has_conflicts()) abort(number);
}

// After a conflict the steps only read, to count the other conflicts.
void Importer::run_steps(Job& job, ImportPlan::ImportNumber number) {
  ImportPlan& plan = job.plan;
  const auto run_pass = [&](auto step, std::size_t end, double progress_before, double share) {
    for (std::size_t done = 0, next = 0; done < end; done = next) {
      if (done > 0) {
        job.report_progress(progress_before +
                            share * static_cast<double>(done) / static_cast<double>(end));
      }
      if (!number || plan.has_conflicts()) {
        auto reader = file_.read();
        next = (plan.*step)(reader.database(), std::nullopt, done, Steady::now() + kStepTime);
        continue;
      }
      const auto write = [&](Database& database) {
        Staging(database).resume(*number);
        plan.clear_conflicts();
        next = (plan.*step)(database, number, done, Steady::now() + kStepTime);
        return !plan.has_conflicts();
      };
      changes_.commit({.write = write, .confirmation = Confirmation::unneeded});
    }
  };
  run_pass(&ImportPlan::decide_keys, job.rows, 0, kKeysShare);
  run_pass(&ImportPlan::check_fingerprints, plan.sort_new_rows(), kKeysShare, 1 - kKeysShare);
}

void Importer::commit_staged(Job& job, std::int64_t number) {
  const std::vector<DeviceId> devices = job.plan.devices(false);
  const auto write = [&](Database& database) {
    Staging staging(database);
    staging.resume(number);
    job.plan.clear_conflicts();
    job.plan.decide_again(database, number, staging.take_edited_devices());
    if (job.plan.has_conflicts()) return false;
    audit(database, job);
    staging.commit();
    return true;
  };
  // The plan says what is stored only from its commit until another change edits a device.
  const auto list_keys = [&](Database& database, std::span<const DeviceId> ids, KeyEntries& keys) {
    return LastImport::read(database) == LastImport{number, ImportPhase::committed, 0} &&
           job.plan.list_new_devices(ids, keys);
  };
  changes_.commit({write, {.devices = devices, .list_keys = list_keys}});
}

// The rows stay hidden whether or not this works. It only lets the clean-up start sooner.
void Importer::abort(std::int64_t number) {
  const auto write = [&](Database& database) {
    Staging staging(database);
    if (staging.last().number != number || staging.last().phase != ImportPhase::staging)
      return false;
    staging.abort();
    return true;
  };
  try {
    changes_.commit({write, {}, Urgency::urgent, Confirmation::unneeded});
  } catch (const Error& error) {
    log(Level::warning, "{}; the rows of an unfinished import are deleted later", error.what());
  }
}

void Importer::commit_when_free(const Job& job, const Change& change) {
  bool is_free = false;
  Change guarded = change;
  guarded.write = [&](Database& database) {
    is_free = LastImport::read(database).phase == ImportPhase::finished;
    return is_free && change.write(database);
  };
  for (;;) {
    while (clean_up_some()) job.report_progress(0);
    changes_.commit(guarded);
    if (is_free) return;
    job.report_progress(0);
    std::this_thread::sleep_for(200ms);
  }
}

bool Importer::clean_up_some() {
  const LastImport last = LastImport::read(file_.read().database());
  if (last.phase == ImportPhase::finished) return false;
  if (last != std::exchange(last_seen_, last)) last_seen_since_ = Steady::now();
  // No import runs in this process, since the mutex is held.
  if (last.phase == ImportPhase::staging && changes_.is_replicated() &&
      Steady::now() - last_seen_since_ < kAbandonedAfter) {
    return false;
  }
  const auto write = [&](Database& database) {
    Staging staging(database);
    if (staging.last() != last) return false;
    if (last.phase == ImportPhase::staging) staging.abort();
    staging.clean_up_some();
    return true;
  };
  changes_.commit({write, {}, Urgency::urgent, Confirmation::unneeded});
  return true;
}

void Importer::clean_up() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const Steady::time_point deadline = Steady::now() + 1s;
  while (lock && Steady::now() < deadline && clean_up_some()) {
  }
}

bool Importer::audit(Database& database, const Job& job) const {
  const std::vector<DeviceId> changed = job.plan.devices(true);
  if (changed.empty()) return false;
  audit_.append(database, job.actor.name, action_of(job.options), describe_devices(changed),
                job.plan.changed_groups());
  return true;
}

}  // namespace slicegate::keystore
