// The page of `perfsym export --format html`. Names come from other machines, so they only ever
// become text nodes.
"use strict";

const ROW_HEIGHT = 21, NARROWEST_BOX = 2, LETTER_WIDTH = 7.3, MOST_ROWS = 400, MOST_RELATIVES = 8;
const ROOT = -1;
const $ = id => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) node[key] = value;
    else node.setAttribute(key, value);
  }
  node.append(...children.filter(child => child !== null));
  return node;
}

// ---- The profile: a tree of nodes, parents first, and what each thread spent in each node.

const profile = JSON.parse($("profile").textContent);
const functions = profile.functions.map(([name, image, kind], index) =>
  ({ index, name, kind, path: profile.images[image], image: profile.images[image].split("/").pop() }));
const nodeCount = profile.nodes.length / 2;
const parentOf = node => profile.nodes[2 * node] ? node - profile.nodes[2 * node] : ROOT;
const functionOf = node => functions[profile.nodes[2 * node + 1]];
const childrenOf = new Map();
for (let node = 0; node < nodeCount; node++) append(childrenOf, parentOf(node), node);

function append(lists, key, item) {
  if (lists.has(key)) lists.get(key).push(item);
  else lists.set(key, [item]);
}

const state = {
  event: Math.max(0, profile.events.findIndex(event => event.samples)),
  threads: null, // a set of indices, or all
  view: "down", query: "", sort: "self", isAscending: false,
  focus: null, cursor: null, // boxes of the flame graph: the one zoomed to, and the selected one
  selected: null, // a function
};
let costs; // of the chosen event and threads

function* chosenCosts(threads) {
  for (let i = 0; i < profile.costs.length; i += 4) {
    const [node, thread, samples, period] = profile.costs.slice(i, i + 4);
    if (profile.threads[thread].event === state.event && (!threads || threads.has(thread)))
      yield { node, thread, samples, weight: profile.byPeriod ? period : samples };
  }
}

// Calls `visit` for each node that has no ancestor which `keyOf` gives the same key: recursion
// counts once.
function forOutermost(keyOf, visit) {
  const open = new Map(), pending = [...childrenOf.get(ROOT) || []];
  while (pending.length) {
    const entry = pending.pop(), isLeaving = entry < 0, node = isLeaving ? ~entry : entry;
    if (!costs.total[node]) continue;
    const key = keyOf(node), depth = open.get(key) || 0;
    open.set(key, depth + (isLeaving ? -1 : 1));
    if (isLeaving) continue;
    if (!depth) visit(node, key);
    pending.push(~node);
    for (const child of childrenOf.get(node) || []) pending.push(child);
  }
}

function addUpCosts() {
  costs = { self: new Float64Array(nodeCount), all: 0, samples: 0 };
  for (const { node, samples, weight } of chosenCosts(state.threads)) {
    costs.self[node] += weight;
    costs.all += weight;
    costs.samples += samples;
  }
  costs.total = costs.self.slice();
  for (const fn of functions) fn.self = fn.total = 0;
  for (let node = nodeCount; node--;) {
    functionOf(node).self += costs.self[node];
    if (parentOf(node) !== ROOT) costs.total[parentOf(node)] += costs.total[node];
  }
  forOutermost(functionOf, (node, fn) => { fn.total += costs.total[node]; });
}

// ---- Numbers and names

const percent = (part, whole = costs.all) => (whole ? 100 * part / whole : 0).toFixed(1) + "%";
const count = number => number.toLocaleString("en-US");

function amount(weight) {
  if (!profile.byPeriod || !profile.events[state.event].isTime) return count(weight);
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, size]) => weight >= size) || ["ns", 1];
  return `${weight / size >= 100 ? count(Math.round(weight / size)) : Number((weight / size).toPrecision(3))} ${unit}`;
}

// Without template arguments; and if that is too long, without its outer scopes.
function shortName(fn, letters = Infinity) {
  if (fn.short === undefined) {
    fn.short = fn.name.replace(/operator(<<|>>|->|<=>|[<>])=? ?/g, name => name.replaceAll("<", "\x01").replaceAll(">", "\x02").trim());
    for (let last; last !== fn.short;) [last, fn.short] = [fn.short, fn.short.replace(/([\w)\]=*\x01\x02])<[^<>]*>/g, "$1\0")];
    fn.short = fn.short.replaceAll("\0", "<…>").replaceAll("\x01", "<").replaceAll("\x02", ">");
  }
  let name = fn.name.length <= Math.min(letters, 60) ? fn.name : fn.short;
  while (name.length > letters && name.includes("::")) name = name.slice(name.indexOf("::") + 2);
  return name;
}

