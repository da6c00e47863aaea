// Draws a view. The work depends on the number of pixels and hardly on the number of bars: see `paintRow`.

const KERNEL_SHADES = 5;
const LEAST_ARROW_SPACING = 9;

// The style sheet has the colours, so that a theme is stated once.
function readPalette() {
  const style = getComputedStyle(document.documentElement);
  const names = ["card", "text", "muted", "line", "stripe", "accent", "error", "warning", "note", "bar-text", "arrow",
    "call", "submission", "wait", "failed-call", "copy", "memset", "range", "timer", "wrong-timer", "missed",
    "overhead", "sample", "font", "busy", ...Array.from({length: KERNEL_SHADES}, (_, i) => `kernel-${i}`)];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
}

// Neighbouring kernels differ in shade, and one kernel always has the same.
function colourName(label) {
  if (label.kind !== "kernel") return label.kind;
  let hash = 0;
  for (const character of label.name) hash = (hash * 31 + character.codePointAt(0)) % 9973;
  return `kernel-${hash % KERNEL_SHADES}`;
}

// A context whose units are CSS pixels, on a canvas that has one pixel for each of the screen's.
function sharpContext(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, {width: across, height: down});
  const pen = canvas.getContext("2d", {alpha: false});
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return pen;
}

class Painter {
  constructor(canvas, view, palette) {
    Object.assign(this, {view, palette, bars: view.bars, pen: sharpContext(canvas, view.width, view.height)});
    this.rectangles = 0;
  }

  paint(pins) {
    const {pen, view} = this;
    pen.textBaseline = "middle";
    pen.font = `11px ${this.palette.font}`;
    this.characterWidth = pen.measureText("launch_kernel").width / 13;
    this.box("card", 0, 0, view.width, view.height);
    const rows = view.rows.filter((row) => view.y(row) + ROW > AXIS && view.y(row) < view.height);
    for (const owner of view.owners) this.box("stripe", 0, owner.top - view.scroll, view.width, OWNER - 3);
    const ticks = this.ticks();
    for (const {x} of ticks) this.box("line", x, AXIS, 1, view.height, 0.6);
    this.paintTimerBand();
    for (const row of rows) this.paintRow(row);
    for (const row of rows) if (row.failed) this.paintRow(row.failed, view.y(row), 1);
    for (const row of rows) this.paintArrows(row);
    this.paintSelection();
    this.paintPins(pins);
    this.paintGutter(rows);
    this.paintAxis(ticks);
    this.paintMeasure();
  }

  box(colour, x, y, width, height, alpha = 1) {
    if (this.colour !== colour) this.pen.fillStyle = this.palette[(this.colour = colour)];
    this.pen.globalAlpha = alpha;
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
    ++this.rectangles;
  }

  write(colour, text, x, y, room = Infinity) {
    const fits = Math.floor(room / this.characterWidth);
    if (fits < 3) return;
    this.pen.fillStyle = this.palette[(this.colour = colour)];
    this.pen.fillText(text.length > fits ? `${text.slice(0, fits - 1)}…` : text, x, y, Math.min(room, 1e4));
  }

  // A canvas misdraws far outside its edges.
  x(time) { return clamp(this.view.x(time), GUTTER - 4, this.view.width + 4); }

  // A bar of two pixels or more is drawn alone. All that start in one pixel otherwise become one column, which is as
  // strong as they are busy. A search skips over them, and neighbouring columns that look alike become one rectangle.
  paintRow(row, top = this.view.y(row), faintest = 0.55) {
    const {view} = this;
    const {from, to, before} = row;
    const scale = view.scale;
    let run = null;
    const flush = () => run && this.box(run.colour, run.x, top + 2, run.width, ROW - 4, run.alpha);
    for (let i = firstAbove(to, view.start); i < from.length && from[i] <= view.end; ) {
      if ((to[i] - from[i]) * scale >= 2) {
        this.paintBar(row.members[i], this.x(from[i]), this.x(to[i]), top);
        ++i;
        continue;
      }
      const x = Math.floor(view.x(from[i]));
      let end = firstAbove(from, view.time(x + 1), i + 1);
      if (end - 1 > i && (to[end - 1] - from[end - 1]) * scale >= 2) --end;
      const bar = row.members[this.typical(row, i, end)];
      const busy = Math.min((before[end] - before[i]) * scale, 1);
      const alpha = this.isDimmed(bar) ? 0.12 : faintest + ((1 - faintest) * Math.round(busy * 6)) / 6;
      const colour = this.colourOf(bar);
      const width = Math.max(Math.round(view.x(to[end - 1])) - x, 1);
      if (run?.colour === colour && run.alpha === alpha && run.x + run.width >= x) {
        run.width = x + width - run.x;
      } else {
        flush();
        run = {colour, alpha, x, width};
      }
      i = end;
    }
    flush();
  }

