
// ---- The frame of the page, and its keys

const MOST_CHOICES = 2000;

function drawSummary() {
  const { all } = model(), event = currentEvent(), change = comparison && changeOf(all);
  const share = profile.filters.length && event.allSamples ? ` · ${percent(samplesOf(all), event.allSamples)} of all that were recorded` : "";
  $("summary").textContent = change ? `${event.name}: from ${amount(change.old)} to ${amount(weightOf(all))} (${signed(change)})`
    : `${counted(samplesOf(all), "sample")} of ${event.name}` + (profile.byPeriod ? ` · ${amount(weightOf(all))}` : "") + share;
}

// Each name is a choice, and so is each of its threads if it has several.
const listThreads = memo((event, time, steps) => {
  const names = new Map(), options = [new Option("All threads", "")];
  let all = 0;
  forChosenRows({ event, who: "", time, steps }, (row, weight) => {
    const { comm, tid } = threadOf(row), name = entry(names, comm, () => ({ weight: 0, threads: new Map() }));
    name.threads.set(tid, (name.threads.get(tid) || 0) + weight);
    name.weight += weight;
    all += weight;
  });
  for (const [name, { weight, threads }] of [...names].sort((a, b) => b[1].weight - a[1].weight)) {
    options.push(new Option(`${name}${threads.size > 1 ? ` (${threads.size} threads)` : ""} · ${percent(weight, all)}`, `comm:${name}`));
    for (const [tid, weight] of threads.size > 1 ? [...threads].sort((a, b) => b[1] - a[1]).slice(0, MOST_CHOICES) : [])
      options.push(new Option(`\u2003${name} ${tid} · ${percent(weight, all)}`, `tid:${tid}`));
  }
  $("thread").replaceChildren(...options);
});

function nameOfWho() {
  const [, key, value] = state.who.match(/^(\w+):(.*)$/s);
  return `${{ pid: "process", tid: "thread", comm: "threads named" }[key]} ${value}`;
}

function drawMenus() {
  listThreads(state.event, state.time, state.steps);
  if (![...$("thread").options].some(option => option.value === state.who)) $("thread").append(new Option(nameOfWho(), state.who));
  $("thread").value = state.who;
  $("event").value = state.event;
}

function drawSteps() {
  const chip = (text, title, undo) => element("button", { class: "step", title: `Undo: ${title}`, onclick: undo }, element("span", {}, text), "×");
  const [first, end] = list(state.time, "-");
  $("steps").replaceChildren(
    ...profile.filters.length ? [element("span", { class: "step fixed" }, `exported with ${profile.filters.map(option).join(" ")}`)] : [],
    ...state.who ? [chip(nameOfWho(), nameOfWho(), () => go({ who: "" }))] : [],
    ...end ? [chip(`${secondsAt(first)} to ${secondsAt(end)} s`, "the stretch of time", () => go({ time: "" }))] : [],
    ...stepsOf(state.steps).map(step => chip(`${step.verb} ${step.isLibrary ? step.fn.image : shortName(step.fn, 40)}`, step.fn.name, () => removeStep(step))));
}

function drawSearch() {
  const matches = matchesOf(state.query), keys = isSearching() && isFlame() ? currentMatches() : [], position = keys.indexOf(state.cursor);
  const weight = !isSearching() ? 0 : model().paths.reduce((sum, { frames, cost }) => sum + (frames.some(index => matches[index]) ? weightOf(cost) : 0), 0);
  if ($("search").value !== state.query) $("search").value = state.query;
  $("matches").textContent = !isSearching() ? ""
    : `in ${percent(weight)} of the stacks` + (!keys.length ? "" : position < 0 ? ` · ${counted(keys.length, "place")}` : ` · ${position + 1} of ${count(keys.length)}`);
  $("previous").hidden = $("next").hidden = !keys.length;
}

