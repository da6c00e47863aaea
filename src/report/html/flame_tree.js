// Merges call stacks into the tree that a flame graph draws.
// A node is {kind, name, frame, parent, depth, children, start, time, launches}. Its children are widest first.

// The sums over all stacks, those that the report leaves out included.
function totalsOf({stacks, other_stacks: rest}) {
  const sum = (field) => stacks.reduce((total, stack) => total + stack[field], rest[field]);
  return {launches: sum("launches"), gpu_ns: sum("gpu_ns"), idle_ns: sum("idle_ns")};
}

// Where only the function is known, the line is its first, and is not named as the call's.
function frameInWords(frame) {
  const place = frame.file && (frame.exact_line ? lineOf(frame) : fileName(frame.file));
  const name = frame.function === "<module>" ? null : frame.function;
  return name && place ? `${name} (${place})` : name ?? place ?? "(unnamed)";
}

// A box is often cut short, so its line comes before its file.
const labelOfFrame = (frame) => (frame.exact_line && frame.function && frame.function !== "<module>"
  ? `${frame.function}:${frame.line}` : frameInWords(frame));

// Outermost first: the user's frames, the package's function, and the kernel, operator or call.
function pathOf({stack, within, call, sampled}) {
  const users = stack.toReversed().map((frame) => ({kind: "user", name: frameInWords(frame), frame}));
  const name = sampled ? "(host work)" : call ?? "(unnamed)";
  return [...users, within && {kind: "package", name: within}, {kind: "call", name}].filter(Boolean);
}

const keyOf = ({kind, name, frame}) => JSON.stringify([kind, name, frame?.file]);

// How many outer frames can be left out because every path has them. The innermost of those stays.
function sharedDepth(paths) {
  const isShared = (depth) =>
    paths.every((path) => path[depth]?.kind === "user" && keyOf(path[depth]) === keyOf(paths[0][depth]));
  let depth = 0;
  while (paths.length > 0 && isShared(depth)) ++depth;
  return Math.max(depth - 1, 0);
}

function placeChildren(node) {
  const isRest = ({kind}) => kind === "rest";
  node.children = [...node.children.values()].sort((a, b) => isRest(a) - isRest(b) || b.time - a.time);
  let {start} = node;
  for (const child of node.children) {
    child.start = start;
    start += child.time;
    placeChildren(child);
  }
}

// `field` is the time that gives a node its width. The first `skipped` frames of each stack are left out.
function flameTree({stacks, other_stacks: rest}, field, name, skipped) {
  const nodeOf = (step, parent) =>
    ({...step, parent, depth: parent ? parent.depth + 1 : 0, children: new Map(), start: 0, time: 0, launches: 0});
  const root = nodeOf({kind: "all", name}, null);
  const add = (path, figures) => {
    let node = root;
    for (const step of path) {
      if (!node.children.has(keyOf(step))) node.children.set(keyOf(step), nodeOf(step, node));
      node = node.children.get(keyOf(step));
    }
    for (; node; node = node.parent) (node.time += figures[field]), (node.launches += figures.launches);
  };
  for (const stack of stacks) {
    if (stack[field] > 0) add(pathOf(stack).slice(skipped), stack);
  }
  if (rest[field] > 0) add([{kind: "rest", name: `${counted(rest.count, "cheaper stack")}, not in this page`}], rest);
  placeChildren(root);
  return root;
}