  // Of the bars from `first` up to `end`, the one that holds the middle of their time, so that a column tends to take
  // the colour that fills most of it. A search's match among the first few comes before that.
  typical(row, first, end) {
    for (let i = first; this.view.marks && i < Math.min(end, first + 64); ++i) {
      if (!this.isDimmed(row.members[i])) return i;
    }
    return clamp(firstAbove(row.before, (row.before[first] + row.before[end]) / 2, first) - 1, first, end - 1);
  }

  isDimmed(bar) { return this.view.marks !== null && !this.view.marks[this.bars.label[bar]]; }
  colourOf(bar) { return (this.bars.labelOf(bar).colour ??= colourName(this.bars.labelOf(bar))); }

  paintBar(bar, left, right, top) {
    const dimmed = this.isDimmed(bar);
    const label = this.bars.labelOf(bar);
    const gap = right - left > 4 ? 0.75 : 0;
    this.box(this.colourOf(bar), left, top + 2, right - left - gap, ROW - 4, dimmed ? 0.15 : 1);
    if (right - left < 28) return;
    const start = Math.max(left, GUTTER) + 5;
    const room = Math.min(right, this.view.width) - start - 4;
    const whole = `${label.name}  ${inWords(this.bars.end[bar] - this.bars.start[bar])}`;
    const text = whole.length * this.characterWidth <= room ? whole : label.name;
    this.write(dimmed ? "muted" : "bar-text", text, start, top + ROW / 2 + 0.5, room);
  }

  // Arrows are left out where they would be too dense to follow.
  paintArrows(row) {
    const {view} = this;
    if (!["stream", "calls", "missed"].includes(row.lane.kind)) return;
    const [first, end] = [firstAbove(row.to, view.start), firstAbove(row.from, view.end)];
    if ((end - first) * LEAST_ARROW_SPACING > view.width - GUTTER) return;
    for (let i = first, last = -Infinity; i < end; ++i) {
      const bar = row.members[i];
      const x = view.x(this.bars.start[bar]);
      if (this.bars.link[bar] === NONE || x - last < 4 || this.isDimmed(bar)) continue;
      this.paintLink(bar, false);
      last = x;
    }
  }

  // From a call to its work; from work's end to the end of the wait for it, or of the time by which a timer missed it.
  paintLink(bar, strong) {
    const {bars} = this;
    const other = bars.link[bar];
    const kind = bars.labelOf(bar).kind;
    if (other === NONE || bars.labelOf(other).kind === "missed") return;
    if (bars.isWork(bar)) {
      const left = Math.min(bars.end[other], Math.max(bars.start[other], bars.start[bar]));
      if (strong || left >= this.view.start - this.view.span) {
        this.arrow(strong ? "text" : "arrow", other, left, bar, bars.start[bar], strong, []);
      }
    } else if (bars.isWork(other)) {
      const arrives = bars.isTimer(bar) ? bars.end[other] : bars.end[bar];
      if (strong || bars.end[other] >= this.view.start) {
        const colour = kind === "missed" || bars.isTimer(bar) ? "error" : "warning";
        this.arrow(colour, other, bars.end[other], bar, arrives, strong, [4, 3]);
      }
    }
  }

