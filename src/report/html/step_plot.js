// The length of each step in order, which shows drift and spikes.

const STEP_PLOT = {left: 56, right: 48, top: 8, height: 84, mostDots: 120};

// From zero, so that noise does not look like drift. Logarithmic where spikes would flatten the other steps.
function stepScale(lengths, median) {
  const [least, most] = [Math.max(Math.min(...lengths), 1), Math.max(...lengths, 1)];
  if (most <= 10 * median) {
    const step = roundStep(most / 4);
    const ticks = Array.from({length: Math.ceil(most / step) + 1}, (_, i) => i * step);
    return {share: (ns) => ns / ticks.at(-1), ticks: ticks.map((tick) => [tick, toStep(tick, step)])};
  }
  const [low, high] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
  const ticks = Array.from({length: high - low + 1}, (_, i) => 10 ** (low + i));
  return {
    share: (ns) => (Math.log10(Math.max(ns, 1)) - low) / (high - low || 1),
    ticks: ticks.map((tick) => [tick, toStep(tick, tick)]),
    isLog: true,
  };
}

function stepPlot({lengths_ns: lengths, median_ns: median, count, remarks}) {
  if (lengths.length < 2) return null;
  const {left, top, height, mostDots} = STEP_PLOT;
  const right = PLOT.width - STEP_PLOT.right;
  const scale = stepScale(lengths, median);
  const y = (ns) => top + height * (1 - scale.share(ns));
  const points = lengths.map((ns, i) => [left + ((right - left) * i) / (lengths.length - 1), y(ns)]);
  const across = (kind, ns) => svg(`line.${kind}`, {x1: left, x2: right, y1: y(ns), y2: y(ns)});
  const which = lengths.length < count ? `An even sample of ${withCommas(lengths.length)} steps` : "Each step";
  const caption = `${which}, in order${scale.isLog ? ", on a logarithmic axis" : ""}`;
  const bottom = top + height + 14;
  return el("div.scrolls", svg("svg.plot.steps",
    {viewBox: `0 0 ${PLOT.width} ${bottom + 4}`, role: "img", "aria-label": `${caption}. ${remarks}`},
    scale.ticks.map(([ns, text]) => [across("grid", ns), svg("text.tick.side", {x: left - 6, y: y(ns) + 3}, text)]),
    svg("polyline.lengths", {points: points.map((point) => point.map((each) => each.toFixed(1))).join(" ")}),
    points.length <= mostDots &&
      points.map(([cx, cy], i) => svg("circle.step", {cx, cy, r: 2.5}, svg("title", inWords(lengths[i])))),
    across("median", median), svg("text.tick.side", {x: PLOT.width - 2, y: y(median) + 3}, "median"),
    svg("text.tick", {x: left, y: bottom}, "1"), svg("text.tick", {x: (left + right) / 2, y: bottom}, caption),
    svg("text.tick", {x: right, y: bottom}, withCommas(count))));
}
