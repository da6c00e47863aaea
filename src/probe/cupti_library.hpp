// CUPTI, found at run time. Linking it would displace the copy that a framework brings.
#pragma once

#include <cupti.h>

#include "probe/path.hpp"

namespace kerntime::probe {

struct Cupti {
  decltype(&cuptiGetVersion) version;
  decltype(&cuptiGetResultString) result_string;
  decltype(&cuptiGetTimestamp) timestamp;
  decltype(&cuptiGetCallbackName) callback_name;
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiUnsubscribe) unsubscribe;
  decltype(&cuptiEnableCallback) enable_callback;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers;
  decltype(&cuptiActivityEnable) enable;
  decltype(&cuptiActivityDisable) disable;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records;
  decltype(&cuptiActivityFlushAll) flush;
};

// Uses the copy already in the process, else opens one that suits the driver. On failure, `problem` says why.
bool load_cupti(Cupti& cupti, Path& problem);

// A symbol of the copy that is in the process, or null.
void* loaded_cupti_symbol(const char* name);

}  // namespace kerntime::probe
