// The sentences of each rule.
#pragma once

#include "analysis/rules/evidence.hpp"
#include "report/sentences/sentences.hpp"
#include "report/sentences/spellings.hpp"

namespace kerntime::rules {

// timer_findings.cpp
Wording wording(const TimerMissesGpuWork& of, const Finding& finding);
Wording wording(const TimerIncludesEarlierWork& of, const Finding& finding);
Wording wording(const TimerIncludesStartup& of, const Finding& finding);
Wording wording(const TimerCountsCpuTime& of, const Finding& finding);
Wording wording(const DebugBuild& of, const Finding& finding);
Wording wording(const EventsMissGpuWork& of, const Finding& finding);

// fault_findings.cpp
Wording wording(const MissingSync& of, const Finding& finding);
Wording wording(const LaunchFailed& of, const Finding& finding);
Wording wording(const KernelCrashed& of, const Finding& finding);

// loss_findings.cpp
Wording wording(const RedundantSync& of, const Finding& finding);
Wording wording(const HiddenSync& of, const Finding& finding);
Wording wording(const LaunchBound& of, const Finding& finding);
Wording wording(const GpuStarved& of, const Finding& finding);
Wording wording(const UnderfilledGpu& of, const Finding& finding);

// cost_findings.cpp
Wording wording(const RecompiledInLoop& of, const Finding& finding);
Wording wording(const ManagedPageFaults& of, const Finding& finding);
Wording wording(const ManySmallCopies& of, const Finding& finding);
Wording wording(const PageableCopy& of, const Finding& finding);
Wording wording(const SetupInLoop& of, const Finding& finding);
Wording wording(const DefaultStreamSerialises& of, const Finding& finding);
Wording wording(const TensorCoresUnused& of, const Finding& finding);

// What "this" is in a finding's sentences.
inline const char* spot_of(const Finding& finding) { return is_exact(finding.place) ? "line" : "call"; }

}  // namespace kerntime::rules
