#include "cli/forward/outbox.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/error.h"
#include "util/text.h"

namespace slicegate::forward {

DeadLetters::DeadLetters(Path path)
    : path_(std::move(path)), file_(open_file(path_, O_RDWR | O_CREAT | O_APPEND)) {
  sync_folder(std::filesystem::absolute(path_).parent_path());
  // A crash may have cut the last line short, and the next must not be joined to it.
  char last = '\n';
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size > 0 && pread(file_.get(), &last, 1, size - 1) == 1 && last != '\n')
    write_all(file_, path_, "\n");
}

void DeadLetters::add(std::span<const Item> items, const std::string& cause) {
  std::string lines;
  for (const Item& item : items) lines += item.json + '\n';
  const std::lock_guard lock(mutex_);
  write_all(file_, path_, lines);
  sync_file(file_, path_);
  log_.write("{}; {} went to {}", cause, count_of(items.size(), "message"), path_.string());
}

void Outbox::fill(std::vector<Item> items) {
  items_ = std::move(items);
  pending_ = items_;
}

void Outbox::confirm(std::size_t count) {
  counters_.delivered += count;
  remove(count);
}

void Outbox::refuse(std::size_t count, const std::string& cause) {
  if (dead_letters_ == nullptr) {
    throw Error(Fault::denied,
                "{}\nNothing is lost: start the forwarder again once that is fixed, or give "
                "--dead-letters FILE to set refused messages aside.",
                cause);
  }
  dead_letters_->add(pending_.first(count), cause);
  counters_.dead_letters += count;
  remove(count);
}

void Outbox::remove(std::size_t count) {
  if (count == 0) return;
  set_cursor(pending_[count - 1].cursor);
  pending_ = pending_.subspan(count);
}

std::string Outbox::cursor() const {
  const std::lock_guard lock(mutex_);
  return cursor_;
}

void Outbox::set_cursor(const std::string& cursor) {
  const std::lock_guard lock(mutex_);
  cursor_ = cursor;
}

}  // namespace slicegate::forward
