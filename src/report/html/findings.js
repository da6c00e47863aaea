// The findings, each with its source, its evidence and its fix.

function headlineOf(finding, index) {
  return [el(`span.pin.${finding.severity}`, index + 1), el("code.where", finding.where),
    el("strong", finding.message)];
}

// Where only the function is known, the line is its first, and is not marked as the culprit.
function quoteOf(quote, isCaller) {
  const within = quote.whole_function && "somewhere in ";
  return [
    (isCaller || (within && quote.source)) && el("div.origin", isCaller && "called from ", within, quote.where),
    quote.source && el(isCaller || within ? "pre" : "pre.culprit", el("span.line", quote.line), quote.source),
  ];
}

function stackOf({stack}) {
  const frame = (of) =>
    el("li", el("code", of.function ?? "?"), " ", el("span.muted", of.file, of.line && `:${of.line}`));
  return stack.length > 1 && el("details", el("summary", "Call stack"), el("ol.stack", stack.map(frame)));
}

function figuresOf(finding) {
  const measured = finding.measured_gain_ns !== null &&
    `${inWords(finding.measured_gain_ns)} (95%: ${interval(finding.measured_gain_ci_ns, inWords)})`;
  return facts([
    [finding.severity === "error" ? "Off by" : "Cost", inWords(finding.cost_ns)],
    ["Times", finding.count > 1 && withCommas(finding.count)],
    [finding.rule === "timer-includes-startup" ? "Would read at most" : "Would read", inWords(finding.would_read_ns)],
    ["Predicted gain", finding.gain_matters && inWords(finding.predicted_gain_ns)],
    ["Measured gain", measured], ["Trial", finding.trial_remark],
  ]);
}

function findingCard(finding, index, show) {
  const placed = finding.bar !== null;
  const source = finding.quotes.flatMap((quote, i) => quoteOf(quote, i > 0)).filter(Boolean);
  // A click that ends a selection of text, or opens the stack, is not meant for the card.
  const click = (event) =>
    placed && !event.target.closest("details, button") && getSelection().isCollapsed && show(index);
  return el(`article.card.finding.${finding.severity}`, {click},
    el("h3", headlineOf(finding, index), el("span.spacer"), finding.confidence === "likely" && badge("likely"),
      badge(finding.severity), el("code.muted", finding.rule)),
    el("div.body",
      el("div", source.length > 0 && el("div.source", source), el("p", finding.detail),
        finding.who && el("p.who", finding.who),
        el("p", el("strong.fix", "Fix: "), finding.fix), stackOf(finding)),
      el("aside", figuresOf(finding), placed && button("Show on the timeline", () => show(index)))));
}

// As in the text report, a loop that leaves the GPU mostly idle does not pass as free of problems.
function verdictOnNoFindings({summary, steps, suppressed}) {
  if (summary.processes === 0) return el("p.card.verdict", "Nothing was checked. The notes say why.");
  if (!summary.complete) return el("p.card.verdict", "None, but the check was incomplete. The notes say why.");
  const {kernels_ns: kernels, recorder_ns: recorder} = steps?.account ?? {};
  return steps && suppressed.length === 0 && kernels < (steps.median_ns - recorder) / 2
    ? el("p.card.verdict.warning",
      `No rule's mistake found, but kernels take only ${percent(kernels / steps.median_ns)} of a step.`)
    : el("p.card.verdict.right", "No problems found.");
}

function findingsSection(report, cards) {
  const {findings} = report;
  const FIRST = 10;
  const [major, minor] = [false, true].map((kind) => cards.filter((card, i) => findings[i].minor === kind));
  const gains = findings.filter((finding) => finding.predicted_gain_ns !== null && !finding.minor).length > 1 &&
    report.predicted_gain_ns !== null && `Gains overlap. All the fixes together: ${inWords(report.predicted_gain_ns)}.`;
  const suppressed = report.suppressed.map((finding) => el("li", el("code", finding.where), ` ${finding.message}`));
  return section("findings", "Findings", gains,
    findings.length === 0 && verdictOnNoFindings(report),
    major.slice(0, FIRST),
    major.length > FIRST && el("details", el("summary", `${major.length - FIRST} more`), major.slice(FIRST)),
    minor.length > 0 && el("details.minor", el("summary", `${minor.length} with too little to gain`), minor),
    suppressed.length > 0 && el("details", el("summary", `${suppressed.length} suppressed`), el("ul", suppressed)));
}

function trialSection(trial) {
  if (!trial || trial.rounds === 0) return null;
  const output = trial.same_output === null ? "nothing could be compared"
    : trial.same_output ? "the same, on this input" : `changed: ${trial.difference}`;
  const figures = facts([["Before", inWords(trial.before_ns)], ["After", inWords(trial.after_ns)],
    ["Gain", inWords(trial.gain_ns)], ["95% interval", interval(trial.gain_ci_ns, inWords)], ["Output", output]]);
  const kept = trial.withdrawn.map(({where, trial_remark: why}) => el("p", "Keep ", el("code", where), `. ${why}`));
  const lines = trial.lines.map((line) =>
    el("div.source", ["before", "after"].map((when) => el("pre", el("span.line", when), line[when]))));
  return section("trial", "Trial", `${counted(trial.rounds, "run")} with the fixes, in turn with plain ones`,
    el("div.card.padded", figures, kept, lines));
}
