#include "server/nats/connection.h"

#include "server/nats/dial.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::nats {

Message::Message(natsMsg* handle) : handle_(handle, natsMsg_Destroy) {}

std::string_view Message::subject() const { return natsMsg_GetSubject(handle_.get()); }

ByteView Message::data() const {
  return {reinterpret_cast<const std::uint8_t*>(natsMsg_GetData(handle_.get())),
          static_cast<std::size_t>(natsMsg_GetDataLength(handle_.get()))};
}

std::string_view Message::header(const char* name) const {
  const char* value = nullptr;
  return natsMsgHeader_Get(handle_.get(), name, &value) == NATS_OK ? value : "";
}

std::uint64_t Message::number(const char* name) const {
  return parse_number<std::uint64_t>(header(name)).value_or(0);
}

std::uint64_t Message::stream_sequence() const {
  jsMsgMetaData* metadata = nullptr;
  check(natsMsg_GetMetaData(&metadata, handle_.get()));
  const std::uint64_t sequence = metadata->Sequence.Stream;
  jsMsgMetaData_Destroy(metadata);
  return sequence;
}

Inbox::Inbox(const std::shared_ptr<Link>& link)
    : link_(link),
      subject_(new_inbox_subject()),
      handle_(link->subscribe(subject_),
              [link](natsSubscription* each) { link->unsubscribe(each); }) {}

void Inbox::send_request(const std::string& subject, ByteView data) {
  link_->publish(subject, data, subject_);
}

Message Inbox::next(Duration timeout) {
  natsMsg* message = nullptr;
  const natsStatus status = natsSubscription_NextMsg(&message, handle_.get(), millis(timeout));
  if (status != NATS_TIMEOUT && status != NATS_NO_RESPONDERS) check(status);
  return Message(message);
}

// Each subscription shares ownership of the Listener, since the library ends subscriptions
// asynchronously.
struct Connection::Listener {
  std::mutex mutex;
  std::string subject;
  Handler handler;
};

Connection::Connection(Settings settings)
    : settings_(std::move(settings)),
      listener_(std::make_shared<Listener>()),
      link_(dial_any(settings_)) {}

std::shared_ptr<Link> Connection::link(LinkKind link_kind) {
  if (link_kind == LinkKind::subscribers) return subscribers_link();
  const std::lock_guard lock(mutex_);
  return link_;
}

// It goes to the same server as the main link, whose heartbeats show whether that server works.
std::shared_ptr<Link> Connection::subscribers_link() {
  const std::shared_ptr<Link> main = link(LinkKind::main);
  if (main->is_closed()) check(NATS_CONNECTION_CLOSED);
  const std::lock_guard lock(subscribers_mutex_);
  if (!subscribers_link_ || subscribers_link_->is_closed() ||
      subscribers_link_->url() != main->url()) {
    subscribers_link_ = dial(settings_, main->url());
  }
  return subscribers_link_;
}

void Connection::reconnect() {
  const std::lock_guard connecting(connecting_mutex_);
  std::shared_ptr<Link> other = dial_any(settings_);
  if (!listener_->subject.empty()) subscribe(*other);
  {
    const std::lock_guard lock(mutex_);
    link_.swap(other);
  }
  other->close();
}

bool Connection::is_closed() { return link(LinkKind::main)->is_closed(); }

void Connection::publish(const std::string& subject, ByteView data, const std::string& reply_to) {
  link(LinkKind::main)->publish(subject, data, reply_to);
}

Message Connection::request(const std::string& subject, ByteView data,
                            const RequestOptions& options) {
  return link(options.link_kind)->request(subject, data, options);
}

void Connection::subscribe(Link& link) {
  link.listen(listener_->subject, [listener = listener_](const Message& message) {
    const std::lock_guard lock(listener->mutex);
    if (message && listener->handler) listener->handler(message);
  });
}

void Connection::listen(std::string subject, Handler handler) {
  const std::lock_guard connecting(connecting_mutex_);
  listener_->subject = std::move(subject);
  listener_->handler = std::move(handler);
  subscribe(*link(LinkKind::main));
}

void Connection::stop_listening() {
  const std::scoped_lock lock(connecting_mutex_, listener_->mutex);
  listener_->handler = nullptr;
}

}  // namespace slicegate::nats
