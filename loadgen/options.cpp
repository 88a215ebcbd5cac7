#include "loadgen/options.h"

#include <algorithm>
#include <ranges>

#include "keystore/key_file/values.h"
#include "proto/frame/frame.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::loadgen {
namespace {

using Text = const std::string&;

constexpr std::size_t kMaxDevices = 10'000'000, kMaxDownlinks = 2'000'000, kMaxCallBytes = 4 << 20;

// The six use cases of Benadjila, Guo, Lomné and Peyrin. A frame's tag is the serial mode.
struct Scenario {
  std::string_view name;
  std::size_t devices, payload_bytes;
  Transport transport;
};
constexpr Scenario kScenarios[]{{"few-short", 1, 8, Transport::udp},
                                {"few-long-parallel", 1, 8000, Transport::decrypt},
                                {"few-long-serial", 1, 1024, Transport::udp},
                                {"many-short", 1000, 8, Transport::udp},
                                {"many-long-parallel", 1000, 8000, Transport::decrypt},
                                {"many-long-serial", 1000, 1024, Transport::udp}};

void apply_scenario(Options& options, Text text) {
  std::vector<std::string_view> names;
  for (const Scenario& each : kScenarios) names.push_back(each.name);
  names.insert(names.end(), {"1", "2", "3", "4", "5", "6"});
  const Scenario& scenario = kScenarios[parse_choice(text, names) % std::size(kScenarios)];
  options.devices = scenario.devices;
  options.payloads = {scenario.payload_bytes};
  options.transport = scenario.transport;
  options.raw_mode = crypto::Mode::ctr;
  if (scenario.devices == 1) options.bundle = 1;
  if (scenario.transport == Transport::decrypt) options.rate = 2000;
}

// The modes that are left out take only whole blocks.
crypto::Mode parse_mode(Text text) {
  const auto modes = std::span(crypto::kModes).subspan(2);
  std::vector<std::string_view> names;
  for (const crypto::Mode mode : modes) names.push_back(crypto::name(mode));
  return modes[parse_choice(text, names)];
}

// Parses a fraction such as "0.05" or "5%".
double parse_share(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const double share = parse_number<double>(text.substr(0, text.size() - is_percent)).value_or(-1) /
                       (is_percent ? 100 : 1);
  if (share >= 0 && share <= 1) return share;
  throw Error(Fault::invalid, "\"{}\" is not a share, as in 0.05 or 5%", printable(text));
}

// Parses a number such as "2500", "20k" or "1.5M".
double parse_amount(std::string_view text, double most) {
  const double scale = text.ends_with('k') ? 1e3 : text.ends_with('M') ? 1e6 : 1;
  const double amount =
      scale * parse_number<double>(text.substr(0, text.size() - (scale > 1))).value_or(0);
  if (amount >= 1 && amount <= most) return amount;
  throw Error(Fault::invalid, "\"{}\" is not a number from 1 to {:.0f}, as in 2500 or 20k",
              printable(text), most);
}

Duration parse_interval(std::string_view text) {
  const Duration span = parse_duration(text);
  if (span > Duration::zero() && span <= std::chrono::days(1)) return span;
  throw Error(Fault::invalid, "{} is not above zero and at most a day", text);
}

template <class Parse>
auto parse_list(std::string_view text, Parse parse) {
  std::vector<decltype(parse(text))> items;
  for (const auto item : std::views::split(text, ','))
    items.push_back(parse(trim({item.begin(), item.end()})));
  if (items.empty()) throw Error(Fault::invalid, "the list is empty");
  return items;
}

void add_fleet_options(Command& program, Options& o) {
  program
      .option("--scenario", "NAME",
              "1 to 6, or few-short, few-long-parallel, few-long-serial, many-short, "
              "many-long-parallel, many-long-serial; other flags change it",
              [&](Text text) { apply_scenario(o, text); })
      .option(
          "--devices", "N", "How many to simulate, up to 10M [1000]",
          [&](Text text) { o.devices = static_cast<std::size_t>(parse_amount(text, kMaxDevices)); })
      .option("--seed", "N", "Gives the ids and the keys [1]",
              [&](Text text) { o.seed = parse_whole(text, 0, ~std::uint64_t{0}); })
      .option("--cipher", "LIST", "Ciphers to mix, or all [present-80]",
              [&](Text text) {
                o.ciphers = text == "all" ? std::vector(crypto::kAllCiphers.begin(),
                                                        crypto::kAllCiphers.end())
                                          : parse_list(text, keystore::parse_cipher);
                o.key_file_options.cipher = o.ciphers.front();
              })
      .option("--key-file", "FILE", "Simulate these devices instead; it uses up their counters",
              o.key_file)
      .flag("--remove", "Delete the simulated devices at the end", o.remove);
}

void add_traffic_options(Command& program, Options& o) {
  const auto share = [](double& field) {
    return [&field](Text text) { field = parse_share(text); };
  };
  program
      .option("--transport", "NAME", "udp, ingest or decrypt [udp]",
              [&](Text text) {
                o.transport = static_cast<Transport>(parse_choice(text, kTransportNames));
              })
      .option("--udp", "HOST:PORT", "Where frames go; with --data, the daemon's own address", o.udp)
      .option("--bundle", "N", "Frames in a datagram [1], or in a call [100]",
              [&](Text text) { o.bundle = parse_whole(text, 1, 100'000); })
      .option("--gateways", "N", "UDP sockets to send from [4]",
              [&](Text text) { o.gateways = parse_whole(text, 1, 256); })
      .option("--payload", "LIST", "Sizes in bytes to mix [16]",
              [&](Text text) {
                o.payloads = parse_list(
                    text, [](std::string_view size) { return parse_whole(size, 0, 1 << 20); });
              })
      .option("--mode", "NAME",
              "For decrypt: eax, ctr, ofb or cmac, or for AES ccm or gcm; Ascon has its own [eax]",
              [&](Text text) { o.raw_mode = parse_mode(text); })
      .option("--confirmed", "SHARE", "Frames that ask for an acknowledgement [10%]",
              share(o.confirmed))
      .option("--duplicates", "SHARE", "Frames that another gateway sends too",
              share(o.faults.duplicates))
      .option("--reorder", "SHARE", "Frames that their device's next one overtakes",
              share(o.faults.reordered))
      .option("--reboots", "SHARE", "Frames that follow a reboot, which skips counters",
              share(o.faults.reboots))
      .option("--invalid", "SHARE", "Frames that must be refused", share(o.faults.invalid))
      .option("--radio-loss", "SHARE", "Uplinks and downlinks that are lost on the air, up to 90%",
              share(o.faults.lost))
      .option("--listening", "SHARE", "Devices that listen for a downlink after every frame",
              share(o.listening))
      .option("--downlinks", "N", "Queue this many for them, and end once all are delivered",
              [&](Text text) {
                o.downlinks = static_cast<std::size_t>(parse_amount(text, kMaxDownlinks));
              })
      .flag("--rotate", "Rotate their keys over the air, and end once all use the new one",
            o.rotate);
}

void add_run_options(Command& program, Options& o) {
  program
      .option("--rate", "N", "Frames or items a second [10k]",
              [&](Text text) { o.rate = parse_amount(text, 1e9); })
      .option("--duration", "TIME", "Of the load, or of each trial [10s]",
              [&](Text text) { o.duration = parse_interval(text); })
      .option("--burst-at", "TIME", "When the power returns, and every device sends once more",
              [&](Text text) { o.burst_at = parse_duration(text); })
      .option("--burst-over", "TIME", "How long that burst lasts [1s]",
              [&](Text text) { o.burst_over = parse_interval(text); })
      .option("--check", "WHEN", "Read the messages back live, or after the load [live]",
              [&](Text text) { o.check_live = parse_choice(text, {"live", "after"}) == 0; })
      .flag("--find-rate", "Search, from --rate, for the highest that keeps both limits",
            o.find_rate)
      .option("--max-p99", "TIME", "The limit on latency [50ms]",
              [&](Text text) { o.limits.p99 = parse_interval(text); })
      .option("--max-loss", "SHARE", "The limit on frames dropped or turned away [0.1%]",
              [&](Text text) { o.limits.loss = parse_share(text); })
      .flag("--json", "Print the result as JSON", o.json)
      .option("--report", "FILE", "Also write it as one HTML page", o.html)
      .flag("--quiet", "No progress", o.quiet);
}

void validate_listening(const Options& options) {
  if (options.transport == Transport::decrypt && options.listening + options.faults.lost > 0)
    throw Error(Fault::invalid, "--listening and --radio-loss are for frames, not for decrypt");
  if (options.faults.lost > 0.9) throw Error(Fault::invalid, "--radio-loss is at most 90%");
  if (options.downlinks == 0 && !options.rotate) return;
  if (options.listening == 0)
    throw Error(Fault::invalid, "--downlinks and --rotate need --listening");
  if (options.find_rate)
    throw Error(Fault::invalid, "--downlinks and --rotate do not go with --find-rate");
  if (options.rotate && !options.key_file.empty())
    throw Error(Fault::invalid,
                "--rotate is for devices made from a seed, since the new keys are not kept");
}

Options validated(Options options) {
  const bool is_udp = options.transport == Transport::udp,
             is_raw = options.transport == Transport::decrypt;
  if (options.bundle == 0) options.bundle = is_udp ? 1 : 100;
  validate_listening(options);
  const std::size_t prefix = options.listening > 0 ? frame::Listening::kBytes : 0,
                    payload = prefix + std::ranges::max(options.payloads);
  if (!is_raw && payload > frame::kMaxPayloadBytes) {
    throw Error(Fault::invalid, "a frame's --payload is at most {} bytes",
                frame::kMaxPayloadBytes - prefix);
  }
  const std::size_t most =
      (is_udp ? frame::kMaxDatagramBytes : kMaxCallBytes) / (payload + frame::kEmptyFrameBytes);
  if (options.bundle > most)
    throw Error(Fault::invalid, "with that payload, --bundle is at most {}", most);
  const auto& [duplicates, reordered, reboots, invalid, lost] = options.faults;
  if (is_raw && duplicates + reordered + reboots + invalid > 0) {
    throw Error(Fault::invalid,
                "--duplicates, --reorder, --reboots and --invalid are for frames, not for decrypt");
  }
  if (options.burst_at && *options.burst_at + options.burst_over > options.duration) {
    throw Error(Fault::invalid, "the burst must end within --duration");
  }
  if (options.find_rate && is_udp && options.confirmed + options.listening == 0 &&
      !options.check_live) {
    throw Error(Fault::invalid,
                "--find-rate needs a latency: some --confirmed frames, or --check live");
  }
  if (options.remove && !options.key_file.empty()) {
    throw Error(Fault::invalid,
                "--remove is for devices made from a seed; `slicegate device delete` takes a file");
  }
  return options;
}

}  // namespace

void add_options(Command& program, const std::function<void(const Options&)>& body) {
  const auto options = std::make_shared<Options>();
  client::add_target_options(program, options->target);
  add_fleet_options(program, *options);
  add_traffic_options(program, *options);
  add_run_options(program, *options);
  program
      .footer(
          "It needs an admin token. It exits with 1 if a plaintext is wrong, an acknowledged "
          "frame is lost,\nor a check of the downlinks or the rotation fails.")
      .action([=] { body(validated(*options)); });
}

}  // namespace slicegate::loadgen
