// A buffer for secrets.
#pragma once

#include <sodium.h>

#include <array>

namespace slicegate {

// WipedArray is an array that is overwritten with zeros on destruction.
template <class Element, std::size_t kSize>
struct WipedArray : std::array<Element, kSize> {
  WipedArray() = default;
  WipedArray(const WipedArray&) = delete;
  WipedArray& operator=(const WipedArray&) = delete;
  ~WipedArray() { sodium_memzero(this->data(), sizeof(Element) * kSize); }
};

}  // namespace slicegate
