// The tables of the page of `run` and `report`.

function collectivesSection({job, processes}) {
  const time = (title, field, hint) => timeColumn(title, (row) => row.collectives[field], hint);
  return job.arrival && section("collectives", "Collectives", null, el("p.card.padded", job.arrival.message),
    table(processes.filter((process) => process.collectives), [
      textColumn("Process", (row) => row.name),
      time("Compute", "compute_ns"),
      time("Collectives", "collective_ns"),
      numberColumn("Count", (row) => row.collectives.count),
      time("Not overlapped", "exposed_ns", "Time in collectives with no compute beside them"),
      time("Waiting for others", "waited_ns", "Time in collectives before the last rank arrived"),
    ]));
}

// A row's name, which leads to the longest bar of its kind in the row's process.
function linkTo(row, text, test, title) {
  const go = () => (timeline.showLongest(test, row.process), timeline.bringIntoSight());
  return timeline ? button(text, go, {class: "link", title}) : text;
}

function processColumn({processes = []}) {
  return processes.length > 1 && textColumn("Process", (row) => processes[row.process].name);
}

function shareBar(share) {
  const bar = el("i");
  bar.style.width = `${share * 100}%`;
  return el("span.share", percent(share), el("span", bar));
}

function kernelsSection(report) {
  const {kernels, summary} = report;
  if (kernels.length === 0) return null;
  const isOf = (kernel) => (label) => label.kind === "kernel" && shapeInWords(label) === shapeInWords(kernel) &&
    label.signature === (kernel.signature && visible(kernel.signature));
  const share = (row) => (row.total_ns !== null && summary.kernel_ns ? row.total_ns / summary.kernel_ns : null);
  const origin = ({launched_by: by, range}) => [by && `by ${by}`, range && `in "${range}"`].filter(Boolean).join(" ");
  const name = (text, kernel) => [linkTo(kernel, text, isOf(kernel), kernel.signature),
    el("div.muted", {title: origin(kernel)}, origin(kernel))];
  return section("kernels", "Kernels", "Launch, queue and execution are medians", table(kernels, [
    {...textColumn("Kernel", (row) => row.name ?? "(unnamed)", name), clipped: true},
    processColumn(report),
    shapeColumn("Grid", "grid"),
    shapeColumn("Block", "block"),
    kernels.some((row) => row.shared_bytes) && numberColumn("Shared", (row) => row.shared_bytes, withCommas, "Bytes"),
    numberColumn("Count", (row) => row.count),
    timeColumn("Launch", (row) => row.launch_ns, "The host's time in the call"),
    timeColumn("Queue", (row) => row.queue_ns, "From the call's return to the kernel's start"),
    timeColumn("Execution", (row) => row.execution_ns),
    timeColumn("Longest", (row) => row.longest_ns),
    timeColumn("Total", (row) => row.total_ns),
    numberColumn("Share", share, shareBar),
  ], {filterBy: (row) => `${row.signature} ${origin(row)}`}));
}

function operatorsSection(report) {
  const {operators} = report;
  const total = totalsOf(report).gpu_ns;
  const aside = "Library calls that launch kernels";
  return operators.length > 0 && section("operators", "Operators", aside, table(operators, [
    {...textColumn("Operator", (row) => row.name, (name) => el("span", {title: name}, name)), clipped: true},
    numberColumn("Launches", (row) => row.launches),
    timeColumn("GPU time", (row) => (total > 0 ? row.gpu_ns : null)),
    numberColumn("Share", (row) => (total > 0 ? row.gpu_ns / total : null), shareBar),
  ], {pageSize: 10, filterBy: (row) => row.name}));
}

function modulesSection(report) {
  const {modules} = report;
  const total = totalsOf(report).gpu_ns;
  const hasBackward = modules.some((row) => row.backward_ns !== null);
  const aside = `By class, with the modules inside them${hasBackward ? "" : ", forward only"}`;
  return modules.length > 0 && total > 0 && section("modules", "Modules", aside, table(modules, [
    {...textColumn("Module", (row) => row.name, (name) => el("span", {title: name}, name)), clipped: true},
    numberColumn("Launches", (row) => row.launches),
    timeColumn("GPU time", (row) => row.gpu_ns),
    timeColumn("Its own", (row) => row.own_ns),
    hasBackward && timeColumn("Backward", (row) => row.backward_ns),
    numberColumn("Share", (row) => row.gpu_ns / total, shareBar),
  ], {pageSize: 10, filterBy: (row) => row.name}));
}

const COPY_BARS = {upload: "upload", download: "download", device: "copy on the GPU"};

function copiesSection(report) {
  const {copies} = report;
  const link = (text, row) => row.gpu_ns === null || row.migration ? text : linkTo(row, text, (label) =>
    label.kind === "copy" && label.place === visible(text) && label.name === (COPY_BARS[row.direction] ?? label.name));
  const word = (text) => el("span.word", text);
  const rate = (row) => (row.bytes && row.gpu_ns ? (row.bytes / row.gpu_ns) * 1e9 : null);
  return copies.length > 0 && section("copies", "Copies", "Sizes and times are totals", table(copies, [
    textColumn("Line", (row) => row.where, link),
    processColumn(report),
    textColumn("Direction", (row) => row.direction, word),
    textColumn("Memory", (row) => row.memory, word),
    numberColumn("Count", (row) => row.count),
    numberColumn("Size", (row) => row.bytes || null, (bytes) => withPrefix(bytes, "B")),
    timeColumn("GPU time", (row) => row.gpu_ns),
    numberColumn("Rate", rate, (value) => withPrefix(value, "B/s")),
    copies.some((row) => row.of_link !== null) &&
      numberColumn("Of the link", (row) => row.of_link, (share) => `${Math.round(share * 100)}%`),
  ], {pageSize: 10, filterBy: (row) => `${row.where} ${row.direction} ${row.memory}`}));
}

function timersSection(report) {
  const {timers} = report;
  const ends = (timer) => `from ${timer.start.where} to ${timer.stop.where}`;
  const link = (text, timer) =>
    linkTo(timer, text, (label) => label.kind.endsWith("timer") && label.place === visible(text));
  return timers.length > 0 && section("timers", "Timers", "Times are medians", table(timers, [
    textColumn("Timer", ends, (text, row) => [row.kind === "events" ? "Events " : "Clock ", link(text, row),
      row.range && el("span.muted", ` in ${row.range}`)]),
    processColumn(report),
    numberColumn("Runs", (row) => row.count),
    timeColumn("Read", (row) => row.reading_ns),
    timeColumn("GPU work", (row) => row.gpu_ns),
    timers.some((row) => row.predicted_ns !== null) && timeColumn("With the fixes", (row) => row.predicted_ns),
    textColumn("Verdict", (row) => row.verdict, badge),
    textColumn("Why", (row) => row.message),
  ]));
}

function waitsSection(report) {
  const {waits} = report;
  const link = (text, wait) => linkTo(wait, text, (label) =>
    label.kind === "wait" && (label.place ? label.place === visible(text) : label.name === wait.call));
  return waits.length > 0 && section("waits", "Waits", null, table(waits, [
    textColumn("Wait", (row) => row.where, (text, row) => [link(text, row), el("div.muted", row.call)]),
    processColumn(report),
    numberColumn("Times", (row) => row.count),
    timeColumn("Blocked", (row) => row.blocked_ns),
    textColumn("Waits for", (row) => row.waits_for ?? "nothing"),
    textColumn("Verdict", (row) => row.verdict, badge),
    textColumn("Why", (row) => row.message),
  ], {filterBy: (row) => `${row.where} ${row.call} ${row.verdict}`}));
}
