#include "server/daemon/given_key.h"

#include <sys/prctl.h>

#include "util/data_files.h"
#include "util/error.h"
#include "util/wiped_array.h"

namespace slicegate::daemon {

std::optional<SecretKey> read_given_sealing_key(const Options& options) {
  prctl(PR_SET_DUMPABLE, 0);
  if (!options.sealing_key_file.empty()) return read_sealing_key(options.sealing_key_file);
  if (options.sealing_key_command.empty()) return std::nullopt;

  WipedArray<char, 4096> buffer;
  const std::string_view output =
      read_output({options.sealing_key_command, options.sealing_key_timeout,
                   "--sealing-key-command", "--sealing-key-timeout"},
                  buffer);
  if (output.empty()) {
    throw Error(Fault::invalid,
                "--sealing-key-command printed nothing; it must write the key to standard output");
  }
  return parse_sealing_key(output, "the output of --sealing-key-command");
}

}  // namespace slicegate::daemon
