// Namespaces of the test's own, so that nothing is left behind.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace slicegate::test {

// One who is not root becomes it, in a user namespace. False if that is not allowed.
inline bool enter_namespace(int kind) {
  if (unshare(kind) == 0) return true;
  const std::string user = std::to_string(geteuid()), group = std::to_string(getegid());
  if (unshare(CLONE_NEWUSER | kind) != 0) return false;
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << "0 " + user + " 1";
  std::ofstream("/proc/self/gid_map") << "0 " + group + " 1";
  return true;
}

}  // namespace slicegate::test
