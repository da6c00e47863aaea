// Lets one thread have its pages faulted in by another.
//
// A megabyte of a new file takes one to two milliseconds to fault in. That is 0.1 µs or more for each launch logged in
// it.
#pragma once

#include <cstddef>

namespace kerntime::probe::prefault {

inline constexpr std::size_t kOrderBytes = 1 << 20;

// On this thread. It costs little for pages that are ready.
void at_once(std::byte* pages, std::size_t bytes);

// Asks for kOrderBytes. Nobody may ever do it.
void order(std::byte* pages);

// Call it before unmapping pages that may have been ordered: their address could go to the program.
void withdraw(std::byte* pages);

// For a thread that the program does not wait for.
void serve_orders();

void forget_in_child();

}  // namespace kerntime::probe::prefault
