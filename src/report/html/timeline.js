// The timeline's part of the page. It shows one process at a time, and unpacks each when it is first shown.

// How many calls before and after its own it takes to see what a finding means.
const NEIGHBOURS = {"launch-bound": [0, 30], "gpu-starved": [0, 8], "hidden-sync": [0, 3], "missing-sync": [1, 0],
  "redundant-sync": [0, 2], "launch-failed": [0, 1], "kernel-crashed": [0, 3]};

class Timeline {
  // `onFinding(index)` is told which finding is shown, or NONE.
  constructor(processes, findings, onFinding) {
    Object.assign(this, {processes, findings, onFinding, views: [], finding: NONE, palette: readPalette()});
    this.canvas = el("canvas");
    this.overview = new Overview(() => this.view, (start, end) => this.repaint(this.view.show(start, end)));
    this.content = el("div", this.canvas);
    this.scroller = el("div.lanes", {
      tabindex: 0, role: "application", "aria-label": "Timeline", "aria-describedby": "keys",
      scroll: () => this.repaint(),
    }, this.content);
    this.caption = el("div.caption", {hidden: findings.length === 0});
    this.inspector = el("div.inspector", {"aria-live": "polite"});
    this.legend = el("div.legend");
    this.tip = el("div.tip", {hidden: true});
    const keys = el("div.legend", {id: "keys"}, KEY_HELP.map(([key, does]) => el("span", el("kbd", key), does)));
    this.node = el("div.card.timeline", this.toolbar(), this.caption, this.overview.canvas, this.scroller,
      this.inspector, el("footer", this.legend, keys), this.tip);
    this.showProcess(0);
    listenToKeys(this), listenToWheel(this), listenToPointer(this);
    new ResizeObserver(() => this.paint()).observe(this.scroller);
    addEventListener("theme", () => this.repaint((this.palette = readPalette())));
  }

  toolbar() {
    const does = (key) => () => this.repaint(keyAction(this, key)());
    this.chooser = el("select", {"aria-label": "Process", change: () => this.showProcess(this.chooser.selectedIndex)},
      this.processes.map((process) => el("option", process.name)));
    this.search = el("input", {
      type: "search", placeholder: "Find a name or line", "aria-label": "Find in the timeline",
      input: () => this.mark(),
      keydown: (event) => event.key === "Enter" && this.nextMatch(event.shiftKey ? -1 : 1),
    });
    this.folder = button("All levels", () => this.unfold(!this.view.unfolded), {title: "Show every nested range"});
    return el("div.tools", this.processes.length > 1 ? this.chooser : el("span.muted", this.processes[0].name),
      el("span.spacer"), this.search, this.folder, button("−", does("s"), {"aria-label": "Zoom out"}),
      button("+", does("w"), {"aria-label": "Zoom in"}), button("Whole run", does("0")));
  }

  showProcess(index) {
    this.view = this.views[index] ??= new View(new Bars(this.processes[index]));
    this.process = this.chooser.selectedIndex = index;
    this.pins = this.findings.map((finding, i) => ({...finding, number: i + 1}))
      .filter((finding) => finding.process === index && finding.bar !== null);
    this.folder.hidden = !this.view.bars.rows.some((row) => row.lane.kind === "ranges" && row.depth >= FOLDED_DEPTH);
    refill(this.legend, legendOf(this.view.bars));
    this.unfold(this.view.unfolded);
    this.mark();
    this.select(this.view.selected);
  }

  unfold(unfolded) {
    this.view.unfolded = unfolded;
    this.view.layOut();
    this.folder.setAttribute("aria-pressed", unfolded);
    this.content.style.height = `${this.view.fullHeight}px`;
    this.repaint();
  }

  mark() {
    const wanted = this.search.value.toLowerCase();
    const holds = (label) =>
      [label.name, label.place, label.detail].some((text) => text?.toLowerCase().includes(wanted));
    this.view.marks = wanted ? this.view.bars.marked(holds) : null;
    this.repaint();
  }

