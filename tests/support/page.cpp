#include "tests/support/page.h"

#include <unistd.h>

#include "util/address.h"
#include "util/files.h"

namespace slicegate::test {

Page get_page(const std::string& address, const std::string& path) {
  const SocketAddress peer = Address::resolve(address).to_socket();
  const Descriptor connection(socket(peer.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connection.get() < 0 || connect(connection.get(), &peer.any, peer.size()) != 0)
    throw std::runtime_error("cannot connect");
  write_all(connection, address, "GET " + path + " HTTP/1.0\r\n\r\n");
  std::string text;
  std::array<char, 4096> chunk;
  for (ssize_t got = 0; (got = read(connection.get(), chunk.data(), chunk.size())) > 0;)
    text.append(chunk.data(), got);
  return {std::stoi(text.substr(text.find(' '))), text.substr(text.find("\r\n\r\n") + 4)};
}

}  // namespace slicegate::test