const drawLegend = memo(model => {
  const kinds = comparison ? ["slower", "faster", "same", "unmatched"] : new Set([...model.tallies.values()].map(({ fn }) => fn.kind).sort());
  if (!comparison && model.paths.some(({ traits }) => traits.mark)) kinds.add("cut");
  const states = new Set(!timeline ? [] : profile.traits.filter(({ state }) => state in LAYERS).map(({ state }) => state).sort());
  const swatch = layer => element("span", { class: "dot", style: `background:rgb(${LAYERS[layer]})` });
  $("legend").replaceChildren(...[...kinds].map(kind => element("span", {}, dot(kind), kind)),
    ...(states.size ? ["running", ...states] : []).map((layer, i) => element("span", {}, i ? "" : "Timeline:\u2002", swatch(layer), layer)));
});

// Returns what gives the focus to the like of the element that has it, once that was replaced.
function holdFocus() {
  const old = document.activeElement, panel = old.closest("#details, #functions, #steps"), table = old.closest("[id]")?.id;
  return () => {
    if (old.isConnected || !panel) return;
    const like = old.id ? $(old.id) : $(table)?.querySelector("[tabindex='0'], button");
    (like || (panel === $("details") ? panel.querySelector("tr[tabindex='0']") || panel : $("stage"))).focus({ preventScroll: true });
  };
}

const scrollToTop = memo(view => { $("stage").scrollTop = 0; });

function draw() {
  const restoreFocus = holdFocus();
  for (const tab of document.querySelectorAll("[role=tab]")) tab.setAttribute("aria-selected", tab.dataset.view === state.view);
  $("flame").hidden = !isFlame();
  $("functions").hidden = state.view !== "functions";
  $("findings").hidden = state.view !== "findings";
  $("status").textContent = "";
  drawSummary();
  drawMenus();
  drawSteps();
  if (timeline) drawTimeline();
  if (isFlame()) drawFlame();
  if (state.view === "functions") drawFunctions();
  drawSearch();
  drawFindings(model());
  drawDetails(model(), selected());
  drawLegend(model());
  scrollToTop(state.view);
  restoreFocus();
}

function focusStage() {
  (isFlame() ? $("flame") : $("functions").hidden ? $("stage") : $("functions").querySelector("tr[tabindex='0']") || $("stage")).focus({ preventScroll: true });
}

function show(view) {
  if (view !== state.view) go({ view, zoom: "", cursor: "" });
  focusStage();
}

// One thing at a time.
function escape() {
  if (state.query) go({ query: "" });
  else if (state.zoom && isFlame()) go({ zoom: "" });
  else go({ fn: "", cursor: "" });
  if (document.activeElement.matches("input")) focusStage();
}

const SHORTCUTS = {
  ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, () => show(view)])),
  ...Object.fromEntries([["f", "focus"], ["o", "ignore"], ["x", "hide"]].map(([key, verb]) => [key, () => $(`${verb}-function`)?.click()])),
  "/": () => $("search").select(),
  d: () => ($("details").querySelector("tr[tabindex='0']") || $("details")).focus(),
  t: () => $("theme").click(),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const action = event.key === "Escape" ? escape : event.target.matches("input") ? null : SHORTCUTS[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function onSearchKey(event) {
  if (event.key === "Enter" && isFlame()) stepThroughMatches(event.shiftKey ? -1 : 1);
  else if (event.key === "Enter" || event.key === "ArrowDown") focusStage();
}

function start() {
  const setTheme = isDark => { document.documentElement.dataset.theme = isDark ? "dark" : "light"; };
  setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  $("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  $("event").append(...eventsWithSamples.map(index => new Option(profile.events[index].name, index)));
  $("event").onchange = () => go({ event: $("event").value });
  $("thread").onchange = () => go({ who: $("thread").value });
  for (const tab of document.querySelectorAll("[role=tab]")) tab.onclick = () => show(tab.dataset.view);
  if (comparison) $("tab-findings").firstChild.textContent = "Regressions ";
  $("search").oninput = () => go({ query: $("search").value }, state.query !== "");
  $("search").onkeydown = onSearchKey;
  document.onkeydown = onKey;
  $("timeline").hidden = !timeline;
  if (timeline) startTimeline();
  startFlame();
  onpopstate = () => { readState(); draw(); };
  onpopstate();
  focusStage();
}

start();
