
// ---- The flame graph. A box stands for some paths, and finds its children when they are first needed.

const ROW_HEIGHT = 21, NARROWEST_BOX = 2, LETTER_WIDTH = 7.3, READABLE_SHARE = 0.08;
const isFlame = () => state.view === "down" || state.view === "up";

// Each strand is a path's cost, and its boxes in their order.
const rootOf = memo(({ paths, all, hasCommands }, isInverted) => ({
  fn: functions[ALL], depth: 0, key: "", cost: all,
  strands: paths.map(({ frames, self, command, traits, cost }) => {
    const boxes = frames.slice(isInverted ? self : 0);
    if (traits.mark) boxes.push(traits.markIndex);
    if (hasCommands) boxes.push(command);
    return { boxes: isInverted ? boxes : boxes.reverse(), cost };
  }),
}));
const rootBox = () => rootOf(model(), state.view === "up");

function childBoxes(box) {
  if (box.children) return box.children;
  const children = new Map();
  for (const strand of box.strands) {
    const index = strand.boxes[box.depth];
    if (index === undefined) continue;
    const child = entry(children, index, () =>
      ({ fn: functions[index], parent: box, depth: box.depth + 1, key: (box.key && box.key + ".") + index, cost: newCost(), strands: [] }));
    addCost(child.cost, strand.cost);
    child.strands.push(strand);
  }
  return box.children = [...children.values()].filter(child => weightOf(child.cost))
    .sort((a, b) => weightOf(b.cost) - weightOf(a.cost) || a.fn.index - b.fn.index);
}

// As far along the key as there are boxes.
function boxAt(key) {
  let box = rootBox();
  for (const index of list(key, ".")) {
    const child = childBoxes(box).find(child => child.fn.index === Number(index));
    if (!child) break;
    box = child;
  }
  return box;
}

// The keys of the outermost matches, the costliest first. Each strand learns where its last one is.
const matchesIn = memo((root, query) => {
  const matches = matchesOf(query), weights = new Map();
  for (const strand of root.strands) {
    const first = strand.boxes.findIndex(index => matches[index]);
    strand.lastMatch = first < 0 ? -1 : strand.boxes.findLastIndex(index => matches[index]);
    if (first < 0 || !weightOf(strand.cost)) continue;
    const key = strand.boxes.slice(0, first + 1).join(".");
    weights.set(key, (weights.get(key) || 0) + weightOf(strand.cost));
  }
  return [...weights].sort((a, b) => b[1] - a[1]).map(([key]) => key);
});
const currentMatches = () => matchesIn(rootBox(), state.query);

// A change that its function does not have may only be one of callers.
function changeOfBox(box) {
  const own = changeOf(box.cost), tally = tallyOf(box.fn);
  if (box.fn.isStandIn) return box.fn.kind === "cut" ? null : own;
  if (comparison.hasUnlikeStacks) return changeOf(tally.self);
  const whole = changeOf(tally.total);
  return own.isNoise || state.view === "up" || (!whole.isNoise && whole.amount / own.amount >= 0.5) ? own : null;
}

// The figures come first, where no name can push them out.
function describe(box) {
  const change = comparison && changeOfBox(box);
  return `${percent(weightOf(box.cost))}, ${amount(weightOf(box.cost))}` + (!comparison ? "" : `, ${change ? signed(change) : "unmatched"}`) +
    `  —  ${shortName(box.fn, 100)}` + (box.fn.image ? `  —  ${box.fn.image}` : "");
}

