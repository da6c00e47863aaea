// The GPU's time, as busy or idle for a cause.

// Each is [field, colour, name].
const GPU_USES = [["busy_ns", "busy", "Busy"], ["idle_launching_ns", "launching", "Idle for launching"],
  ["idle_waiting_ns", "waiting", "Idle for a wait"], ["idle_host_work_ns", "host-work", "Idle for host work"],
  ["idle_other_ns", "overhead", "Idle for another cause"]];

const totalOf = (use) => GPU_USES.reduce((sum, [field]) => sum + (use?.[field] ?? 0), 0);

function sharesOf(use) {
  return el("div.shares", GPU_USES.filter(([field]) => use[field] > 0).map(([field, colour, name]) => {
    const part = el("i", {title: `${name}: ${percent(use[field] / totalOf(use))}, ${inWords(use[field])}`});
    Object.assign(part.style, {flexGrow: (use[field] / totalOf(use)) * 100, background: `var(--${colour})`});
    return part;
  }));
}

// The account says what the host was doing while the GPU was idle. This says why no work was queued.
function gpuUseOf({summary: {gpu_time: use}, account, processes = []}) {
  const total = totalOf(use);
  if (total === 0) return null;
  const figures =
    GPU_USES.filter(([field]) => field !== "idle_other_ns" || use[field] > 0).map(([field, colour, name]) =>
    [[swatch(colour), name], [el("strong", percent(use[field] / total)), el("span.muted", ` ${inWords(use[field])}`)]]);
  const timed = processes.filter((process) => totalOf(process.gpu_time) > 0);
  const each = timed.length > 1 && el("details", {open: timed.length <= 8}, el("summary", "Each process"),
    el("div.by-process", timed.map(({name, gpu_time: own}) =>
      [el("span", name), sharesOf(own), el("span.muted", `${percent(own.busy_ns / totalOf(own))} busy`)])));
  return el("details", {id: "gpu-use", open: !account || timed.length > 1},
    el("summary", `Why the GPU was idle, in the ${inWords(total)} from each GPU's first work to its last`),
    el("div.card.padded", sharesOf(use), facts(figures), each));
}
