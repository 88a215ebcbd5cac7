// The second stage of the pipeline, which one thread at a time runs. It checks authentic frames
// against their replay windows, and appends the new ones to the journal with one sync for many
// batches.
#pragma once

#include "server/pipeline/batch.h"
#include "server/pipeline/counters.h"
#include "server/pipeline/windows.h"
#include "util/limited_log.h"

namespace slicegate::pipeline {

class Committer {
 public:
  Committer(const keystore::KeyTable& table, Windows& windows, journal::Journal& journal,
            Counters& counters, Clock clock)
      : table_(table),
        windows_(windows),
        journal_(journal),
        counters_(counters),
        clock_(std::move(clock)) {}

  // Returns how many bytes of entries fit into one commit.
  [[nodiscard]] std::size_t capacity() const { return journal_.record_bytes(); }

  // Gives every authentic frame its verdict, and fills in each batch's `listeners`. If the write
  // fails or memory runs out, the windows stay as they were.
  void commit(std::span<Batch* const> batches);

 private:
  bool try_commit(std::span<Batch* const> batches);
  void recheck_keys(Batch& batch) const;
  void admit(Batch& batch);
  void set_gateway(const Route& route);
  void classify_listeners(Batch& batch);
  void undo(std::span<Batch* const> batches);

  const keystore::KeyTable& table_;
  Windows& windows_;
  journal::Journal& journal_;
  Counters& counters_;
  Clock clock_;
  LimitedLog failure_log_{Level::error, 1};

  EntryWriter entries_;
  // What each accepted frame overwrote, so that a failed write can be undone.
  struct Overwritten {
    Window* window;
    std::uint8_t fingerprint_index, fingerprint;
  };
  std::vector<Overwritten> overwritten_;
  std::vector<WindowHead> old_heads_;  // kept apart, since their alignment would pad the others
};

}  // namespace slicegate::pipeline
