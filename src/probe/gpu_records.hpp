// GPU times, from CUPTI. It serves one client, so the probe steps aside when the program wants it.
#pragma once

#include <string_view>

#include "wire/blocks.hpp"

namespace kerntime::probe {

// Call once, before the program's first driver call. A failure becomes a notice.
void start_gpu_records();

// Call once, before the first managed allocation. Other programs are spared the driver's tracking of page faults.
void start_migration_records();

// Logs the records of all work that has ended. Those of any other work are lost, as they are when CUPTI is lent.
void flush_gpu_records();

// For a measurement by our own library.
wire::Loan lend_cupti();
void take_cupti_back();

// Recording each node of a graph costs its launch 1.5 µs for each, and recording it whole a tenth of that. A graph that
// was launched in one way goes wrong in the other, so the process's first launch chooses for all: whole, if there is a
// large graph by then, and every graph's kernels can be listed.
bool may_record_graphs_whole();
void note_graph(std::size_t kernels, bool is_all_listed);
void choose_graph_records();

// The probe's version of a function by which a program becomes CUPTI's client, or null for any other name.
void* cupti_client_wrapper(std::string_view symbol);

}  // namespace kerntime::probe
