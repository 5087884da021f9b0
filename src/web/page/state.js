
// ---- The one state from which everything is drawn. It lives in the URL, as strings.

const DEFAULTS = {
  event: String(eventsWithSamples[0] ?? 0),
  view: "down",
  who: "", // pid:7, tid:8 or comm:name
  time: "", // the first step and the one after the last: 10-25
  steps: "", // such as focus.f12,hide.l3, for a function and a library
  zoom: "", cursor: "", // boxes, each as the functions that lead to it: 3.17.4
  fn: "", query: "", sort: "-self",
};
const VIEWS = ["down", "up", "functions", "findings"], MOST_STEPS = 30;
let state;

const list = (text, separator) => text ? text.split(separator) : [];

function parseStep(text) {
  const [, verb, kind, index] = text.match(/^(focus|ignore|hide)\.([fl])(\d+)$/) || [];
  const fn = kind === "f" ? functions[index] : functions.find(fn => fn.library === Number(index));
  return fn && !fn.isStandIn ? { text, verb, fn, isLibrary: kind === "l" } : null;
}

const stepsOf = text => list(text, ",").map(parseStep).filter(Boolean).slice(0, MOST_STEPS);

// A link may be old, or mistyped. What does not fit the profile has its default.
function readState() {
  const given = new URLSearchParams(location.hash.slice(1)), [first, end] = list(given.get("time"), "-").map(Number);
  const fits = {
    event: eventsWithSamples.map(String).includes(given.get("event")),
    view: VIEWS.includes(given.get("view")),
    who: /^(pid|tid|comm):/.test(given.get("who")),
    time: Boolean(timeline) && Number.isInteger(first) && Number.isInteger(end) && first < end && end <= timeline.steps,
    fn: /^\d+$/.test(given.get("fn")) && given.get("fn") in functions,
    sort: /^[-+](self|total|name|image)$/.test(given.get("sort")),
  };
  state = Object.fromEntries(Object.entries(DEFAULTS).map(([key, usual]) =>
    [key, given.has(key) && fits[key] !== false ? given.get(key) : usual]));
}

// With `isSlight`, Back does not stop at the state that is left.
function go(changes, isSlight = false) {
  const texts = Object.entries({ ...state, ...changes }).map(([key, value]) => [key, String(value)]);
  if (texts.every(([key, value]) => value === state[key])) return;
  history[isSlight ? "replaceState" : "pushState"](null, "", "#" + new URLSearchParams(texts.filter(([key, value]) => value !== DEFAULTS[key])));
  readState();
  draw();
}

const selected = () => state.fn === "" ? null : functions[state.fn];
const currentEvent = () => profile.events[state.event];

function addStep(verb, fn, isLibrary) {
  const steps = new Set(list(state.steps, ",")).add(`${verb}.${isLibrary ? "l" + fn.library : "f" + fn.index}`);
  go({ steps: [...steps].join(","), zoom: "", cursor: "", fn: verb === "focus" ? state.fn : "" });
}

const removeStep = step => go({ steps: list(state.steps, ",").filter(text => text !== step.text).join(",") });

const quoted = word => /^[\w\-+./:,%@=]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
const option = ([name, value]) => value === null ? `--${name}` : `--${name}=${quoted(value)}`;

// The options that give the same figures on the command line.
function currentOptions() {
  const exactly = name => `^${name.replace(/[.[\\()*+?{|^$]/g, "\\$&")}$`, event = currentEvent();
  const [, key, value] = state.who.match(/^(\w+):(.*)$/s) || [], [first, end] = list(state.time, "-");
  const own = [
    ...event.isMade && event.isTime ? [[event.name, null]] : profile.events.length > 1 ? [["event", event.name]] : [],
    ...key ? [[key === "comm" ? "comms" : key, value]] : [],
    ...end ? [["time", `+${(first * timeline.step / 1e9).toFixed(9)},+${((end * timeline.step - 1) / 1e9).toFixed(9)}`]] : [],
    ...profile.byPeriod ? [] : [["weight", "samples"]],
    ...profile.isAbsolute ? [["percentage", "absolute"]] : [],
    ...comparison?.normalizes ? [["normalize", null]] : [],
  ];
  const steps = stepsOf(state.steps).map(({ verb, fn, isLibrary }) =>
    [verb, isLibrary ? exactly(fn.image) : fn.isPlain ? exactly(fn.name) : fn.name]);
  return [...profile.filters.filter(([name]) => !own.some(([other]) => other === name)), ...own, ...steps].map(option);
}
