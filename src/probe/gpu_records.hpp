// GPU times, from CUPTI. It serves one client, so the probe steps aside when the program wants it.
#pragma once

#include <string_view>

namespace kerntime::probe {

// Call once, before the program's first driver call. A failure becomes a notice.
void start_gpu_records();

// The probe's version of a function by which a program becomes CUPTI's client, or null for any other name.
void* cupti_client_wrapper(std::string_view symbol);

}  // namespace kerntime::probe
