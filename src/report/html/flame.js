// The flame graph of the GPU's work or of its idle time. Callers are above what they call.

const FLAME = {row: 22, leastShare: 0.002, leastFolded: 4};
const FLAME_MEASURES = [["gpu_ns", "GPU work"], ["idle_ns", "GPU idle"]];
const FLAME_KINDS = {
  user: "your code", package: "a package's function", call: "kernel, operator or call", rest: "too small to show"};
const FLAME_KEYS = [["↑ ↓", "caller, callee"], ["← →", "neighbour"], ["Enter", "zoom in"], ["Esc", "zoom out"],
  ["0", "all"]];

class Flame {
  constructor(report) {
    const totals = totalsOf(report);
    const shared = sharedDepth(report.stacks.map(pathOf));
    Object.assign(this, {report, skipped: shared >= FLAME.leastFolded ? shared : 0});
    this.toggles = FLAME_MEASURES.map((measure) => button(`${measure[1]}, ${inWords(totals[measure[0]])}`,
      () => this.show(measure), {disabled: totals[measure[0]] === 0}));
    const unfold = ({target}) => {
      this.skipped = shared - this.skipped;
      target.setAttribute("aria-pressed", this.skipped === 0);
      this.show(this.measure);
    };
    this.canvas = el("div", {"aria-hidden": "true"});
    this.scroller = el("div.frames", {
      tabindex: 0, role: "application", "aria-label": "Flame graph", "aria-describedby": "flame-keys",
      keydown: (event) => this.press(event),
    }, this.canvas);
    this.picked = el("div.picked", {"aria-live": "polite"});
    this.tip = el("div.tip", {hidden: true});
    this.node = el("div.card.flame",
      el("div.tools", this.toggles, el("span.spacer"),
        this.skipped > 0 && button(`${shared} outer frames`, unfold,
          {"aria-pressed": "false", title: "Show the callers that all stacks share"}),
        button("Whole graph", () => this.zoom(this.root))),
      this.scroller, this.picked,
      el("footer",
        el("div.legend", Object.entries(FLAME_KINDS).map(([kind, name]) =>
          el("span", el(`i.swatch.of-${kind}`), name))),
        el("div.legend", {id: "flame-keys"}, FLAME_KEYS.map(([key, does]) => el("span", el("kbd", key), does)))),
      this.tip);
    this.show(FLAME_MEASURES.find(([field]) => totals[field] > 0));
  }

  show(measure) {
    const [field, name] = (this.measure = measure);
    this.toggles.forEach((toggle, i) => toggle.setAttribute("aria-pressed", FLAME_MEASURES[i] === measure));
    this.node.classList.toggle("of-idle", field === "idle_ns");
    this.root = flameTree(this.report, field, `All ${name}`, this.skipped);
    this.rows = [];
    for (let row = [this.root]; row.length > 0; row = row.flatMap((node) => node.children)) this.rows.push(row);
    this.canvas.style.height = `${this.rows.length * FLAME.row}px`;
    this.zoom(this.root);
  }

  zoom(node, selected = node) {
    this.zoomed = node;
    this.select(selected);
  }

  select(node) {
    this.selected = node;
    this.tip.hidden = true;
    this.draw();
    refill(this.picked, this.describe(node));
    const top = node.depth * FLAME.row;
    this.scroller.scrollTop = clamp(this.scroller.scrollTop, top + 2 * FLAME.row - this.scroller.clientHeight, top);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const {selected, zoomed} = this;
    const inView = (node) => node.start >= zoomed.start && node.start < zoomed.start + zoomed.time;
    const row = this.rows[selected.depth];
    const go = (node) => node && (node.depth < zoomed.depth ? this.zoom(node) : inView(node) && this.select(node));
    const action = {
      ArrowUp: () => go(selected.parent),
      ArrowDown: () => go(selected.children[0]),
      ArrowLeft: () => go(row[row.indexOf(selected) - 1]),
      ArrowRight: () => go(row[row.indexOf(selected) + 1]),
      Enter: () => this.zoom(selected),
      Escape: () => this.zoom(zoomed.parent ?? zoomed, selected),
      0: () => this.zoom(this.root, selected),
    }[event.key];
    if (action) event.preventDefault(), action();
  }

