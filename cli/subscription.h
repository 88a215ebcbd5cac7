// What `tail` and `forward` share: the options that choose messages, and a message as JSON.
#pragma once

#include "slicegate/v1/message.pb.h"
#include "util/command_line.h"

namespace slicegate::cli {

// Adds the options that fill `request`, which must outlive the parsing, and asks for heartbeats.
void add_subscription_options(Command& command, v1::SubscribeRequest& request,
                              Command::Times consumer_times);

// Returns the request that commits `cursor` for a subscription's consumer and shard.
v1::CommitRequest commit_request(const v1::SubscribeRequest& subscription,
                                 const std::string& cursor);

// Returns a line for each gap, unknown group and unknown device that the response reports.
std::vector<std::string> warnings_of(const v1::SubscribeResponse& response);

// Returns one JSON object, without a line break.
std::string message_json(const v1::Message& message, bool details);

}  // namespace slicegate::cli
