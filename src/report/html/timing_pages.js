// The pages of bench, tune, compare and study.

const HOW_TO_READ = "Bars: where the samples fell. Dot: the median. Thick line: its 95% interval.";

const nameOf = (of) => (of.range && of.range !== of.kernel ? `${of.kernel} in "${of.range}"` : of.kernel);
const samplesOf = (name, of, tone) => ({name, tone, quantiles: of.quantiles_ns, middle: of.median_ns, ci: of.ci_ns});
const preciseColumn = (title, value) => numberColumn(title, value, precisely);
const cacheInWords = (report) => `${counted(report.results.length, "kernel")} · ${report.warm ? "warm" : "cold"} cache`;

function kernelCard(of, ...content) {
  return el("article.card.padded",
    el("h3", {title: of.signature}, el("strong", nameOf(of)), el("code", shapeInWords(of.original ?? of)),
      el("span.spacer"), el("code.muted", lineOf(of))),
    content);
}

// A kernel's causes, and its source with each line's share.
function explanationOf({why, lines}) {
  if (!why) return null;
  const named = new Set(why.map(lineOf));
  const causes = why.map((cause) => el("li", el("strong", `${percent(cause.share)} ${cause.cause}`),
    cause.line !== null && [" at ", el("code", lineOf(cause))], `. ${cause.message}`, cause.fix && ` Fix: ${cause.fix}`));
  const rows = lines.map((line, i) => [
    line.file !== lines[i - 1]?.file && el("tr", el("th", {colspan: 3, scope: "rowgroup"}, fileName(line.file))),
    el("tr", el("td.number", line.share >= 0.005 && [percent(line.share), shareBar(line.share)]),
      el("td.number", named.has(lineOf(line)) ? el("strong", line.line) : line.line), el("td.code", el("code", line.source ?? ""))),
  ]);
  return [el("ul.causes", causes), rows.length > 0 && el("div.scrolls", el("table.rows.listing", el("tbody", rows)))];
}

function benchCard(of) {
  const peak = of.counters?.of_peak;
  return kernelCard(of,
    facts([["Median", precisely(of.median_ns)], ["95% interval", interval(of.ci_ns, precisely)],
      ["Less an empty kernel", precisely(of.net_ns)],
      ["Samples", `${withCommas(of.samples)}${of.settled ? "" : ", not settled"}`],
      ["Throttled", of.throttled > 0 && of.throttled], ["Registers", of.registers],
      ["Occupancy", percent(of.occupancy)],
      ["Waves", of.waves?.toFixed(2)], ["DRAM", peak && percent(peak.dram)], ["SM", peak && percent(peak.sm)]]),
    distributions([samplesOf(of.replayed ? "replayed" : "in place", of)]),
    of.in_place_because && el("p.muted", `Timed in place: ${of.in_place_because}.`), explanationOf(of));
}

function benchPage({report}) {
  const costliestFirst = [...report.results].sort((a, b) => b.share - a.share);
  return {title: report.command, summary: cacheInWords(report), sections: [
    section("kernels", "Kernels", null, table(costliestFirst, [
      textColumn("Kernel", nameOf), textColumn("Operator", (row) => row.operator), textColumn("Place", lineOf),
      numberColumn("Share", (row) => row.share, percent), shapeColumn("Grid", "grid"),
      shapeColumn("Block", "block"),
      preciseColumn("Median", (row) => row.median_ns), preciseColumn("Net", (row) => row.net_ns),
      preciseColumn("In place", (row) => row.in_place_ns), numberColumn("Launches", (row) => row.launches),
    ], {filterBy: nameOf})),
    section("distributions", "Distributions", HOW_TO_READ, costliestFirst.map(benchCard)),
  ]};
}

function tuneCard(of) {
  if (of.refused) return kernelCard(of, el("p", `Not tuned: ${of.refused}.`));
  const times = (ratio) => `${ratio.toFixed(2)}×`;
  return kernelCard(of,
    facts([["Original", precisely(of.original.median_ns)],
      ["Best", of.paste ? precisely(of.best.median_ns) : "the original"],
      ["Speedup", of.paste && el("strong", times(of.speedup))], ["95% interval", interval(of.speedup_ci, times)],
      ["Launch it as", of.paste && el("code.paste", of.paste)], ["Untried", of.untried > 0 && of.untried]]),
    heatMap(of),
    distributions([samplesOf("original", of.original), ...(of.paste ? [samplesOf("best", of.best, "third")] : [])]),
    el("details", el("summary", `All ${counted(of.tried.length, "shape")}`), table(of.tried, [
      textColumn("Output", (row) => row.outcome, badge), shapeColumn("Grid", "grid"), shapeColumn("Block", "block"),
      preciseColumn("Median", (row) => row.median_ns),
      numberColumn("Speedup", (row) => (row.same_output ? of.original.median_ns / row.median_ns : null), times),
      numberColumn("Samples", (row) => row.samples),
    ], {pageSize: 100})));
}

function tunePage({report}) {
  return {title: report.command, summary: cacheInWords(report),
    sections: [section("shapes", "Launch shapes", null, report.results.map(tuneCard))]};
}

