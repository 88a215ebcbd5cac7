#include "server/rpc/transport/connection.h"

#include <sys/epoll.h>

#include "util/error.h"

namespace slicegate::rpc {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxHeaderBytes = 16 << 10;
constexpr std::size_t kMaxCallsWithoutToken = 8;
// While the client does not read, its input waits once this many frames are queued for it.
constexpr std::size_t kMaxQueuedFrames = 256;
// A connection moves about this much at a time, and then the loop serves the others.
constexpr std::size_t kBytesPerTurn = 256 << 10;
constexpr std::size_t kBytesPerWrite = 48 << 10;

constexpr auto kHandshakeTimeout = 10s;
constexpr auto kPingInterval = 60s, kPingTimeout = 20s;

}  // namespace

// nghttp2 is C, so no exception may pass through it.
struct Connection::Callbacks {
  template <class Body>
  static int guard(void* user_data, Body body) {
    try {
      body(*static_cast<Connection*>(user_data));
      return 0;
    } catch (const std::exception&) {
      return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
  }

  static Stream* find(Connection& self, std::int32_t id) {
    const auto found = self.streams_.find(id);
    return found == self.streams_.end() ? nullptr : &found->second;
  }

  static int on_begin_frame(nghttp2_session*, const nghttp2_frame_hd* frame, void* user_data) {
    auto& self = *static_cast<Connection*>(user_data);
    if (frame->type == NGHTTP2_HEADERS) {
      self.headers_ = {};
      self.header_bytes_ = frame->length;
    } else if (frame->type == NGHTTP2_CONTINUATION) {
      self.header_bytes_ += frame->length;
    }
    return self.header_bytes_ > kMaxHeaderBytes ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
  }

  static int on_header(nghttp2_session*, const nghttp2_frame*, const std::uint8_t* name_bytes,
                       std::size_t name_size, const std::uint8_t* value_bytes,
                       std::size_t value_size, std::uint8_t, void* user_data) {
    return guard(user_data, [&](Connection& self) {
      const std::string_view name = as_text({name_bytes, name_size}),
                             value = as_text({value_bytes, value_size});
      RequestHeaders& headers = self.headers_;
      if (name == ":method") headers.method = value;
      if (name == ":path") headers.path = value;
      if (name == "content-type") headers.content_type = value;
      if (name == "authorization" && headers.authorization.empty()) headers.authorization = value;
      if (name == "grpc-encoding") headers.encoding = value;
    });
  }

  static int on_frame(nghttp2_session*, const nghttp2_frame* frame, void* user_data) {
    return guard(user_data, [&](Connection& self) {
      const auto [length, id, type, flags, reserved] = frame->hd;
      if (type == NGHTTP2_SETTINGS) self.has_settings_ = true;
      if (type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
        self.streams_.try_emplace(id, self, id)
            .first->second.start(std::exchange(self.headers_, {}));
      }
      if (!ends_stream(*frame)) return;
      if (Stream* stream = find(self, id)) stream->end_input();
    });
  }

  // Each stream has a window of its own, so the connection's is given back at once.
  static int on_data(nghttp2_session* session, std::uint8_t, std::int32_t id,
                     const std::uint8_t* data, std::size_t size, void* user_data) {
    nghttp2_session_consume_connection(session, size);
    return guard(user_data, [&](Connection& self) {
      if (Stream* stream = find(self, id)) stream->add_input({data, size});
    });
  }

  // A client that is still sending when its call ends is told to stop.
  static int on_frame_sent(nghttp2_session* session, const nghttp2_frame* frame, void*) {
    const std::int32_t id = frame->hd.stream_id;
    if (ends_stream(*frame) && nghttp2_session_get_stream_remote_close(session, id) == 0) {
      nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, id, NGHTTP2_NO_ERROR);
    }
    return 0;
  }

  static int on_stream_closed(nghttp2_session*, std::int32_t id, std::uint32_t, void* user_data) {
    return guard(user_data, [&](Connection& self) { self.streams_.erase(id); });
  }

