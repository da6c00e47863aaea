#pragma once

#include <gtest/gtest.h>

#include "analysis/facts.hpp"
#include "program.hpp"

namespace kerntime::test {

struct WaitPurpose : testing::Test {
  Step launch_and_wait() {
    p.launch();
    return p.wait();
  }

  // Ends the program with work and a wait that cover everything, so only a purpose can save the wait.
  Purpose of(Step wait) {
    p.launch();
    p.wait();
    return judged(wait);
  }

  [[nodiscard]] Purpose judged(Step wait) const {
    const Trace trace = p.trace();
    const Facts facts(trace);
    for (const WaitLine& line : facts.waits) {
      for (const JudgedWait& run : line.runs) {
        if (run.wait == wait.id) return run.purpose;
      }
    }
    throw std::logic_error("the wait was not judged");
  }

  Program p;
};

}  // namespace kerntime::test