function compareCard(of) {
  const side = (name, it, tone) =>
    ({name: `${name}: ${it.kernel}`, tone, quantiles: it.quantiles_ns, middle: it.time_ns, runs: it.runs_ns});
  return kernelCard({...of.a, kernel: of.kernel},
    facts([["Verdict", badge(of.verdict)], ["Output", of.output], ["B against A", of.ratio && change(of.ratio)],
      ["99% interval", interval(of.ci, (ratio) => change(ratio))], ["Pairs of runs", of.pairs > 0 && of.pairs]]),
    distributions([side("A", of.a), side("B", of.b, "second")]),
    of.because && el("p", of.because), of.reasons.length > 0 && el("ul", of.reasons.map((reason) => el("li", reason))),
    [["A", of.a], ["B", of.b]].map(([name, it]) => it.why && el("details", el("summary", `Inside ${name}`), explanationOf(it))));
}

function comparePage({report}) {
  const total = report.total ? [{...report.total, kernel: "total"}] : [];
  const timed = [...total, ...report.results].filter((of) => of.ratio !== null);
  const tally = ["differs", "slower", "faster", "unsure", "same"].map((verdict) => {
    const count = report.results.filter((of) => of.verdict === verdict).length;
    return count > 0 && el(`span.badge.${verdict}`, `${count} ${verdict}`);
  });
  return {title: `${report.a} against ${report.b}`, summary: [tally, `A: ${report.a} · B: ${report.b}`], sections: [
    timed.length > 0 && section("verdicts", "B against A",
      `With 99% intervals. Within the band, ±${percent(report.threshold)}, they are the same.`,
      el("div.card.padded",
        ratios(timed.map((of) => ({...of, name: nameOf(of), tone: of.verdict})), report.threshold))),
    report.results.length > 0 &&
      section("distributions", "Distributions", "Bars: the last run's samples. Rings: each run's time.",
      report.results.map(compareCard)),
    report.unpaired.length > 0 && section("unpaired", "On one side only", null, table(report.unpaired,
      [textColumn("Kernel", nameOf), textColumn("Side", (row) => row.side.toUpperCase()),
        textColumn("Place", lineOf)])),
  ]};
}

const headingOf = (field) => field.replace(/_ns$/, "").replaceAll("_", " ");

// A field's name gives its unit.
function studyValue(field, value) {
  if (typeof value !== "number") return typeof value === "boolean" ? (value ? "yes" : "no") : value;
  if (field.endsWith("_ns")) return precisely(value);
  if (field.endsWith("per_second")) return `${(value / 1e9).toFixed(1)} GB/s`;
  if (field.endsWith("ceiling") || field === "occupancy") return percent(value);
  return Number.isInteger(value) ? withCommas(value) : value.toFixed(2);
}

// The times of one table. A row is named by as many of its first fields as tell it from the others.
function studyPlot(rows, fields) {
  const nameBy = (count) => (row) =>
    fields.slice(0, count).map((field) => studyValue(field, row.cells[field])).join(", ");
  const name = nameBy(new Set(rows.map(nameBy(1))).size === rows.length ? 1 : 2);
  const timed = fields.filter((field) => rows.some((row) => row.quantiles[field]));
  const tones = ["first", "second", "third", "fourth"];
  if (timed.length === 0) return null;
  const plotted = distributions(rows.flatMap((row) => timed.map((field, i) =>
    ({name: i === 0 ? name(row) : "", title: `${name(row)}, ${headingOf(field)}`, tone: tones[i % tones.length],
      quantiles: row.quantiles[field], middle: row.cells[field]}))));
  const legend =
    el("div.legend", timed.map((field, i) => el("span", swatch(tones[i % tones.length]), headingOf(field))));
  return el("details", {open: rows.length * timed.length <= 16}, el("summary", "Distributions"), legend, plotted);
}

// Rows with the same fields make one table.
function studyTables(study) {
  const groups = [];
  study.rows.forEach((cells, i) => {
    const fields = Object.keys(cells);
    if (String(groups.at(-1)?.fields) !== String(fields)) groups.push({fields, rows: []});
    groups.at(-1).rows.push({cells, quantiles: study.quantiles_ns?.[i] ?? {}});
  });
  return groups.map(({fields, rows}) => [
    table(rows, fields.map((field, i) => ({
      title: headingOf(field), value: (row) => row.cells[field], show: (value) => studyValue(field, value),
      numeric: i > 0 && rows.some((row) => typeof row.cells[field] === "number"),
    }))),
    studyPlot(rows, fields),
  ]);
}

function studySection(study) {
  const conjecture = study.conjecture && el("p.answer.muted", `Not measured: ${study.conjecture}`);
  return section(`question-${study.question}`, `${study.question}. ${study.title}`, null,
    el("div.card.padded", el("p.answer", study.answer), conjecture, studyTables(study)));
}

function studyPage({report: {device, studies}}) {
  return {title: device, summary: counted(studies.length, "study", "studies"), sections: studies.map(studySection)};
}
