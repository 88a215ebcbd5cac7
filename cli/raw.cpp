// The commands `decrypt` and `encrypt`, which read JSON lines and write their results in the same
// order.

#include <fcntl.h>
#include <unistd.h>

#include "cli/client/connection.h"
#include "cli/commands.h"
#include "cli/line_fields.h"
#include "cli/raw_line.h"
#include "keystore/key_file/values.h"
#include "slicegate/v1/cipher.grpc.pb.h"

namespace slicegate::cli {
namespace {

using Ciphers = v1::CipherService::Stub;

constexpr std::size_t kReadBytes = 256 << 10, kMaxLineBytes = 16 << 20;

template <class Request, class Response>
class LineProcessor {
 public:
  using Method = grpc::Status (Ciphers::*)(grpc::ClientContext*, const Request&, Response*);

  LineProcessor(const CommonOptions& common, Method method)
      : connection_(common.target), method_(method) {}

  // Each read from the input becomes one call, so a pipe gets its answers at once and a file is
  // sent in batches.
  void run(const std::string& path) {
    const Descriptor file = path == "-" ? Descriptor(dup(STDIN_FILENO)) : open_file(path, O_RDONLY);
    std::string chunk(kReadBytes, 0);
    for (ssize_t got = 1; got > 0; flush()) {
      got = read(file.get(), chunk.data(), chunk.size());
      if (got < 0) throw_errno("cannot read " + path);
      split(got == 0 ? "\n" : std::string_view(chunk).substr(0, static_cast<std::size_t>(got)));
    }
    if (refused_ > 0) fmt::print(stderr, "warning: {} not ok\n", count_of(refused_, "line"));
  }

 private:
  struct Line {
    Json json = Json::object();
    bool was_sent = false;
  };

  // Splits the input into lines. An overlong line is buffered only far enough to detect its length.
  void split(std::string_view text) {
    for (;;) {
      const std::size_t end = text.find('\n');
      if (pending_.size() <= kMaxLineBytes) pending_ += text.substr(0, end);
      if (end == std::string_view::npos) return;
      if (!keystore::bare(pending_).empty()) add(pending_);
      pending_.clear();
      text.remove_prefix(end + 1);
    }
  }

  void add(std::string_view text) {
    Line& line = lines_.emplace_back();
    try {
      if (text.size() > kMaxLineBytes) {
        throw Error(Fault::over_limit, "the line is longer than {}", format_size(kMaxLineBytes));
      }
      line.json = parse_object(keystore::bare(text));
      request_.mutable_items()->Add(to_item(line.json));
      line.was_sent = true;
    } catch (const Error& error) {
      set_bad_line(line.json, error.what());
    }
  }

  void flush() {
    if (lines_.empty()) return;
    const Response response = connection_.call(method_, request_);
    int item = 0;
    for (auto& [json, was_sent] : lines_) {
      if (was_sent) set_result(json, response.results().at(item++));
      if (json["status"] != "ok") ++refused_;
      print_json(json);
    }
    flush_output();
    lines_.clear();
    request_.Clear();
  }

  const client::Connection connection_;
  const Method method_;
  std::string pending_;
  Request request_;
  std::vector<Line> lines_;
  std::size_t refused_ = 0;
};

template <class Request, class Response>
void add_raw(Command command, CommonOptions& common,
             grpc::Status (Ciphers::*method)(grpc::ClientContext*, const Request&, Response*)) {
  const auto path = std::make_shared<std::string>("-");
  command.option("file", "", "By default standard input", *path)
      .footer(R"(A line: {"device_id": "70b3d57ed0000001", "mode": "ctr", "iv": HEX, "data": HEX})"
              "\nThe modes are ecb, cbc, ctr, ofb, cmac and eax; ccm and gcm for AES; and ascon."
              "\nOptional: key_version, pkcs7 (cbc), counter_order (ctr: big or little), and for "
              "modes with a tag, tag_bytes and (except for cmac) associated_data.")
      .action([=, &common] { LineProcessor<Request, Response>(common, method).run(*path); });
}

}  // namespace

void add_raw_commands(Command& program, CommonOptions& common) {
  add_raw(common.add_command(program, "decrypt", "Decrypt JSON lines under raw devices' keys"),
          common, &Ciphers::Decrypt);
  add_raw(common.add_command(program, "encrypt", "Encrypt JSON lines under raw devices' keys"),
          common, &Ciphers::Encrypt);
}

}  // namespace slicegate::cli