  nextMatch(direction) {
    const {bars, marks, selected} = this.view;
    const bar = marks ? bars.nextMarked(marks, selected, direction) : NONE;
    if (bar === NONE) return refill(this.inspector, el("span.muted", "Nothing in this process has that name."));
    this.view.frame(bars.story(bar));
    this.select(bar);
  }

  // `finding` is the one that the bar stands for. By default that is the first whose bar it is.
  select(bar, finding = (this.pins.find((pin) => pin.bar === bar)?.number ?? 0) - 1) {
    const {view} = this;
    view.selected = bar;
    this.onFinding((this.finding = finding));
    const hint = el("span.muted", "Numbers mark the findings. N goes to the first.");
    refill(this.caption, finding === NONE ? hint : headlineOf(this.findings[finding], finding));
    if (bar === NONE) {
      refill(this.inspector, el("span.muted", "Click a bar, or use the arrow keys, to see what it is."));
    } else {
      refill(this.inspector, describeBar(view.bars, bar, (other) => (this.select(other), this.scroller.focus())));
      if (!view.tops.has(view.bars.rowOf(bar))) this.unfold(true);
      view.reach(bar);
      this.scrollTo(bar);
    }
    this.repaint();
  }

  scrollTo(bar) {
    const top = this.view.y(this.view.bars.rowOf(bar)) + this.view.scroll;
    const least = top + ROW + 8 - this.scroller.clientHeight;
    this.scroller.scrollTop = clamp(this.scroller.scrollTop, least, top - AXIS - OWNER);
  }

  showFinding(index) {
    const {process, bar, rule} = this.findings[index];
    if (process !== this.process) this.showProcess(process);
    const {bars} = this.view;
    const [before, after] = NEIGHBOURS[rule] ?? [0, 0];
    this.view.frame([...bars.story(bar), bars.rowOf(bar).after(bar, -before), bars.rowOf(bar).after(bar, after)]);
    for (const each of bars.story(bar)) this.scrollTo(each);
    this.select(bar, index);
  }

  stepFinding(direction) {
    const placed = [...this.findings.keys()].filter((index) => this.findings[index].bar !== null);
    const at = placed.indexOf(this.finding);
    const next = placed.at(at < 0 ? Math.min(direction, 0) : (at + direction) % placed.length);
    if (next !== undefined) this.showFinding(next);
  }

  // Goes to the longest bar whose label passes the test, in `process` or else in the first that has one.
  showLongest(test, process = this.process) {
    for (const index of new Set([process, ...this.processes.keys()])) {
      const {bars} = (this.views[index] ??= new View(new Bars(this.processes[index])));
      const bar = bars.longest(bars.marked(test));
      if (bar === NONE) continue;
      if (index !== this.process) this.showProcess(index);
      this.view.frame(bars.isWork(bar) ? [bar] : bars.story(bar));
      return this.select(bar);
    }
    this.select(NONE);
    refill(this.inspector, el("span.muted", "The timeline has no bar for that row."));
  }

  bringIntoSight() {
    this.node.scrollIntoView({block: "nearest"});
    this.scroller.focus({preventScroll: true});
  }

  hover(bar, event) {
    this.tip.hidden = bar === NONE;
    if (bar !== NONE) besidePointer(refill(this.tip, tipOf(this.view.bars, bar)), event);
  }

  repaint() { this.request ??= requestAnimationFrame(() => ((this.request = null), this.paint())); }

  // Gives the number of rectangles that it took.
  paint() {
    const {view, scroller} = this;
    Object.assign(view, {width: scroller.clientWidth, height: scroller.clientHeight, scroll: scroller.scrollTop});
    if (view.width === 0) return 0;
    this.canvas.style.height = `${view.height}px`;
    this.overview.canvas.style.width = `${view.width}px`;
    const painter = new Painter(this.canvas, view, this.palette);
    painter.paint(this.pins);
    this.overview.paint(view, this.palette, this.pins);
    return painter.rectangles;
  }
}