  // Neighbours that are too narrow to tell apart become one box, which leads to the widest of them.
  draw() {
    const {zoomed, selected} = this;
    const boxes = [];
    const add = (node) => {
      boxes.push(this.box(node));
      const narrow = node.children.filter((child) => child.kind !== "rest" && this.isNarrow(child));
      node.children.filter((child) => child.kind === "rest" || !this.isNarrow(child)).forEach(add);
      if (narrow.length === 1) boxes.push(this.box(narrow[0]));
      if (narrow.length < 2) return;
      const time = narrow.reduce((sum, child) => sum + child.time, 0);
      const name = counted(narrow.length, "narrow frame");
      boxes.push(this.box({...narrow[0], kind: "rest", name, time}, narrow[0]));
    };
    for (let node = zoomed.parent; node; node = node.parent) boxes.unshift(this.box(node));
    add(zoomed);
    if (!boxes.some((box) => box.hasAttribute("aria-current"))) boxes.push(this.box(selected));
    refill(this.canvas, boxes);
  }

  isNarrow(node) { return node.time < this.zoomed.time * FLAME.leastShare; }

  box(node, target = node) {
    const {zoomed} = this;
    const isAbove = node.depth < zoomed.depth;
    const box = el(`div.frame.of-${node.kind}${isAbove ? ".above" : ""}`, {
      "aria-current": node === this.selected && "true",
      click: () => this.zoom(target),
      pointermove: (event) => this.hover(node, event),
      pointerleave: () => (this.tip.hidden = true),
    }, el("span", node.kind === "user" ? labelOfFrame(node.frame) : node.name));
    return styled(box, {
      top: `${node.depth * FLAME.row}px`,
      left: `${isAbove ? 0 : ((node.start - zoomed.start) / zoomed.time) * 100}%`,
      width: `${isAbove ? 100 : (node.time / zoomed.time) * 100}%`,
    });
  }

  hover(node, event) {
    const figures = `${inWords(node.time)} · ${percent(node.time / this.root.time)} of all ${this.measure[1]}`;
    this.tip.hidden = false;
    besidePointer(refill(this.tip, el("strong", node.name), el("div.muted", figures)), event);
  }

  // A stack with no idle time is not in that graph, so only the graph of work can count launches.
  describe({name, kind, frame, parent, time, launches}) {
    const line = frame?.exact_line &&
      this.report.lines.find((each) => each.file === frame.file && each.line === frame.line);
    return facts([
      ["Selected", el("strong", name)],
      [this.measure[1], inWords(time)],
      ["Of all", percent(time / this.root.time)],
      ["Of its caller", parent?.parent && percent(time / parent.time)],
      ["Launches", this.measure[0] === "gpu_ns" && launches > 0 && withCommas(launches)],
      ["Kind", kind !== "rest" && FLAME_KINDS[kind]],
      ["Source", line?.source && el("code", line.source.trim())],
    ]);
  }
}

function flameSection(report) {
  const {gpu_ns: work, idle_ns: idle} = totalsOf(report);
  if (work + idle === 0) return null;
  // Busy time counts overlapping work once and a stack's time does not, so the difference is a lower bound.
  const busy = report.summary.gpu_time?.busy_ns ?? 0;
  const unplaced = busy - work > busy * LEAST_NAMED_SHARE &&
    el("p.muted.remark", `At least ${inWords(busy - work)} of GPU work has no recorded call, and is in no stack.`);
  const aside = `The whole run by call stack${report.summary.processes > 1 ? ", summed over the processes" : ""}`;
  return section("flame-graph", "Flame graph", aside, new Flame(report).node, unplaced);
}
