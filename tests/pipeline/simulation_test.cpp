#include "tests/pipeline/simulation.h"

#include "tests/support/errors.h"

namespace slicegate::test {
namespace {

// scripts/simulate sets these.
std::uint64_t setting(const char* variable, std::uint64_t fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : fallback;
}

// Runs the seeds, and expects that many of them reach all of the events.
void run_seeds(void (*run)(std::uint64_t, Sabotage, Tally&),
               std::initializer_list<const char*> events) {
  const std::uint64_t first = setting("SIMULATION_FIRST_SEED", 1),
                      seeds = setting("SIMULATION_SEEDS", 300);
  Tally tally;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    ASSERT_EQ(error_of([&] { run(seed, Sabotage::none, tally); }), "(nothing was thrown)")
        << "repeat it with: scripts/simulate 1 " << seed;
  }
  for (const auto& [event, times] : tally) std::cout << times << "\t" << event << "\n";
  if (seeds < 100) return;
  for (const char* event : events) EXPECT_GT(tally[event], 0) << "no seed reached: " << event;
}

TEST(Simulation, KeepsEveryPromiseUnderFaults) {
  run_seeds(simulate, {"accepted",
                       "duplicate",
                       "too_old",
                       "counter_reused",
                       "bad_tag",
                       "storage_failed",
                       "disabled",
                       "unknown_device",
                       "unknown_key_version",
                       "power lost",
                       "a commit crashed",
                       "a checkpoint crashed",
                       "a checkpoint failed",
                       "trimming crashed",
                       "trimmed",
                       "a segment was reused",
                       "read from memory",
                       "a start crashed",
                       "an unanswered write lasted",
                       "a key changed under frames in flight"});
}

TEST(Simulation, KeepsThePromisesOfDownlinks) {
  run_seeds(simulate_downlinks,
            {"delivered", "expired", "too_large", "cancelled", "a key was taken",
             "a reply was lost", "a crash came before the reply",
             "a rotation was repeated after a restore", "one uplink drew two different downlinks",
             "a downlink was handled again after a restore", "retiring was refused"});
}

TEST(Simulation, CatchesALockedOutDevice) {
  Tally tally;
  const auto run = [&] {
    for (std::uint64_t seed = 1; seed <= 20; ++seed)
      simulate_downlinks(seed, Sabotage::no_rotation_after_restore, tally);
  };
  EXPECT_THAT(error_of(run), HasSubstr("locked out"));
}

void expect_caught(Sabotage sabotage) {
  Tally tally;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    EXPECT_THROW(simulate(seed, sabotage, tally), std::logic_error) << seed;
  }
}

TEST(Simulation, CatchesARemovedSync) { expect_caught(Sabotage::removed_sync); }
TEST(Simulation, CatchesAnEarlyAcknowledgement) { expect_caught(Sabotage::early_acknowledgement); }

}  // namespace
}  // namespace slicegate::test