const isFound = fn => state.query !== "" && fn.name.toLowerCase().includes(state.query);
const dot = kind => element("span", { class: `dot ${kind}` });

// ---- The flame graph. A box stands for some nodes, and finds its children when it is first drawn.

function rootBox() {
  const leaves = [];
  for (let node = 0; state.view === "up" && node < nodeCount; node++)
    if (costs.self[node]) leaves.push([node, costs.self[node]]);
  const next = state.view === "up" ? leaves : nextDown(ROOT);
  return { fn: { name: "all", kind: "other", index: 0, isRoot: true }, weight: costs.all, depth: 0, next };
}

function nextDown(node) {
  return (childrenOf.get(node) || []).filter(child => costs.total[child]).map(child => [child, costs.total[child]]);
}

function childBoxes(box) {
  if (box.children) return box.children;
  const groups = new Map();
  for (const item of box.next) append(groups, functionOf(item[0]), item);
  box.children = [...groups].map(([fn, items]) => ({
    fn, parent: box, depth: box.depth + 1,
    weight: items.reduce((sum, [, weight]) => sum + weight, 0),
    next: state.view === "down" ? nextDown(items[0][0])
      : items.map(([node, weight]) => [parentOf(node), weight]).filter(([node]) => node !== ROOT),
  }));
  return box.children.sort((a, b) => b.weight - a.weight);
}

function describe(box) {
  return `${box.fn.name}  —  ${amount(box.weight)}, ${percent(box.weight)}` + (box.fn.image ? `  —  ${box.fn.image}` : "");
}

function boxElement(box, x, width, isAbove) {
  const node = element("div", {
    class: `box ${box.fn.kind}${isAbove ? " above" : ""}${isFound(box.fn) ? " found" : ""}`,
    role: "treeitem", "aria-level": box.depth + 1, "aria-selected": box === state.cursor,
    style: `left:${x}px;top:${box.depth * ROW_HEIGHT}px;width:${width}px;--shade:${box.fn.index % 4}`,
  }, width > 4 * LETTER_WIDTH ? shortName(box.fn, width / LETTER_WIDTH - 1) : null);
  node.box = box;
  if (box === state.cursor) node.id = "cursor";
  return node;
}

function drawFlame() {
  const flame = $("flame"), width = flame.clientWidth, scale = width / (state.focus.weight || 1);
  const drawn = document.createDocumentFragment(), pending = [[state.focus, 0]];
  let depth = 0;
  for (let box = state.focus.parent; box; box = box.parent) drawn.append(boxElement(box, 0, width, true));
  while (pending.length) {
    let [box, x] = pending.pop();
    drawn.append(boxElement(box, x, box.weight * scale, false));
    depth = Math.max(depth, box.depth);
    for (const child of childBoxes(box)) {
      if (child.weight * scale >= NARROWEST_BOX) pending.push([child, x]);
      x += child.weight * scale;
    }
  }
  flame.replaceChildren(drawn);
  flame.style.height = `${(depth + 1) * ROW_HEIGHT}px`;
  flame.classList.toggle("searching", state.query !== "");
  flame.setAttribute("aria-activedescendant", "cursor");
}

function moveTo(box, zooms) {
  if (!box) return;
  const isInside = inner => inner && (inner === state.focus || isInside(inner.parent));
  const isTiny = box.weight * $("flame").clientWidth < NARROWEST_BOX * state.focus.weight;
  if (zooms || isTiny || !isInside(box)) state.focus = box;
  state.cursor = box;
  state.selected = box.fn.isRoot ? null : box.fn;
  $("status").textContent = describe(box);
  draw();
  $("cursor").scrollIntoView({ block: "nearest" });
}