  arrow(colour, fromBar, fromTime, toBar, toTime, strong, dashes) {
    const {pen, view} = this;
    const [fromTop, toTop] = [fromBar, toBar].map((bar) => view.y(this.bars.rowOf(bar)));
    const down = toTop > fromTop ? 1 : -1;
    const [x0, x1] = [fromTime, toTime].map((time) => clamp(view.x(time), -view.width, 2 * view.width));
    const [y0, y1] = [fromTop + ROW / 2 + down * (ROW / 2 - 2), toTop + ROW / 2 - down * (ROW / 2 - 2)];
    pen.strokeStyle = pen.fillStyle = this.palette[(this.colour = colour)];
    pen.lineWidth = strong ? 1.5 : 1;
    pen.setLineDash(dashes);
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1 - down * 5);
    pen.stroke();
    pen.setLineDash([]);
    pen.beginPath();
    for (const [dx, dy] of [[0, 0], [-3, -6], [3, -6]]) pen.lineTo(x1 + dx, y1 + down * dy);
    pen.fill();
  }

  // A selected timer is shaded through every lane, and so is the time that it missed, or that belongs to earlier work.
  paintTimerBand() {
    const {bars, view} = this;
    if (view.selected === NONE) return;
    for (const bar of bars.story(view.selected)) {
      const missed = bars.labelOf(bar).kind === "missed";
      if (!missed && !bars.isTimer(bar)) continue;
      const [left, right] = [this.x(bars.start[bar]), this.x(bars.end[bar])];
      this.box(missed ? "error" : "accent", left, AXIS, right - left, view.height, missed ? 0.1 : 0.07);
      if (missed) continue;
      for (const x of [left, right]) this.box("accent", Math.round(x), AXIS, 1, view.height, 0.6);
      if (bars.link[bar] !== NONE && bars.isWork(bars.link[bar])) {
        this.box("error", left, AXIS, clamp(this.x(bars.end[bars.link[bar]]), left, right) - left, view.height, 0.1);
      }
    }
  }

  paintSelection() {
    const {bars, pen, view} = this;
    if (view.selected === NONE) return;
    for (const bar of bars.story(view.selected)) {
      const [left, right, top] = [this.x(bars.start[bar]), this.x(bars.end[bar]), view.y(bars.rowOf(bar))];
      this.paintBar(bar, left, Math.max(right, left + 2), top);
      this.paintLink(bar, true);
      pen.strokeStyle = this.palette.text;
      pen.lineWidth = bar === view.selected ? 2 : 1;
      pen.strokeRect(left, top + 1.5, Math.max(right - left, 2), ROW - 3);
    }
  }

  // Each finding's number, at the start of its bar.
  paintPins(pins) {
    const {pen, view} = this;
    pen.textAlign = "center";
    for (const {bar, number, severity} of pins.toReversed()) {
      if (this.bars.end[bar] < view.start || this.bars.start[bar] > view.end) continue;
      const [x, y] = [Math.max(this.x(this.bars.start[bar]) - 4, GUTTER + 8), view.y(this.bars.rowOf(bar))];
      pen.fillStyle = this.palette[(this.colour = severity)];
      pen.beginPath();
      pen.arc(x, y, 7.5, 0, 2 * Math.PI);
      pen.fill();
      this.write("card", String(number), x, y + 0.5);
    }
    pen.textAlign = "left";
  }

  paintGutter(rows) {
    const {pen, view} = this;
    this.box("card", 0, 0, GUTTER, view.height);
    this.box("line", GUTTER - 1, 0, 1, view.height);
    for (const row of rows) {
      if (row.depth === 0) this.write("muted", row.lane.name, 20, view.y(row) + ROW / 2, GUTTER - 24);
    }
    pen.font = `bold 11px ${this.palette.font}`;
    for (const {name, top} of view.owners) {
      this.box("stripe", 0, top - view.scroll, GUTTER - 1, OWNER - 3);
      this.write("text", name, 10, top - view.scroll + OWNER / 2 - 1, GUTTER - 14);
    }
    pen.font = `11px ${this.palette.font}`;
  }

  // Far into a run, ticks count from a round time, which the corner gives.
  ticks() {
    const {view} = this;
    const step = Math.max(roundStep(90 / view.scale), 1);
    const coarse = 10 ** Math.ceil(Math.log10(view.span));
    this.base = view.start > 10 * view.span ? Math.floor(view.start / coarse) * coarse : 0;
    this.corner = this.base > 0 ? `${toStep(this.base, coarse)} +` : "";
    const ticks = [];
    for (let time = Math.ceil(Math.max(view.start, 0) / step) * step; time < view.end; time += step) {
      ticks.push({x: Math.round(view.x(time)), text: toStep(time - this.base, step)});
    }
    return ticks;
  }

  paintAxis(ticks) {
    this.box("card", 0, 0, this.view.width, AXIS);
    this.box("line", 0, AXIS - 1, this.view.width, 1);
    this.write("muted", this.corner, 10, AXIS / 2);
    for (const {x, text} of ticks) {
      this.box("line", x, 6, 1, AXIS - 6);
      this.write("muted", text, x + 5, AXIS / 2);
    }
  }

  paintMeasure() {
    const {measured, height, width} = this.view;
    if (!measured) return;
    const [left, right] = measured.map((time) => Math.max(this.x(time), GUTTER)).sort((a, b) => a - b);
    this.box("accent", left, 0, right - left, height, 0.15);
    const x = clamp((left + right) / 2 - 36, GUTTER, width - 72);
    this.box("accent", x, 3, 72, AXIS - 7);
    this.write("card", precisely(Math.abs(measured[1] - measured[0])), x + 8, AXIS / 2);
  }
}
