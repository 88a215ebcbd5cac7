// The machine code that ships, under Valgrind, whose CPU has the host's features up to AVX2.
#include <valgrind/memcheck.h>

#include <cstdio>

#include "crypto/targets/dispatch.h"
#include "tests/constant_time/cases.h"
#include "tests/constant_time/secrets.h"

namespace slicegate::test {

void mark_secret(const void* memory, std::size_t size_bytes) {
  VALGRIND_MAKE_MEM_UNDEFINED(memory, size_bytes);
}

void mark_public(const void* memory, std::size_t size_bytes) {
  VALGRIND_MAKE_MEM_DEFINED(memory, size_bytes);
}

bool is_secret(const std::uint8_t& byte) {
  std::uint8_t undefined_bits = 0;
  return VALGRIND_GET_VBITS(&byte, &undefined_bits, 1) == 1 && undefined_bits != 0;
}

}  // namespace slicegate::test

int main(int count, char** arguments) {
  using namespace slicegate;
  using crypto::Target;
  test::Cases cases;
  for (const Target target : crypto::kBuiltTargets) {
    if (target == Target::avx512 || target == Target::avx512_gfni) continue;  // see msan_main.cpp
    if (!crypto::is_supported(target)) {
      std::printf("skipped: %s, which this CPU lacks\n", std::string(name(target)).c_str());
      continue;
    }
    test::add_kernel_cases(cases, target);
    test::add_mode_cases(cases, target);
  }
  test::add_daemon_cases(cases);
  return test::run_cases(cases, {arguments, static_cast<std::size_t>(count)});
}
