#include "cli/client/upload.h"

#include <unistd.h>

#include <sstream>

#include "slicegate/v1/device.grpc.pb.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::client {
namespace {

constexpr std::size_t kKeysPerRequest = 8192;
// Sending takes roughly this fraction of an upload's time, and the daemon's work takes the rest.
constexpr double kSendingShare = 0.2;

class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (visible_) std::fputs("\r\033[K", stderr);
  }

  void show(double done) const {
    constexpr std::size_t kWidth = 40;
    if (!visible_) return;
    const std::string filled(static_cast<std::size_t>(std::clamp(done, 0.0, 1.0) * kWidth), '#');
    fmt::print(stderr, "\r[{:{}}] {:3.0f}%", filled, kWidth, 100 * done);
  }

 private:
  bool visible_ = isatty(STDERR_FILENO) != 0;
};

void to_message(const keystore::NewKey& key, v1::NewKey& message) {
  message.set_device_id(key.id);
  message.set_key(key.key.bytes.data(), key.key_bytes);
  message.set_line(key.line);
  if (!key.name.empty()) message.set_name(key.name);
  if (!key.group.empty()) message.set_group(key.group);
  if (key.cipher) message.mutable_cipher()->assign(crypto::name(*key.cipher));
  if (key.version) message.set_key_version(*key.version);
  if (key.last_counter) message.set_last_counter(*key.last_counter);
  if (key.usage)
    message.set_usage(*key.usage == keystore::Usage::raw ? v1::USAGE_RAW : v1::USAGE_FRAMED);
  if (key.block_order) {
    message.set_block_order(*key.block_order == crypto::BlockOrder::reversed
                                ? v1::BLOCK_ORDER_REVERSED
                                : v1::BLOCK_ORDER_STANDARD);
  }
}

template <class Request, class Response>
v1::ImportReport exchange(const Connection& connection,
                          grpc::ClientReaderWriter<Request, Response>& stream, Request request,
                          std::span<const keystore::NewKey> keys) {
  const ProgressBar bar;
  std::size_t sent = 0;
  do {
    request.clear_keys();
    for (const std::size_t end = std::min(keys.size(), sent + kKeysPerRequest); sent < end;) {
      to_message(keys[sent++], *request.add_keys());
    }
    request.set_last(sent == keys.size());
    bar.show(kSendingShare * static_cast<double>(sent) / static_cast<double>(keys.size()));
  } while (stream.Write(request) && !request.last());
  stream.WritesDone();

  v1::ImportReport report;
  for (Response response; stream.Read(&response);) {
    bar.show(kSendingShare + (1 - kSendingShare) * response.progress());
    report = response.report();
  }
  connection.check(stream.Finish());
  return report;
}

}  // namespace

v1::ImportReport upload(const Connection& connection, std::span<const keystore::NewKey> keys,
                        const UploadOptions& options) {
  const auto stub = connection.stub<v1::DeviceService>();
  const auto context = connection.context();
  if (!options.rotate) {
    v1::ImportRequest request;
    request.set_dry_run(options.dry_run);
    return exchange(connection, *stub->Import(context.get()), request, keys);
  }
  v1::RotateRequest request;
  request.set_dry_run(options.dry_run);
  request.set_over_the_air(options.over_the_air);
  if (options.grace) request.set_grace_us(static_cast<std::uint64_t>(options.grace->count()));
  return exchange(connection, *stub->Rotate(context.get()), request, keys);
}

std::vector<keystore::NewKey> load_key_file(const std::string& path,
                                            const keystore::KeyFileOptions& options) {
  const std::string name = path == "-" ? "standard input" : printable(path);
  std::string text = read_file(path, keystore::kMaxKeyFileBytes);
  try {
    keystore::KeyFile file = keystore::read_key_file(std::move(text), options);
    for (const std::string& note : file.notes) fmt::print(stderr, "note: {}: {}\n", name, note);
    for (const std::string& warning : file.warnings) {
      fmt::print(stderr, "warning: {}: {}\n", name, warning);
    }
    return std::move(file.keys);
  } catch (const Error& error) {
    std::string message;
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);)
      message += fmt::format("{}: {}\n", name, line);
    throw Error(error.fault(), "{}nothing was changed", message);
  }
}

}  // namespace slicegate::client
