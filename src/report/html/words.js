// Numbers as the text report writes them.

const UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];
const unitOf = (ns) => UNITS.find(([size]) => Math.abs(ns) >= size * 0.9995) ?? UNITS.at(-1);

function inWords(ns) {
  if (ns == null) return null;
  const [size, unit] = unitOf(ns);
  return `${(ns / size).toFixed(size > 1 && Math.abs(ns / size) < 99.95 ? 1 : 0)} ${unit}`;
}

// Four digits, for times that were measured to be compared.
function precisely(ns) {
  if (ns == null) return null;
  const [size, unit] = unitOf(ns);
  return `${size > 1 && ns < 1e13 ? (ns / size).toPrecision(4) : Math.round(ns / size)} ${unit}`;
}

// With as many digits as tell two times `step` apart.
function toStep(ns, step) {
  if (ns === 0) return "0";
  const [size, unit] = unitOf(ns);
  return `${(ns / size).toFixed(clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, 9))} ${unit}`;
}

// The least of 1, 2, 5, 10, 20... that is no less than `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

// Three digits and a decimal prefix: "4.19 MB".
function withPrefix(value, unit) {
  const power = clamp(Math.floor(Math.log10(value / 0.9995) / 3), 0, 5);
  return `${Number((value / 1000 ** power).toPrecision(3))} ${["", "k", "M", "G", "T", "P"][power]}${unit}`;
}

const withCommas = (number) => number?.toLocaleString("en-US");
const counted = (count, one, many = `${one}s`) => `${withCommas(count)} ${count === 1 ? one : many}`;
const percent = (share) => (share == null ? null : `${(share * 100).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`);
const interval = (ends, write) => ends && `${write(ends[0])} to ${write(ends[1])}`;
const product = (sizes) => sizes[0] * sizes[1] * sizes[2];

function dimensions(sizes) {
  return sizes && product(sizes) > 0 ? sizes.slice(0, sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1).join("×") : null;
}

const shapeInWords = (of) => dimensions(of.grid) && `<<<${dimensions(of.grid)}, ${dimensions(of.block)}>>>`;
const fileName = (path) => path.split("/").at(-1);
const lineOf = (of) => (of.file && of.line ? `${fileName(of.file)}:${of.line}` : of.place);
