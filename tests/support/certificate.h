// A self-signed certificate and its key, made by openssl.
#pragma once

#include "tests/support/process.h"

namespace slicegate::test {

struct Certificate {
  Certificate(const Folder& folder, const std::string& name,
              const std::string& address = "127.0.0.1")
      : file(folder / (name + ".crt")), key(folder / (name + ".key")) {
    const Exit exit = run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                           "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=" + name, "-addext",
                           "subjectAltName=IP:" + address, "-keyout", key, "-out", file});
    if (exit.status != 0) throw std::runtime_error(exit.err);
  }

  const std::string file, key;
};

}  // namespace slicegate::test
