// The objects that the parts of one trial share.
#pragma once

#include "loadgen/frame_tracker.h"
#include "loadgen/listeners.h"

namespace slicegate::loadgen {

struct RunContext {
  const Options& options;
  const client::Connection& connection;
  const Fleet& fleet;
  const TrafficPattern& pattern;
  Listeners& listeners;
  FrameTracker& tracker;
};

}  // namespace slicegate::loadgen
