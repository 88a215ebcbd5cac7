#include <sys/resource.h>

#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace slicegate;
  // Core dumps are disabled, since several commands hold keys or payloads in memory.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);

  cli::CommonOptions common;
  return run_program("slicegate", "Decrypts the messages of fleets of tiny devices.", argc, argv,
                     [&](Command program) {
                       cli::add_serve(program);
                       Command device = program.add_command("device", "Devices and their keys");
                       cli::add_key_commands(device, common);
                       cli::add_rotation_progress(device, common);
                       cli::add_device_listing(device, common);
                       cli::add_device_changes(device, common);
                       cli::add_generate(device);
                       cli::add_groups(program, common);
                       cli::add_tail(program, common);
                       cli::add_forward(program, common);
                       cli::add_downlinks(program, common);
                       cli::add_raw_commands(program, common);
                       cli::add_diagnosis(program, common);
                       cli::add_status(program, common);
                       cli::add_tokens(program, common);
                       cli::add_access(program, common);
                       cli::add_backup(program, common);
                       cli::add_restore(program);
                       cli::add_migrate(program);
                       cli::add_identify(program);
                       cli::add_bench(program);
                     });
}
