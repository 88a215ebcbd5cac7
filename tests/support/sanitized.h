#pragma once

namespace slicegate::test {

// scripts/sanitize defines this macro in place of the compiler's own.
#ifdef _GLIBCXX_TSAN
inline constexpr bool kThreadSanitized = true;
#else
inline constexpr bool kThreadSanitized = false;
#endif

// Sanitizers reserve terabytes of address space, hold on to what is freed, and change which engine
// is fastest.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = kThreadSanitized;
#endif

}  // namespace slicegate::test
