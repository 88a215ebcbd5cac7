// A kernel is one engine of one cipher family, compiled for one instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "crypto/cipher.h"

namespace slicegate::crypto {

// All but `table` run in constant time. `narrow` and `wide` are the two bitslice engines.
enum class Engine : std::uint8_t { table, vperm, narrow, wide };
inline constexpr std::array kEngines{Engine::table, Engine::vperm, Engine::narrow, Engine::wide};

// Within an architecture, from least to most capable.
enum class Target : std::uint8_t { scalar, ssse3, avx2, avx512, avx512_gfni, neon };

std::string_view name(Engine engine);
std::string_view name(Target target);

inline constexpr std::size_t kMaxLanes = 512;

// Where a kernel keeps its lanes' keys, in a layout of its own, from `load` to the last `crypt`.
struct alignas(64) Workspace {
  std::array<std::byte, std::size_t{40} * 1024> bytes;
};

// The keys of a kernel's lanes, read where they lie: in an array of anything with a `key` member.
class LaneKeys {
 public:
  template <class Job>
  explicit LaneKeys(std::span<const Job> jobs)
      : first_(reinterpret_cast<const std::byte*>(&jobs.front().key)),
        stride_(sizeof(Job)),
        size_(jobs.size()) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  const KeyRef& operator[](std::size_t lane) const {
    return *reinterpret_cast<const KeyRef*>(first_ + lane * stride_);
  }

 private:
  const std::byte* first_;
  std::size_t stride_;
  std::size_t size_;
};

struct Kernel {
  Engine engine;
  Target target;
  std::size_t lanes;  // a power of two

  // Takes 1 to `lanes` keys. A single key serves every lane; otherwise lanes past the last key
  // compute nothing of use.
  void (*load)(Cipher cipher, const LaneKeys& keys, Workspace& workspace);

  // Transforms exactly `lanes` blocks in place. They need no alignment.
  void (*crypt)(Cipher cipher, const Workspace& workspace, void* blocks);

  // For the wide engine only: how many logic operations the rounds of one `crypt` take.
  std::size_t (*gates)(Cipher cipher);
};

// Ordered by lane count, fewest first.
using KernelList = std::span<const Kernel>;

// The caller must have checked that this CPU runs `target` (see targets/dispatch.h).
KernelList kernels(Cipher cipher, Target target, Direction direction);

}  // namespace slicegate::crypto
