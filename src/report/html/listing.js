// The costly lines of the source, by file and in order, with their times beside them.

// [file, lines] pairs, the costliest file first. Functions and ranges with no file come last.
function linesByFile(lines) {
  const files = new Map(lines.map(({file}) => [file, []]));
  for (const line of lines) files.get(line.file).push(line);
  const cost = (line) => line.gpu_ns + line.idle_ns;
  for (const [file, own] of files) own.sort((a, b) => (file === null ? cost(b) - cost(a) : a.line - b.line));
  return [...files].sort(([a], [b]) => (a === null) - (b === null));
}

// Where only the function is known, the line is its first, and is not claimed to have taken the time.
function codeOf(line, indent) {
  if (!line.mine) return el("span.muted", "No line of yours");
  const name = el("code", line.function ?? "(unnamed)");
  if (!line.exact_line) return [el("span.muted", "somewhere in "), name];
  return line.source === null ? [el("span.muted", "in "), name] : el("code", line.source.slice(indent));
}

function listingSection(report) {
  const {lines, other_lines: rest} = report;
  if (!lines.some((line) => line.mine)) return null;
  const totals = totalsOf(report);
  const time = (line, field) => line[field] > 0 && [inWords(line[field]), shareBar(line[field] / totals[field])];
  const row = (line, number, code) => el("tr", el("td.number", time(line, "gpu_ns")),
    el("td.number.idle", time(line, "idle_ns")), el("td.number", line.launches > 0 && withCommas(line.launches)),
    el("td.number", number), el("td.code", code));
  const gap = (count) => count > 0 &&
    el("tr.gap", el("td", {colspan: 3}), el("td.number", "⋮"), el("td", `${counted(count, "line")} not shown`));
  const link = (line) => line.exact_line &&
    linkTo({}, line.line, (label) => label.place === visible(lineOf(line)), "Show its longest bar on the timeline");

  const bodyOf = ([file, own]) => {
    const quoted = own.filter((line) => line.exact_line && line.source);
    const indent = Math.min(...quoted.map(({source}) => source.search(/\S|$/)));
    const name = file === null ? "No source file"
      : [el("span.muted", file.slice(0, file.length - fileName(file).length)), fileName(file)];
    return el("tbody", el("tr", el("th", {colspan: 5, scope: "rowgroup"}, name)), own.map((line, i) => [
      line.exact_line && own[i - 1]?.exact_line && gap(line.line - own[i - 1].line - 1),
      row(line, link(line), codeOf(line, indent)),
    ]));
  };
  const heads = ["GPU work", "GPU idle", "Launches", "Line"].map((title) => el("th.number", {scope: "col"}, title));
  const aside = report.summary.host_samples > 0 ? "The host's long work is placed by samples, and the rest at the next call"
    : "Idle time includes the host's work on the way to a line";
  return section("source", "Source", aside,
    el("div.card.scrolls", el("table.rows.listing", el("thead", el("tr", heads, el("th", {scope: "col"}, "Source"))),
      linesByFile(lines).map(bodyOf),
      rest.count > 0 && el("tfoot", row(rest, null, counted(rest.count, "cheaper line"))))));
}
