// One process's bars, in flat arrays, and the rows in which they are drawn. A bar is an index, and NONE is no bar.

const NONE = -1;
const MOST_ROWS = {ranges: 64, calls: 4, timers: 6, missed: 2, samples: 1, overhead: 1, stream: 16};

// The first index from `low` on whose value is above `limit`.
function firstAbove(sorted, limit, low = 0) {
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Bars that do not overlap, so both their starts and their ends are sorted and a pixel's bars can be found by search.
// A lane's last row takes what fits nowhere, and shows of each such bar the part that sticks out.
class Row {
  constructor(bars, lane, depth, members) {
    Object.assign(this, {lane, depth, members: Int32Array.from(members)});
    this.from = new Float64Array(members.length);
    this.to = new Float64Array(members.length);
    this.before = new Float64Array(members.length + 1);  // the length of all earlier bars
    for (let i = 0, reach = 0; i < members.length; ++i) {
      this.from[i] = Math.max(bars.start[members[i]], reach);
      this.to[i] = reach = Math.max(bars.end[members[i]], reach);
      this.before[i + 1] = this.before[i] + this.to[i] - this.from[i];
    }
  }

  // The bar nearest to a time, and how far off it is.
  nearest(time) {
    const next = Math.min(firstAbove(this.to, time), this.members.length - 1);
    const distance = (i) => Math.max(this.from[i] - time, time - this.to[i], 0);
    const i = next > 0 && distance(next - 1) < distance(next) ? next - 1 : next;
    return [this.members[i], distance(i)];
  }

  // The bar `steps` places after one of this row, or as far as the row goes.
  after(bar, steps) {
    return this.members[clamp(firstAbove(this.members, bar) - 1 + steps, 0, this.members.length - 1)];
  }
}

class Bars {
  constructor(process) {
    const text = (index) => (index == null ? null : visible(process.texts[index]));
    this.labels = process.labels.map(([kind, name, signature, detail, place, grid, block]) =>
      ({kind, name: text(name), signature: text(signature), detail: text(detail), place: text(place), grid, block}));
    this.lanes = process.lanes;
    this.count = process.count;
    this.unpack(atob(process.bars));
    this.arrange();
  }

  // The reverse of `packed` in html.cpp.
  unpack(bytes) {
    let at = 0;
    const next = () => {
      for (let number = 0, scale = 1; ; scale *= 128) {
        const byte = bytes.charCodeAt(at++);
        number += (byte & 127) * scale;
        if (!(byte & 128)) return number;
      }
    };
    [this.start, this.end] = [0, 0].map(() => new Float64Array(this.count));
    [this.lane, this.label, this.link] = [0, 0, 0].map(() => new Int32Array(this.count));
    const [lastStart, lastLink] = [0, 0].map(() => new Float64Array(this.lanes.length));
    this.length = 1;
    for (let bar = 0; bar < this.count; ++bar) {
      const lane = (this.lane[bar] = next());
      this.label[bar] = next();
      this.start[bar] = lastStart[lane] += next();
      this.end[bar] = this.start[bar] + next();
      const step = next();
      this.link[bar] = step === 0 ? NONE : (lastLink[lane] += step % 2 ? (step - 1) / 2 : -step / 2);
      this.length = Math.max(this.length, this.end[bar]);
    }
  }

  // Each bar takes the first row of its lane that is free, which puts a nested range under its parent.
  arrange() {
    const stacks = this.lanes.map(() => ({ends: [], rows: [], failed: []}));
    this.depth = new Uint8Array(this.count);
    this.work = new Int32Array(this.count).fill(NONE);  // for a call, the first GPU work that it submitted
    for (let bar = 0; bar < this.count; ++bar) {
      const {ends, rows, failed} = stacks[this.lane[bar]];
      const kind = this.lanes[this.lane[bar]].kind;
      let depth = 0;
      while (depth < MOST_ROWS[kind] - 1 && ends[depth] > this.start[bar]) ++depth;
      ends[depth] = this.end[bar];
      (rows[depth] ??= []).push(bar);
      this.depth[bar] = depth;
      if (this.labelOf(bar).kind === "failed-call") failed.push(bar);
      if (kind === "stream" && this.link[bar] !== NONE && this.work[this.link[bar]] === NONE) {
        this.work[this.link[bar]] = bar;
      }
    }
    this.rowsOfLane =
      stacks.map(({rows}, i) => rows.map((members, depth) => new Row(this, this.lanes[i], depth, members)));
    this.rows = this.rowsOfLane.flat();
    this.firstWork = this.rows.filter((row) => row.lane.kind === "stream")
      .reduce((first, row) => Math.min(first ?? Infinity, row.from[0]), null) ?? 0;
    // One failed call among thousands in a pixel must still show, so these are drawn again on top.
    stacks.forEach(({failed}, i) => {
      if (failed.length > 0) this.rowsOfLane[i][0].failed = new Row(this, this.lanes[i], 0, failed);
    });
  }

  labelOf(bar) { return this.labels[this.label[bar]]; }
  rowOf(bar) { return this.rowsOfLane[this.lane[bar]][this.depth[bar]]; }
  isWork(bar) { return this.lanes[this.lane[bar]].kind === "stream"; }
  isTimer(bar) { return this.lanes[this.lane[bar]].kind === "timers"; }

  // The bars that explain this one, each as [how, bar].
  related(bar) {
    const link = this.link[bar];
    const found = [];
    if (link !== NONE) {
      const kind = this.labelOf(bar).kind;
      if (this.labelOf(link).kind === "missed") found.push(["Missed", this.link[link]]);
      else if (this.isTimer(bar)) found.push(["Includes", link]);
      else found.push([this.isWork(bar) ? "Submitted by" : kind === "missed" ? "Missed" : "Waited for", link]);
    }
    if (this.work[bar] !== NONE && this.work[bar] !== link) found.push(["Ran as", this.work[bar]]);
    return found;
  }

  // A bar, what explains it, and the calls that submitted those.
  story(bar) {
    const all = [bar, this.link[bar], ...this.related(bar).map(([, other]) => other)].filter((each) => each !== NONE);
    const calls = all.filter((each) => this.isWork(each) && this.link[each] !== NONE).map((each) => this.link[each]);
    return [...new Set([...all, ...calls])];
  }

  // For each label, whether it passes the test.
  marked(test) { return Uint8Array.from(this.labels, test); }

  longest(marks) {
    let best = NONE;
    for (let bar = 0, most = -1; bar < this.count; ++bar) {
      if (marks[this.label[bar]] && this.end[bar] - this.start[bar] > most) {
        [best, most] = [bar, this.end[bar] - this.start[bar]];
      }
    }
    return best;
  }

  // The marked bar that starts next after `from` (or before it, if `direction` is -1), going round at the end.
  nextMarked(marks, from, direction) {
    const precedes = (a, b) => direction * (this.start[a] - this.start[b] || a - b) < 0;
    let [first, next] = [NONE, NONE];
    for (let bar = 0; bar < this.count; ++bar) {
      if (!marks[this.label[bar]]) continue;
      if (first === NONE || precedes(bar, first)) first = bar;
      if (from !== NONE && precedes(from, bar) && (next === NONE || precedes(bar, next))) next = bar;
    }
    return next === NONE ? first : next;
  }
}