  static bool ends_stream(const nghttp2_frame& frame) {
    return (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) &&
           (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
  }

  Callbacks() {
    if (nghttp2_session_callbacks_new(&table) != 0 || nghttp2_option_new(&options) != 0) {
      throw std::bad_alloc();
    }
    nghttp2_session_callbacks_set_on_begin_frame_callback(table, on_begin_frame);
    nghttp2_session_callbacks_set_on_header_callback(table, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(table, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(table, on_data);
    nghttp2_session_callbacks_set_on_frame_send_callback(table, on_frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(table, on_stream_closed);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_option_set_no_closed_streams(options, 1);
    // A proxy may cancel thousands of streams at once, and a cancelled call costs little here.
    nghttp2_option_set_stream_reset_rate_limit(options, 100'000, 10'000);
  }

  // Made once, and kept for the life of the process.
  nghttp2_session_callbacks* table = nullptr;
  nghttp2_option* options = nullptr;
};

Connection::Connection(Context& context, std::unique_ptr<net::ConnectionTable::Entry> entry,
                       const Address& peer, const net::TlsContext* tls,
                       std::function<void()> on_closed)
    : context_(context),
      entry_(std::move(entry)),
      peer_(peer),
      socket_(entry_->fd(), tls),
      watch_(context.loop, entry_->fd(),
             [this](std::uint32_t events) {
               run_and_flush([&] {
                 if (events != EPOLLOUT || socket_.read_needs_to_write()) read();
               });
             }),
      flushing_(context.loop, [this] { run_and_flush([] {}); }),
      closing_(context.loop, std::move(on_closed)),
      accepted_at_(net::Steady::now()),
      heard_at_(accepted_at_),
      session_(nullptr, nghttp2_session_del) {}

template <class Action>
void Connection::run_and_flush(Action action) {
  static LimitedLog failed_handshakes(Level::warning, 2);
  if (closing_.is_started()) return;
  try {
    action();
    if (!closing_.is_started()) flush();
  } catch (const std::exception& error) {
    if (socket_.is_in_handshake()) {
      failed_handshakes.write("the TLS handshake with {} failed: {}", peer_.text(), error.what());
    } else {
      log(Level::debug, "closing the connection of {}: {}", describe_peer(peer_), error.what());
    }
    close();
  }
}

void Connection::start_session() {
  static const Callbacks callbacks;
  nghttp2_session* made = nullptr;
  if (nghttp2_session_server_new2(&made, callbacks.table, this, callbacks.options) != 0) {
    throw std::bad_alloc();
  }
  session_.reset(made);
  const std::array<nghttp2_settings_entry, 2> settings{
      {{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, RequestReader::kWindowBytes},
       {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, kMaxHeaderBytes}}};
  nghttp2_submit_settings(made, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(made, NGHTTP2_FLAG_NONE, 0, 1 << 30);
}

void Connection::read() {
  // A client with no token gets one read a turn, since all its calls are refused at once.
  for (std::size_t total = 0; total < (has_authenticated_ ? kBytesPerTurn : 1);) {
    const std::optional<ByteView> arrived = socket_.read(context_.input);
    if (!arrived) return close();
    if (arrived->empty()) return;
    if (!session_) start_session();
    const ssize_t result = nghttp2_session_mem_recv(session(), arrived->data(), arrived->size());
    if (result < 0) throw Error(Fault::invalid, "{}", nghttp2_strerror(static_cast<int>(result)));
    heard_at_ = net::Steady::now();
    is_pinged_ = false;
    // Less than a TLS record means that the socket is empty.
    if (arrived->size() < 16 << 10) return;
    total += arrived->size();
  }
}

void Connection::flush_soon() {
  if (!flushing_.is_started()) flushing_.start({});
}

void Connection::flush() {
  if (!session_) return watch_.wait_for(true, socket_.read_needs_to_write());
  if (!unsent_.empty()) {
    const auto written = static_cast<std::ptrdiff_t>(socket_.write(unsent_));
    unsent_ = Bytes(unsent_.begin() + written, unsent_.end());
  }
  Bytes& output = context_.output;
  bool has_more = true;
  for (std::size_t total = 0; unsent_.empty() && has_more && total < kBytesPerTurn;) {
    for (output.clear(); has_more && output.size() < kBytesPerWrite;) {
      const std::uint8_t* frame = nullptr;
      const ssize_t size = nghttp2_session_mem_send(session(), &frame);
      if (size < 0) throw Error(Fault::invalid, "{}", nghttp2_strerror(static_cast<int>(size)));
      has_more = size > 0;
      output.insert(output.end(), frame, frame + size);
    }
    if (output.empty()) break;
    unsent_.assign(output.begin() + static_cast<std::ptrdiff_t>(socket_.write(output)),
                   output.end());
    total += output.size();
  }

  const bool is_blocked = !unsent_.empty();
  // Nothing is kept for a client that has shown no token and does not read.
  if (is_blocked && !has_authenticated_) return close();
  const bool is_over =
      nghttp2_session_want_read(session()) == 0 && nghttp2_session_want_write(session()) == 0;
  if (is_over && !is_blocked) return close();
  const bool is_backed_up =
      is_blocked && nghttp2_session_get_outbound_queue_size(session()) > kMaxQueuedFrames;
  watch_.wait_for(!is_backed_up, is_blocked || has_more);
}

void Connection::check(net::Steady::time_point now) {
  run_and_flush([&] {
    for (auto& [id, stream] : streams_) stream.check(now);
    check_liveness(now);
  });
}

void Connection::check_liveness(net::Steady::time_point now) {
  if (!has_settings_ && now - accepted_at_ > kHandshakeTimeout) return close();
  if (now - heard_at_ > kPingInterval + kPingTimeout) return close();
  if (now - heard_at_ > kPingInterval && !std::exchange(is_pinged_, true)) {
    nghttp2_submit_ping(session(), NGHTTP2_FLAG_NONE, nullptr);
  }
}

void Connection::drain() {
  if (!session_) return close();
  run_and_flush([&] {
    nghttp2_submit_goaway(session(), NGHTTP2_FLAG_NONE,
                          nghttp2_session_get_last_proc_stream_id(session()), NGHTTP2_NO_ERROR,
                          nullptr, 0);
  });
}

void Connection::close() { closing_.start({}); }

void Connection::add_call(const Call& call) {
  if (!call.account()) {
    if (calls_without_token_ == kMaxCallsWithoutToken) {
      throw Error(Fault::over_limit, "a connection may have {} calls open that have no token",
                  kMaxCallsWithoutToken);
    }
    ++calls_without_token_;
    return;
  }
  if (calls_with_token_ == 0 &&
      !entry_->try_set_busy(call.is_operator_call() ? 1 : context_.places_for_admin_calls)) {
    throw Error(Fault::over_limit,
                "the daemon has as many connections in use as --max-connections and its limit on "
                "open files allow; try again, or share a connection among calls");
  }
  ++calls_with_token_;
  has_authenticated_ = true;
}

void Connection::remove_call(const Call& call) {
  if (!call.account()) {
    --calls_without_token_;
  } else if (--calls_with_token_ == 0) {
    entry_->set_idle();
  }
}

}  // namespace slicegate::rpc
