// A bar in words: under the timeline for the selected one, which a screen reader speaks, and beside the pointer.

function barFacts(bars, bar) {
  const label = bars.labelOf(bar);
  const lane = bars.rowOf(bar).lane;
  const call = bars.isWork(bar) ? bars.link[bar] : NONE;
  const length = label.kind === "missed" ? "Missed by" : bars.isTimer(bar) ? "Length" : "Took";
  return [
    [length, precisely(bars.end[bar] - bars.start[bar])],
    ["Began at", toStep(bars.start[bar], 100)],
    ["Queued for", call !== NONE && inWords(Math.max(bars.start[bar] - bars.end[call], 0))],
    ["Shape", shapeInWords(label)],
    ["Detail", label.detail],
    ["Place", label.place],
    ["On", `${lane.owner}, ${lane.name}`],
  ];
}

function describeBar(bars, bar, select) {
  const {name, signature} = bars.labelOf(bar);
  const links = bars.related(bar).map(([how, other]) =>
    [how, button(bars.labelOf(other).name, () => select(other), {class: "link"})]);
  return [
    facts([["Selected", el("strong", name)], ...barFacts(bars, bar), ...links]),
    signature && signature !== name && el("code.signature", signature),
  ];
}

function tipOf(bars, bar) {
  const label = bars.labelOf(bar);
  const parts = [precisely(bars.end[bar] - bars.start[bar]), shapeInWords(label), label.detail, label.place];
  return [el("strong", label.name), el("div.muted", parts.filter(Boolean).join(" · "))];
}

const LEGEND = [["submission", "launch or copy call"], ["wait", "wait"], ["call", "other call"], ["kernel-0", "kernel"],
  ["copy", "copy"], ["memset", "memset"], ["range", "range"], ["timer", "timer"], ["wrong-timer", "wrong timer"],
  ["missed", "missed by"], ["failed-call", "failed call"], ["overhead", "overhead"], ["sample", "host, sampled"]];

function swatch(colour) {
  const node = el("i.swatch");
  node.style.background = `var(--${colour})`;
  return node;
}

function legendOf(bars) {
  const kinds = new Set(bars.labels.map(({kind}) => (kind === "kernel" ? "kernel-0" : kind)));
  return LEGEND.filter(([kind]) => kinds.has(kind)).map(([kind, name]) => el("span", swatch(kind), name));
}
