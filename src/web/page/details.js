
// ---- The side panel: the selected function, or else an overview

const MOST_RELATIVES = 8, MOST_HOTTEST = 12;

const section = (title, ...contents) => [element("h3", {}, title), ...contents];

// The lightest are one line, until that is opened.
function relatives(title, id, costs) {
  const items = [...costs].map(([index, cost]) => ({ fn: functions[index], cost, size: sizeOf(cost) })).sort((a, b) => b.size - a.size);
  const table = items => element("table", {}, functionRows(items, ({ fn, cost }) => [costCell(cost), nameCell(fn)]));
  const rest = items.slice(MOST_RELATIVES), share = percent(rest.reduce((sum, { cost }) => sum + weightOf(cost), 0));
  const fill = ({ target }) => target.children.length > 1 || target.append(table(rest));
  return !items.length ? [] : section(title, element("div", { id }, table(items.slice(0, MOST_RELATIVES)),
    rest.length ? element("details", { ontoggle: fill }, element("summary", {}, `${count(rest.length)} more, with ${share}`)) : null));
}

// Its own waits, added up by what `keyOf` gives for their traits.
function waits(title, id, fn, keyOf) {
  const costs = new Map();
  for (const { frames, self, traits, cost } of model().paths)
    if (traits.state && frames[self] === fn.index && keyOf(traits)) addCost(entry(costs, keyOf(traits), newCost), cost);
  const lines = [...costs].sort((a, b) => weightOf(b[1]) - weightOf(a[1])).slice(0, MOST_RELATIVES).map(([text, cost]) =>
    element("tr", { title: text }, costCell(cost), element("td", { class: "name" }, text), element("td", { class: "number faint" }, `${count(samplesOf(cost))} ×`)));
  return lines.length ? section(title, element("table", { id }, ...lines)) : [];
}

function stepButtons(fn) {
  const buttons = isLibrary => ["focus", "ignore", "hide"].map(verb =>
    element("button", { id: `${verb}-${isLibrary ? "library" : "function"}`, onclick: () => addStep(verb, fn, isLibrary) }, verb));
  return element("div", { class: "actions" },
    element("span", {}, element("span", { class: "faint" }, "Function"), ...buttons(false)),
    element("span", {}, element("span", { class: "faint" }, "Library"), ...buttons(true)));
}

function figure(name, cost) {
  const change = comparison && changeOf(cost);
  return element("div", {}, element("b", {}, change ? signed(change) : percent(weightOf(cost))),
    element("span", { class: "faint" }, `${name}, ${change ? amount(change.old) + " → " : ""}${amount(weightOf(cost))}`));
}

function detailsOf(fn) {
  const { self, total } = tallyOf(fn), { callers, inner, callees } = relativesOf(fn), hasTotals = !comparison?.hasUnlikeStacks;
  return [
    element("h2", {}, fn.name),
    element("p", { class: "faint" }, dot(fn.kind), `${fn.kind} · ${fn.path}`),
    stepButtons(fn),
    element("div", { class: "figures" }, figure("self", self), hasTotals ? figure("total", total) : null),
    ...waits("Waits", "waits", fn, ({ wait, state }) => wait ? `${state} in ${wait}` : state),
    ...waits("Woken by", "wakers", fn, traits => traits.waker),
    ...!hasTotals ? [] : [...relatives("Callers", "callers", callers), ...relatives("Called again, within itself, by", "inner-callers", inner),
      ...relatives("Callees", "callees", callees)],
    ...comparison ? [] : sourceOf(fn),
  ];
}

const KEYS = [["1 – 4", "Change the view"], ["/", "Search; Enter goes to the next match"], ["← ↑ ↓ →", "Move"], ["Enter", "Zoom in, or select"],
  ["d", "Go to this panel"], ["f o x", "Focus on, omit or hide the selected function"], ["Esc", "End the search, the zoom, then the selection"], ["t", "Light or dark"]];

function overview() {
  const hottest = [...model().tallies.values()].map(tally => ({ ...tally, size: sizeOf(tally.self) })).filter(({ size }) => size)
    .sort((a, b) => b.size - a.size).slice(0, MOST_HOTTEST);
  const { host, arch, kernel } = profile.machine, facts = [["Host", host], ["Architecture", arch], ["Kernel", kernel]].filter(([, value]) => value);
  const terms = (pairs, termOf) => element("dl", {}, ...pairs.flatMap(([term, text]) => [element("dt", { class: "faint" }, termOf(term)), element("dd", {}, text)]));
  return [
    ...section(comparison ? "Largest changes of self cost" : "Hottest functions, by self cost",
      element("table", { id: "hottest" }, functionRows(hottest, ({ fn, self }) => [costCell(self), nameCell(fn)]))),
    ...section("Keys", terms(KEYS, key => element("kbd", {}, key))),
    ...section("The same on the command line",
      element("code", { id: "command" }, ["perfsym", comparison ? "diff" : "report", "--sort=dso,symbol", ...currentOptions()].join(" "))),
    ...section("Recording", terms(facts, name => name)),
    ...section("What this page holds", element("p", { id: "contents", class: "faint" },
      "The names of functions, threads and the machine, the paths of binaries and sources, the filters that made it, and costs with their times. " +
      (profile.hasSources ? "The source text of the hottest functions, and their instructions. " : "No source text. ") +
      "No arguments, environment or memory of any program.")),
  ];
}

const scrollToStart = memo(fn => { $("details").scrollTop = 0; });

const drawDetails = memo((model, fn) => {
  $("details").replaceChildren(...fn && !fn.isStandIn ? detailsOf(fn) : overview());
  scrollToStart(fn);
  showHottestLine();
});