function boxElement(box, x, width, cursor, isAbove) {
  const change = comparison && changeOfBox(box), color = !comparison ? box.fn.kind : change ? classOfChange(change) : "unmatched";
  const match = !isSearching() ? "" : isFound(box.fn) ? " found" : box.strands.some(strand => strand.lastMatch >= box.depth) ? " leads" : " missed";
  const node = element("div", {
    class: `box ${color}${isAbove ? " above" : ""}${match}`, id: box === cursor ? "cursor" : null,
    role: "treeitem", "aria-level": box.depth + 1, "aria-selected": box === cursor,
    style: `left:${x}px;top:${box.depth * ROW_HEIGHT}px;width:${width}px;--shade:${box.fn.index % 4}`,
  }, width > 4 * LETTER_WIDTH ? shortName(box.fn, width / LETTER_WIDTH - 1) : null);
  node.box = box;
  return node;
}

function drawFlame() {
  const flame = $("flame"), width = flame.clientWidth, zoom = boxAt(state.zoom), cursor = boxAt(state.cursor || state.zoom);
  const scale = width / (weightOf(zoom.cost) || 1), drawn = document.createDocumentFragment(), pending = [[zoom, 0]];
  let depth = 0;
  if (isSearching()) currentMatches();
  for (let box = zoom.parent; box; box = box.parent) drawn.append(boxElement(box, 0, width, cursor, true));
  while (pending.length) {
    let [box, x] = pending.pop();
    drawn.append(boxElement(box, x, weightOf(box.cost) * scale, cursor, false));
    depth = Math.max(depth, box.depth);
    for (const child of childBoxes(box)) {
      if (weightOf(child.cost) * scale >= NARROWEST_BOX) pending.push([child, x]);
      x += weightOf(child.cost) * scale;
    }
  }
  flame.replaceChildren(drawn);
  flame.style.height = `${(depth + 1) * ROW_HEIGHT}px`;
  flame.setAttribute("aria-activedescendant", "cursor");
  $("status").textContent = describe(cursor);
}

// The outermost box from `top` down in which `box` has at least that share.
function frameFor(box, share, top) {
  let frame = box;
  while (frame !== top && frame.parent && weightOf(box.cost) >= share * weightOf(frame.parent.cost)) frame = frame.parent;
  return frame;
}

function moveTo(box, zoom, isSlight) {
  go({ cursor: box.key, zoom: zoom.key, fn: box.fn.isStandIn ? "" : box.fn.index }, isSlight);
  $("cursor")?.scrollIntoView({ block: "nearest" });
}

function stepThroughMatches(distance) {
  const keys = currentMatches(), position = keys.indexOf(state.cursor);
  if (!keys.length) return;
  const box = boxAt(keys.at(position < 0 ? Math.min(distance, 0) : (position + distance) % keys.length));
  moveTo(box, frameFor(box, READABLE_SHARE, null), position >= 0);
}

function onFlameKey(event) {
  const box = boxAt(state.cursor || state.zoom), siblings = box.parent ? box.parent.children : [box], zoom = boxAt(state.zoom);
  const target = {
    ArrowUp: box.parent, ArrowDown: childBoxes(box)[0], Enter: box,
    ArrowLeft: siblings[siblings.indexOf(box) - 1], ArrowRight: siblings[siblings.indexOf(box) + 1],
  }[event.key];
  if (!target || event.altKey) return;
  event.preventDefault();
  const isInside = `${target.key}.`.startsWith(zoom.key && `${zoom.key}.`);
  moveTo(target, event.key === "Enter" || !isInside ? target : frameFor(target, NARROWEST_BOX / $("flame").clientWidth, zoom), event.key !== "Enter");
}

function startFlame() {
  $("flame").onclick = ({ target: { box } }) => box && moveTo(box, box, false);
  $("flame").onmouseover = ({ target: { box } }) => { if (box) $("status").textContent = describe(box); };
  $("flame").onkeydown = onFlameKey;
  $("previous").onclick = () => stepThroughMatches(-1);
  $("next").onclick = () => stepThroughMatches(1);
  let width;
  new ResizeObserver(() => {
    if (isFlame() && width !== undefined && width !== $("flame").clientWidth) drawFlame();
    width = $("flame").clientWidth;
  }).observe($("stage"));
}
