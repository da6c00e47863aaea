// What took the time of a step, of the run and of each timer, as stacked bars.

// Each is [field, colour, name, meaning]. A bar and its legend keep this order.
const COSTS = [
  ["kernels_ns", "kernel-0", "kernels", "A kernel was running"],
  ["copies_ns", "copy", "copies", "A copy or memset was running, or the host was in the call for one"],
  ["migration_ns", "memset", "migration", "Managed memory was moving"],
  ["allocation_ns", "allocation", "allocation", "The GPU was idle while the host allocated or freed memory"],
  ["startup_ns", "timer", "start-up", "The GPU was idle while CUDA started, or code was compiled or loaded"],
  ["launching_ns", "submission", "launching", "The GPU was idle while the host launched work"],
  ["waiting_ns", "wait", "waiting", "The GPU was idle while the host was still in a wait"],
  ["host_ns", "call", "host work", "The GPU was idle while the host did something else"],
  ["recorder_ns", "overhead", "recording", "The GPU was idle while the recorder worked"],
  ["other_ns", "range", "other", "The GPU was idle for another cause"],
];
const LEAST_NAMED_SHARE = 0.005;  // as in the text report
const FIRST_TIMERS = 3;

const lengthOf = (account) => COSTS.reduce((sum, [field]) => sum + (account?.[field] ?? 0), 0);

// A part is named on the bar where there is room, so that its colour is not all that tells it apart.
function accountBar(title, aside, account) {
  const total = lengthOf(account);
  const parts = COSTS.map(([field, colour, name, meaning]) =>
    ({colour, name, meaning, time: account[field], share: account[field] / total})).filter(({time}) => time > 0);
  const segment = ({colour, name, meaning, time, share}) => styled(
    el("div", {title: `${name}: ${percent(share)}, ${inWords(time)}. ${meaning}`}, el("span.name", name),
      el("span.share-of", ` ${percent(share)}`)),
    {"flex-grow": share * 100, background: `var(--${colour})`});
  const entry = ({colour, name, meaning, time, share}) => el("span", {title: meaning}, swatch(colour), `${name} `,
    el("strong", percent(share)), el("span.muted", ` ${inWords(time)}`));
  const named = parts.filter(({share}) => share > LEAST_NAMED_SHARE);
  const rest = total - named.reduce((sum, {time}) => sum + time, 0);
  return el("div.account", el("h3", el("strong", `${title}, ${inWords(total)}`), el("span.muted", aside)),
    el("div.stacked", {"aria-hidden": "true"}, named.map(segment)),
    el("div.legend", named.map(entry), rest / total > 0.001 && el("span.muted", `smaller parts ${inWords(rest)}`)));
}

function accountSection(report) {
  const {account, steps, timers, processes = []} = report;
  const several = processes.length > 1;
  const nameOf = (index) => several && `${processes[index].name}: `;
  const ofTimer = (timer) => accountBar("A timer",
    [nameOf(timer.process), `from ${timer.start.where} to ${timer.stop.where}`,
      timer.count > 1 && `, the median of ${counted(timer.count, "run")}`], timer.account);
  const timed = timers.filter((timer) => lengthOf(timer.account) > 0)
    .sort((a, b) => b.reading_ns * b.count - a.reading_ns * a.count);
  const bars = [
    steps && [accountBar("A step", [nameOf(steps.process), `the median of ${withCommas(steps.count)}`], steps.account),
      stepPlot(steps)],
    lengthOf(account) > 0 &&
      accountBar("The run", `from first to last GPU work${several ? ", summed over the processes" : ""}`, account),
    timed.slice(0, FIRST_TIMERS).map(ofTimer),
    timed.length > FIRST_TIMERS && el("details.padded.folded",
      el("summary", counted(timed.length - FIRST_TIMERS, "more timer")), timed.slice(FIRST_TIMERS).map(ofTimer)),
  ].flat().filter(Boolean);
  const use = gpuUseOf(report);
  return (bars.length > 0 || use) && section("account", "Where the time went",
    bars.length > 0 && "While the GPU is idle, the time goes to what the host was doing",
    bars.length > 0 && el("div.card.padded", bars), use);
}
