#include "server/rpc/transport/stream.h"

#include "crypto/bytes.h"
#include "server/rpc/transport/connection.h"

namespace slicegate::rpc {
namespace {

// nghttp2 copies both.
nghttp2_nv header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return const_cast<std::uint8_t*>(as_bytes(text).data());
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

std::vector<nghttp2_nv> response_headers() {
  return {header(":status", "200"), header("content-type", "application/grpc"),
          header("grpc-accept-encoding", "identity, deflate, gzip")};
}

}  // namespace

void Stream::start(const RequestHeaders& headers) {
  if (headers.method != "POST" || !headers.content_type.starts_with("application/grpc")) {
    const nghttp2_nv unsupported = header(":status", "415");
    nghttp2_submit_response(connection_.session(), id_, &unsupported, 1, nullptr);
    return;
  }
  try {
    admit(headers);
  } catch (...) {
    send_status(status_of_exception());
  }
}

void Stream::admit(const RequestHeaders& headers) {
  Admission admission =
      connection_.router().admit(headers.path, headers.authorization, connection_.peer());
  const auto call = std::make_shared<Call>(std::move(admission), connection_.loop(), [this] {
    update();
    connection_.flush_soon();
  });
  connection_.add_call(*call);
  call_ = call;
  if (call->account()) slot_.emplace(call->account(), call->method().role);
  reader_.emplace(*call, headers.encoding);
}

void Stream::add_input(ByteView data) {
  if (!call_) return;
  reader_->add(data);
  extend_window();
}

void Stream::end_input() {
  if (call_) reader_->end_input();
}

void Stream::extend_window() {
  nghttp2_session* session = connection_.session();
  const auto missing = static_cast<std::int32_t>(reader_->wanted_window()) -
                       nghttp2_session_get_stream_local_window_size(session, id_);
  if (missing >= static_cast<std::int32_t>(RequestReader::kWindowBytes / 4)) {
    nghttp2_submit_window_update(session, NGHTTP2_FLAG_NONE, id_, missing);
  }
}

void Stream::update() {
  status_ = call_->take_output(responses_);
  if (responses_.empty() && status_) return send_status(*status_);
  if (!status_) {
    reader_->resume();
    extend_window();
  }
  if (responses_.empty()) return;
  if (!has_sent_headers_) return send_headers();
  nghttp2_session_resume_data(connection_.session(), id_);
}

void Stream::check(net::Steady::time_point now) {
  if (call_) update();
  if (!call_) return;
  reader_->check_timeout(now);
  call_->wake_if_due(now);
  const bool was_stalled = std::exchange(is_stalled_, !responses_.empty());
  const grpc::Status status = call_->check();
  if (status.ok()) return;
  // A unary call is left to finish its work, since it may be the one that revoked its own token.
  const bool is_revoked_stream =
      status.error_code() == grpc::UNAUTHENTICATED && call_->method().shape != Shape::unary;
  if (is_revoked_stream || (was_stalled && is_stalled_)) return send_status(status);
  call_->wake();
}

void Stream::send_headers() {
  const std::vector<nghttp2_nv> headers = response_headers();
  const nghttp2_data_provider output{{.ptr = this}, read_output};
  nghttp2_submit_response(connection_.session(), id_, headers.data(), headers.size(), &output);
  has_sent_headers_ = true;
}

ssize_t Stream::read_output(nghttp2_session*, std::int32_t, std::uint8_t* buffer, std::size_t size,
                            std::uint32_t* flags, nghttp2_data_source* source, void*) {
  auto& stream = *static_cast<Stream*>(source->ptr);
  if (stream.responses_.empty()) return NGHTTP2_ERR_DEFERRED;
  const std::size_t copied = stream.copy_responses({buffer, size});
  if (stream.responses_.empty() && stream.status_) {
    *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
    try {
      stream.send_status(*stream.status_);
    } catch (const std::exception&) {
      return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
  }
  return static_cast<ssize_t>(copied);
}

std::size_t Stream::copy_responses(std::span<std::uint8_t> buffer) {
  std::size_t copied = 0, body_bytes = 0;
  while (copied < buffer.size() && !responses_.empty()) {
    const Bytes& body = responses_.front().bytes;
    std::array<std::uint8_t, kPrefixBytes> prefix{};
    crypto::write_word(&prefix[1], htonl(static_cast<std::uint32_t>(body.size())));
    const bool is_in_prefix = sent_bytes_ < kPrefixBytes;
    const ByteView rest = is_in_prefix ? ByteView(prefix).subspan(sent_bytes_)
                                       : ByteView(body).subspan(sent_bytes_ - kPrefixBytes);
    const std::size_t size = std::min(rest.size(), buffer.size() - copied);
    copy_bytes(rest.first(size), &buffer[copied]);
    copied += size;
    if (!is_in_prefix) body_bytes += size;
    sent_bytes_ += size;
    if (sent_bytes_ < kPrefixBytes + body.size()) continue;
    responses_.pop_front();
    sent_bytes_ = 0;
    reader_->note_answered();
  }
  is_stalled_ = false;
  call_->note_sent(body_bytes);
  return copied;
}

void Stream::send_status(const grpc::Status& status) {
  const std::string code = std::to_string(status.error_code()), message = encoded_message(status);
  std::vector<nghttp2_nv> headers;
  if (!has_sent_headers_) headers = response_headers();
  headers.push_back(header("grpc-status", code));
  if (!message.empty()) headers.push_back(header("grpc-message", message));
  nghttp2_submit_headers(connection_.session(), NGHTTP2_FLAG_END_STREAM, id_, nullptr,
                         headers.data(), headers.size(), nullptr);
  connection_.router().note_end(status, call_ && call_->account() ? call_->token()->name : "",
                                connection_.peer());
  release_call();
}

void Stream::release_call() {
  if (!call_) return;
  reader_.reset();
  responses_.clear();
  slot_.reset();
  connection_.remove_call(*call_);
  std::exchange(call_, nullptr)->close();
}

}  // namespace slicegate::rpc