function onFlameKey(event) {
  const box = state.cursor || state.focus, siblings = box.parent ? box.parent.children : [box];
  const targets = {
    ArrowUp: box.parent, ArrowDown: childBoxes(box)[0], Enter: box,
    ArrowLeft: siblings[siblings.indexOf(box) - 1], ArrowRight: siblings[siblings.indexOf(box) + 1],
  };
  if (!(event.key in targets)) return;
  event.preventDefault();
  moveTo(targets[event.key], event.key === "Enter");
}

// ---- The table of functions

function select(fn) {
  state.selected = fn;
  for (const row of $("functions").querySelectorAll("tbody tr")) row.setAttribute("aria-selected", row.fn === fn);
  drawDetails();
}

function functionRow(fn, ...cells) {
  const row = element("tr", {
    tabindex: 0, title: fn.name, "aria-selected": fn === state.selected, onclick: () => select(fn),
    onkeydown: event => {
      const next = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling }[event.key];
      if (event.key === "Enter") select(fn);
      if (!next) return;
      event.preventDefault();
      next.focus();
    },
  }, ...cells);
  row.fn = fn;
  return row;
}

const shareCell = (part, whole) =>
  element("td", { class: "number bar", style: `--share:${percent(part, whole)}`, title: amount(part) }, percent(part, whole));
const nameCell = fn => element("td", { class: "name" }, dot(fn.kind), shortName(fn));

function heading(key, title, style) {
  const sortBy = () => {
    state.isAscending = state.sort === key ? !state.isAscending : style !== "number";
    state.sort = key;
    draw();
    $(`sort-${key}`).focus();
  };
  const order = state.sort !== key ? "none" : state.isAscending ? "ascending" : "descending";
  return element("th", { class: style, "aria-sort": order }, element("button", { id: `sort-${key}`, onclick: sortBy }, title));
}

function drawFunctions() {
  const key = state.sort, sign = state.isAscending ? 1 : -1;
  const rows = functions.filter(fn => fn.total && fn.kind !== "cut" && (state.query === "" || isFound(fn)))
    .sort((a, b) => sign * ((a[key] > b[key]) - (a[key] < b[key])) || b.total - a.total);
  $("functions").replaceChildren(
    element("table", {},
      element("thead", {}, element("tr", {},
        heading("self", "Self", "number"), heading("total", "Total", "number"),
        heading("name", "Function", ""), heading("image", "Image", "image"))),
      element("tbody", {}, ...rows.slice(0, MOST_ROWS).map(fn => functionRow(fn,
        shareCell(fn.self), shareCell(fn.total), nameCell(fn), element("td", { class: "image" }, fn.image))))),
    element("p", { class: "faint" }, rows.length > MOST_ROWS ? `${count(rows.length - MOST_ROWS)} more; the search finds them.` : ""));
}

// ---- The selected function

// `relativeAt` gives the function on the other side of the call that leads to a node, if it counts.
function relatives(title, fn, relativeAt) {
  const weights = new Map();
  forOutermost(relativeAt, (node, other) => other && weights.set(other, (weights.get(other) || 0) + costs.total[node]));
  const rows = [...weights].sort((a, b) => b[1] - a[1]).slice(0, MOST_RELATIVES);
  return rows.length === 0 ? [] : [
    element("h3", {}, title),
    element("table", { id: title.toLowerCase() }, ...rows.map(([other, weight]) => functionRow(other, shareCell(weight, fn.total), nameCell(other)))),
  ];
}

function sourceRows(annotation) {
  const key = profile.byPeriod ? "period" : "samples", total = `total_${key}`, lines = annotation.lines;
  const isNearCost = index => lines.slice(Math.max(0, index - 3), index + 4).some(line => line.total_samples);
  const note = text => element("tr", {}, element("td", { colspan: 3 }), element("td", { class: "faint" }, text));
  return lines.flatMap((line, index) => {
    const file = index === 0 || lines[index - 1].file !== line.file ? [note(line.file.split(/[/\\]/).pop())] : [];
    if (!isNearCost(index)) return index && isNearCost(index - 1) ? [...file, note("⋯")] : file;
    return [...file, element("tr", { style: `--heat:${0.6 * Math.sqrt(line[key] / (annotation[key] || 1))}`, title: line.file },
      element("td", { class: "number", title: "Self" }, line.samples ? percent(line[key], annotation[total]) : ""),
      element("td", { class: "number faint", title: "Total" }, line.total_samples > line.samples ? percent(line[total], annotation[total]) : ""),
      element("td", { class: "number faint" }, String(line.line)),
      element("td", {}, line.text))];
  });
}

