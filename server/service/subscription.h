// The messages that one subscriber may read, and its position among them. Not thread-safe.
#pragma once

#include "keystore/keystore.h"
#include "server/service/message_index.h"
#include "server/service/shard.h"

namespace slicegate::service {

struct MessageFilter {
  keystore::Scope scope;                 // the caller's
  keystore::GroupNames groups;           // empty for all of the scope
  std::vector<frame::DeviceId> devices;  // sorted, or empty for all
  Shard shard;
  bool wants_details;
};

struct Delivery {
  const pipeline::MessageEntry& message;
  std::string_view group;
  // The device as it is now. It is null unless details are wanted and it is still in the scope.
  const keystore::Row* device;
};

class Subscription {
 public:
  Subscription(keystore::Keystore& keystore, const journal::Feed& feed, MessageIndex& index,
               MessageFilter filter, journal::Sequence start, journal::Sequence end);

  // Calls visit(delivery) for about a megabyte of the journal, or until it returns false.
  template <class Visit>
  void read(Visit visit);
  // Moves past what retention has removed, and returns the number of those messages. They are of
  // all groups, so for a limited caller it returns at most 1.
  std::uint64_t skip_dropped();
  void seek(journal::Sequence position);

  [[nodiscard]] journal::Sequence position() const { return position_; }
  [[nodiscard]] journal::Sequence end() const { return end_; }
  [[nodiscard]] bool is_behind() const { return position_ < feed_.extent().end; }
  // Whether it reads through the index, with other subscribers.
  [[nodiscard]] bool is_shared() const { return wanted_.is_limited(); }
  [[nodiscard]] std::size_t filter_bytes() const;

  // These return what the filter names, and does not exist.
  [[nodiscard]] std::vector<frame::DeviceId> unknown_devices() const;
  [[nodiscard]] std::vector<std::string> unknown_groups() const;

 private:
  // A group that the filter names may be created later.
  void refresh_groups();
  template <class Offer>
  void read_all(Offer offer);
  template <class Offer>
  void read_shared(Offer offer);

  keystore::Keystore& keystore_;
  const journal::Feed& feed_;
  MessageIndex& index_;
  const MessageFilter filter_;
  std::shared_ptr<const keystore::Groups> groups_;
  keystore::Scope wanted_;
  journal::Sequence position_;
  const journal::Sequence end_;
  std::unique_ptr<journal::Reader> reader_;  // null if it is shared
};

template <class Visit>
void Subscription::read(Visit visit) {
  refresh_groups();
  keystore::DetailsReader details(keystore_.file, filter_.scope);
  const auto offer = [&](const pipeline::MessageEntry& message) {
    const frame::DeviceId id = message.header.device_id;
    if (message.after > end_ || !filter_.shard.includes(id)) return true;
    if (!filter_.devices.empty() && !std::ranges::binary_search(filter_.devices, id)) return true;
    if (message.group >= groups_->size()) refresh_groups();
    return visit(Delivery{message, groups_->name_of(message.group),
                          filter_.wants_details ? details.find(id) : nullptr});
  };
  if (is_shared()) return read_shared(offer);
  read_all(offer);
}

template <class Offer>
void Subscription::read_all(Offer offer) {
  std::optional<journal::Sequence> stopped_at;
  reader_->read([&](const journal::RecordView& record) {
    pipeline::for_each_message(record, position_, [&](const pipeline::MessageEntry& message) {
      if (!stopped_at && !offer(message)) stopped_at = message.after;
    });
  });
  if (stopped_at) return seek(*stopped_at);
  position_ = reader_->position();
}

// Only the first records may have to be loaded, which must not happen while details are being read.
template <class Offer>
void Subscription::read_shared(Offer offer) {
  std::vector<journal::Sequence> found;
  for (auto records = index_.load(position_); records; records = index_.find(position_)) {
    // The groups are read after the messages, so that they include those of all the messages.
    refresh_groups();
    records->find(wanted_, position_, found);
    for (const journal::Sequence position : found) {
      if (!offer(records->at(position))) return seek(position + 1);
    }
    position_ = records->end();
  }
}

}  // namespace slicegate::service
