// The list of rules. Each is the type of its findings' evidence: what a sentence needs, and no sentence.
// One whose findings come in several forms says which in form(), so that different ones on a line are not merged.
// Of the rules on lost time, the more exact come first: a loss is the finding of the first that warns of it.
#pragma once

#include <variant>

#include "analysis/rules/cost_evidence.hpp"
#include "analysis/rules/fault_evidence.hpp"
#include "analysis/rules/loss_evidence.hpp"
#include "analysis/rules/timer_evidence.hpp"

namespace kerntime {
namespace rules {

using AnyEvidence = std::variant<TimerMissesGpuWork,        //
                                 TimerIncludesEarlierWork,  //
                                 TimerIncludesStartup,      //
                                 TimerCountsCpuTime,        //
                                 DebugBuild,                //
                                 EventsMissGpuWork,         //
                                 MissingSync,               //
                                 LaunchFailed,              //
                                 KernelCrashed,             //
                                 RedundantSync,             //
                                 HiddenSync,                //
                                 RecompiledInLoop,          //
                                 ManagedPageFaults,         //
                                 ManySmallCopies,           //
                                 PageableCopy,              //
                                 SetupInLoop,               //
                                 DefaultStreamSerialises,   //
                                 LaunchBound,               //
                                 GpuStarved,                //
                                 UnderfilledGpu,            //
                                 TensorCoresUnused>;

}  // namespace rules

struct FindingEvidence {
  rules::AnyEvidence of;
};

inline std::shared_ptr<const FindingEvidence> evidence_of(rules::AnyEvidence of) {
  return std::make_shared<FindingEvidence>(FindingEvidence{std::move(of)});
}

}  // namespace kerntime
