// The page of `run` and `report`.

let timeline = null;

function runSummary({findings, summary, exit_status: status}) {
  const tally = ["error", "warning", "note"].map((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 && el(`span.badge.${severity}`, counted(count, severity));
  });
  const kernels =
    counted(summary.kernels, "kernel") + (summary.kernel_ns === null ? "" : ` (${inWords(summary.kernel_ns)})`);
  const totals = [kernels, counted(summary.copies, "copy", "copies"), counted(summary.syncs, "explicit wait"),
    summary.processes > 1 && `${summary.processes} processes`, ...summary.devices,
    status !== 0 && status !== null && `exit status ${status}`];
  return [tally, !summary.complete && el("a.badge", {href: "#notes"}, "incomplete check"),
    totals.filter(Boolean).join(" · ")];
}

function headlineCard({steps}) {
  return steps && el("p.card.headline", el("strong", steps.owner, steps.message), " ", el("span.muted", steps.remarks));
}

function runPage({report, processes}) {
  const cards = report.findings.map((finding, index) =>
    findingCard(finding, index, () => (timeline.showFinding(index), timeline.bringIntoSight())));
  const markCurrent = (index) => cards.forEach((card, i) => card.setAttribute("aria-current", i === index));
  if (processes.some((process) => process.count > 0)) timeline = new Timeline(processes, report.findings, markCurrent);
  return {
    title: report.command,
    summary: runSummary(report),
    sections: [headlineCard(report), findingsSection(report, cards), trialSection(report.trial), accountSection(report),
      collectivesSection(report), timeline && section("timeline", "Timeline", null, timeline.node),
      flameSection(report), listingSection(report), kernelsSection(report), operatorsSection(report),
      modulesSection(report), copiesSection(report), timersSection(report), waitsSection(report),
      notesSection(report.notes)],
    ready: () => timeline?.stepFinding(1),
  };
}