function source(fn) {
  const annotation = profile.events[state.event].annotations.find(entry => entry.dso === fn.path &&
    (entry.candidates && !entry.label ? fn.name.startsWith(`${entry.symbol} (one of `) : (entry.label || entry.symbol) === fn.name));
  return !annotation ? [] : [
    element("h3", {}, (profile.hasSources ? "Source" : "Lines") + (state.threads ? ", in all threads" : "")),
    element("div", { class: "source", id: "source", tabindex: 0 }, element("table", {}, ...sourceRows(annotation))),
    ...profile.hasSources ? [] : [element("p", { class: "faint" }, "perfsym export --sources adds their text.")],
  ];
}

function overview() {
  const hottest = functions.filter(fn => fn.self).sort((a, b) => b.self - a.self).slice(0, 12);
  const { host, arch, kernel } = profile.machine;
  const facts = [["Host", host], ["Architecture", arch], ["Kernel", kernel]];
  const keys = [["1 – 4", "Change the view"], ["/", "Search"], ["← ↑ ↓ →", "Move"], ["Enter", "Zoom in, or select"],
    ["Esc", "Zoom out"], ["t", "Light or dark"]];
  return [
    element("h3", { style: "margin-top:0" }, "Hottest functions, by self cost"),
    element("table", { id: "hottest" }, ...hottest.map(fn => functionRow(fn, shareCell(fn.self), nameCell(fn)))),
    element("h3", {}, "Keys"),
    element("dl", {}, ...keys.flatMap(([key, text]) => [element("dt", {}, element("kbd", {}, key)), element("dd", {}, text)])),
    element("h3", {}, "Recording"),
    element("dl", {}, ...facts.filter(([, value]) => value).flatMap(([name, value]) =>
      [element("dt", { class: "faint" }, name), element("dd", {}, value)])),
    element("h3", {}, "What this page holds"),
    element("p", { id: "contents", class: "faint" },
      "The names of functions, threads and the machine, the paths of binaries and sources, and costs. " +
      (profile.hasSources ? "The source text of the hottest functions. " : "No source text. ") +
      "No arguments, environment or memory of any program."),
  ];
}

function drawDetails() {
  const fn = state.selected, callerOf = node => parentOf(node) === ROOT ? null : functionOf(parentOf(node));
  const figure = (name, weight) =>
    element("div", {}, element("b", {}, percent(weight)), element("span", { class: "faint" }, `${name}, ${amount(weight)}`));
  $("details").replaceChildren(...!fn ? overview() : [
    element("h2", {}, fn.name),
    element("p", { class: "faint" }, dot(fn.kind), fn.path ? `${fn.kind} · ${fn.path}` : "These stacks lack their outer frames."),
    element("div", { class: "figures" }, figure("self", fn.self), figure("total", fn.total)),
    ...relatives("Callers", fn, node => functionOf(node) === fn ? callerOf(node) : null),
    ...relatives("Callees", fn, node => callerOf(node) === fn ? functionOf(node) : null),
    ...source(fn),
  ]);
}

// ---- What `perfsym doctor` would say

function drawFindings() {
  const doctor = profile.doctor;
  const card = (samples, title, ...texts) => element("div", { class: "finding" },
    element("b", {}, samples === null ? "" : percent(samples, doctor.samples)),
    element("div", {}, element("code", {}, title),
      ...texts.map((text, index) => text ? element("p", { class: index ? "faint" : "" }, text) : null)));
  const images = doctor.images.filter(image => image.problem).map(image => card(image.cost, image.dso, image.problem, image.cure));
  const stops = doctor.stops.map(stop => card(stop.samples, stop.stop, `These stacks ${stop.meaning}.`, stop.cure));
  const warnings = [...profile.warnings, doctor.registers.problem].filter(text => text).map(text => card(null, "warning", text));
  const interpreters = doctor.interpreters.map(({ samples, language, cure }) =>
    card(samples, language, `These stacks show the interpreter, and not the ${language} functions that it runs.`, cure));
  const groups = [["Images, by the samples that they leave unnamed or cut", images], ["Stacks, by why they end", stops],
    ["Interpreters", interpreters], ["Warnings", warnings]];
  $("findings").replaceChildren(
    ...groups.flatMap(([title, cards]) => cards.length ? [element("h3", {}, title), ...cards] : []));
  $("finding-count").textContent = images.length + interpreters.length + warnings.length || "";
}

