#include "server/pipeline/raw_batch.h"

#include "crypto/modes/padding.h"
#include "server/pipeline/lookup.h"
#include "server/pipeline/raw_rules.h"

namespace slicegate::pipeline {
namespace {

using crypto::Direction;

// So that their keys stay in the cache, and a change to the table waits for no more than these.
constexpr std::size_t kItemsPerLock = 2048;
// A scratch list that one large call has grown beyond this is freed. Ordinary calls stay below it,
// and so allocate nothing.
constexpr std::size_t kKeptScratchBytes = 256 << 10;

ItemStatus status_of(keystore::Search outcome) {
  switch (outcome) {
    case keystore::Search::found:
      return ItemStatus::ok;
    case keystore::Search::wrong_usage:
      return ItemStatus::wrong_usage;
    case keystore::Search::disabled:
      return ItemStatus::disabled;
    case keystore::Search::unknown_version:
      return ItemStatus::unknown_key_version;
    default:
      return ItemStatus::unknown_device;
  }
}

}  // namespace

void RawBatch::add(std::span<RawItem> items) {
  try {
    for (RawItem& item : items) items_.push_back(&item);
  } catch (...) {
    reset();
    throw;
  }
}

void RawBatch::run(Direction direction) {
  try {
    run_items(direction);
  } catch (...) {
    clear_groups();
    reset();
    throw;
  }
  reset();
}

// The other lists never hold more than kItemsPerLock items.
void RawBatch::reset() {
  items_.clear();
  if (items_.capacity() * sizeof(RawItem*) > kKeptScratchBytes) items_ = std::vector<RawItem*>();
  executor_.trim_scratch(kKeptScratchBytes);
}

void RawBatch::run_items(Direction direction) {
  for (std::span<RawItem*> rest = items_; !rest.empty();) {
    const auto items = rest.first(std::min(rest.size(), kItemsPerLock));
    rest = rest.subspan(items.size());
    const auto lock = table_.read_lock();
    with_prefetch(
        table_, items.size(), [&](std::size_t i) { return items[i]->id; },
        [&](std::size_t i, Slot likely) { find_key(*items[i], likely, direction); });
    for (const Group* group : used_groups_) run_group(*group, direction);
    note_outcomes();
    clear_groups();
  }
  const auto succeeded =
      static_cast<std::size_t>(std::ranges::count(items_, ItemStatus::ok, &RawItem::status));
  counters_.raw_items_ok += succeeded;
  counters_.raw_items_refused += items_.size() - succeeded;
  counters_.add(executor_.take_counts());
}

void RawBatch::find_key(RawItem& item, Slot likely, Direction direction) {
  const auto [outcome, slot] = table_.find(item.id, item.version, keystore::Usage::raw, likely);
  item.status = status_of(outcome);
  if (item.status == ItemStatus::unknown_device) return item.refuse(item.status);
  const keystore::HotKey& key = table_.hot(slot);
  if (item.scope != nullptr && !item.scope->includes(key.group))
    return item.refuse(ItemStatus::unknown_device);
  if (item.status == ItemStatus::ok) {
    item.version = key.version;
    item.cipher = key.cipher;
    item.status = check_form(item, direction);
  }
  if (item.status != ItemStatus::ok) {
    item.refuse(item.status);
    return failed_.push_back({&item, slot});
  }
  group_for({key.cipher, item.mode, key.block_order, *item.counter_order})
      .items.push_back({&item, slot});
}

RawBatch::Group& RawBatch::group_for(const crypto::ModeSettings& settings) {
  const auto number = [](auto value) { return static_cast<std::size_t>(value); };
  const std::size_t index =
      number(settings.mode) * crypto::kAllCipherCount + number(settings.cipher);
  Group& group =
      groups_[4 * index + 2 * number(settings.block_order) + number(settings.counter_order)];
  if (group.items.empty()) {
    group.settings = settings;
    used_groups_.push_back(&group);
  }
  return group;
}

void RawBatch::run_group(const Group& group, Direction direction) {
  const bool is_encrypting = direction == Direction::encrypt;
  const std::size_t block_bytes = crypto::block_bytes(group.settings.cipher);
  const std::size_t largest_tag = rules_of(group.settings.cipher, group.settings.mode).tag.most;
  jobs_.resize(group.items.size());
  for (crypto::ModeJob* job = jobs_.data(); const auto [item, slot] : group.items) {
    if (item->pkcs7 && is_encrypting) crypto::add_padding(item->data, block_bytes);
    const std::size_t tag_bytes = item->tag_bytes ? *item->tag_bytes : largest_tag;
    const std::size_t size = item->data.size() - (is_encrypting ? 0 : tag_bytes);
    std::uint8_t* const data = item->data.data();
    *job++ = {table_.key(slot), item->iv, item->associated, {data, size}, {data + size, tag_bytes}};
    item->data = {data, is_encrypting ? size + tag_bytes : size};
  }
  runner_.run(group.settings, direction, jobs_);
  if (is_encrypting) return;
  for (const crypto::ModeJob* job = jobs_.data(); const Keyed& keyed : group.items) {
    RawItem& item = *keyed.item;
    if (!job++->authentic) {
      item.refuse(ItemStatus::bad_tag);
    } else if (item.pkcs7 && !crypto::remove_padding(item.data, block_bytes)) {
      item.refuse(ItemStatus::bad_padding);
    }
    if (item.status != ItemStatus::ok) failed_.push_back(keyed);
  }
}

void RawBatch::note_outcomes() {
  const Time now = system_time();
  const auto note = [&](LastEvents& events, const Keyed& keyed) {
    events.note(keyed.slot, keyed.item->id, {static_cast<std::uint8_t>(keyed.item->status), now});
  };
  if (const auto lock = history_.successes.lock_for(table_.slots())) {
    for (const Group* group : used_groups_) {
      for (const Keyed& keyed : group->items) {
        if (keyed.item->status == ItemStatus::ok) note(history_.successes, keyed);
      }
    }
  }
  if (failed_.empty()) return;
  if (const auto lock = history_.failures.lock_for(table_.slots())) {
    for (const Keyed& keyed : failed_) note(history_.failures, keyed);
  }
}

void RawBatch::clear_groups() {
  for (Group* group : used_groups_) group->items.clear();
  used_groups_.clear();
  failed_.clear();
}

}  // namespace slicegate::pipeline
