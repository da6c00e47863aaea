// CUPTI, found at run time. Linking it would displace the copy that a framework brings. The probe uses this too, so
// it needs only the C library and throws nothing.
#pragma once

#include <cupti.h>

#include "wire/path.hpp"

namespace kerntime {

// CUPTI's records grow at the end, so the oldest supported layouts read every later one.
using KernelRecord = CUpti_ActivityKernel8;
using CopyRecord = CUpti_ActivityMemcpy5;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP4;
using MemsetRecord = CUpti_ActivityMemset4;
using GraphRecord = CUpti_ActivityGraphTrace;
using OverheadRecord = CUpti_ActivityOverhead;
using MigrationRecord = CUpti_ActivityUnifiedMemoryCounter2;

#if CUDA_VERSION >= 13000
#define SAME_PLACE(Old, New, field) static_assert(offsetof(Old, field) == offsetof(New, field))
SAME_PLACE(KernelRecord, CUpti_ActivityKernel10, start);
SAME_PLACE(KernelRecord, CUpti_ActivityKernel10, gridX);
SAME_PLACE(KernelRecord, CUpti_ActivityKernel10, correlationId);
SAME_PLACE(KernelRecord, CUpti_ActivityKernel10, name);
SAME_PLACE(CopyRecord, CUpti_ActivityMemcpy6, start);
SAME_PLACE(CopyRecord, CUpti_ActivityMemcpy6, correlationId);
SAME_PLACE(GraphRecord, CUpti_ActivityGraphTrace2, start);
SAME_PLACE(GraphRecord, CUpti_ActivityGraphTrace2, deviceId);
SAME_PLACE(OverheadRecord, CUpti_ActivityOverhead3, start);
SAME_PLACE(MigrationRecord, CUpti_ActivityUnifiedMemoryCounter3, end);
SAME_PLACE(MigrationRecord, CUpti_ActivityUnifiedMemoryCounter3, flags);
#undef SAME_PLACE
#endif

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
  decltype(&cuptiFinalize) finalize;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_migrations;  // may be null

  // It has been seen to come and go, and to change how it records graphs, while a program runs.
  bool is_switchable;
};

using Dlsym = void* (*)(void*, const char*);

// Uses the copy already in the process, else opens one that suits the driver. On failure, `problem` says why.
bool load_cupti(Cupti& cupti, Dlsym look_up, int driver_version, std::string_view folders, Path& problem);

// Opens a copy from these folders, separated by colons, for load_cupti to find. It does nothing if there is one in the
// process, or the user has chosen one.
void prefer_cupti_in(std::string_view folders, int driver_version);

// Whether the result is a failure, which `problem` then describes.
bool refused(const Cupti& cupti, CUptiResult result, Path& problem);

// The handle of the copy that is in the process, or null.
void* loaded_cupti();

}  // namespace kerntime