// ---- The page

const isFlame = () => state.view === "down" || state.view === "up";

function draw() {
  for (const tab of document.querySelectorAll("[role=tab]")) tab.setAttribute("aria-selected", tab.dataset.view === state.view);
  $("flame").hidden = !isFlame();
  $("functions").hidden = state.view !== "functions";
  $("findings").hidden = state.view !== "findings";
  if (isFlame()) drawFlame();
  if (state.view === "functions") drawFunctions();
  drawDetails();
}

function show(view) {
  state.view = view;
  state.focus = rootBox();
  state.cursor = null;
  draw();
  $("stage").scrollTop = 0;
  if (isFlame()) $("flame").focus({ preventScroll: true });
}

function search() {
  let weight = 0;
  state.query = $("search").value.toLowerCase();
  const found = new Set(functions.filter(isFound));
  forOutermost(node => found.has(functionOf(node)), (node, isMatch) => { weight += isMatch ? costs.total[node] : 0; });
  $("matches").textContent = state.query === "" ? "" : `in ${percent(weight)} of the stacks`;
}

function recount() {
  addUpCosts();
  $("summary").textContent = `${count(costs.samples)} samples of ${profile.events[state.event].name}` +
    (profile.byPeriod ? ` · ${amount(costs.all)}` : "");
  search();
  show(state.view);
}

// Each name is a choice, and so is each of its threads if it has several.
function listThreads() {
  const weights = new Map(), names = new Map(), choices = [null], options = [new Option("All threads")];
  for (const { thread, weight } of chosenCosts(null)) weights.set(thread, (weights.get(thread) || 0) + weight);
  const weightOf = threads => threads.reduce((sum, thread) => sum + weights.get(thread), 0), all = weightOf([...weights.keys()]);
  const offer = (label, threads) => {
    choices.push(new Set(threads));
    options.push(new Option(`${label} · ${percent(weightOf(threads), all)}`));
  };
  for (const thread of [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a))) {
    const { host, comm } = profile.threads[thread];
    append(names, host ? `${host}: ${comm}` : comm, thread);
  }
  for (const [name, threads] of [...names].sort((a, b) => weightOf(b[1]) - weightOf(a[1]))) {
    offer(threads.length > 1 ? `${name} (${threads.length} threads)` : name, threads);
    for (const thread of threads.length > 1 ? threads.slice(0, MOST_ROWS) : []) offer(`\u2003${name} ${profile.threads[thread].tid}`, [thread]);
  }
  state.threads = null;
  $("thread").replaceChildren(...options);
  $("thread").onchange = () => { state.threads = choices[$("thread").selectedIndex]; recount(); };
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
}

function onKey(event) {
  const tab = document.querySelectorAll("[role=tab]")[event.key - 1];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") {
    $("search").value = "";
    state.selected = null;
    search();
    show(state.view);
  } else if (event.target.matches("input, select")) {
    return;
  } else if (event.key === "/") {
    event.preventDefault();
    $("search").focus();
  } else if (event.key === "t") {
    $("theme").click();
  } else if (tab) {
    tab.click();
  }
}

function start() {
  setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  $("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  $("event").append(...profile.events.flatMap((event, index) => event.samples ? [new Option(event.name, index)] : []));
  $("event").onchange = () => { state.event = Number($("event").value); listThreads(); recount(); };
  for (const tab of document.querySelectorAll("[role=tab]")) tab.onclick = () => show(tab.dataset.view);
  $("search").oninput = () => { search(); draw(); };
  $("flame").onclick = event => moveTo(event.target.box, true);
  $("flame").onmouseover = event => { if (event.target.box) $("status").textContent = describe(event.target.box); };
  $("flame").onkeydown = onFlameKey;
  $("legend").append(...[...new Set(functions.map(fn => fn.kind))].sort().map(kind => element("span", {}, dot(kind), kind)));
  document.onkeydown = onKey;
  listThreads();
  drawFindings();
  recount();
  new ResizeObserver(() => isFlame() && drawFlame()).observe($("stage"));
}

start();
