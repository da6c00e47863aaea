#pragma once

#include "cli/inputs.hpp"

namespace kerntime {

// Turns the logs of every killed kerntime into recordings in the working folder, and gives the newest.
// Throws an Error if there is none.
Inputs recover_runs();

// Says in one line that there are such logs, if there are.
void mention_abandoned_runs();

// Removes the folders that a killed kerntime left with nothing to recover.
void remove_spent_logs();

}  // namespace kerntime
