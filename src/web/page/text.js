
// ---- Elements, numbers and names

const $ = id => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) node[key] = value;
    else if (value !== null) node.setAttribute(key, value);
  }
  node.append(...children.filter(child => child !== null));
  return node;
}

const dot = kind => element("span", { class: `dot ${kind}` });
const faint = text => element("p", { class: "faint" }, text);

const percent = (part, whole = model().whole) => (whole ? 100 * part / whole : 0).toFixed(2) + "%";
const count = number => Math.round(number).toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;

function duration(nanoseconds) {
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, size]) => nanoseconds >= size) || ["ns", 1];
  return `${nanoseconds / size >= 100 ? count(nanoseconds / size) : Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

const amount = weight => profile.byPeriod && currentEvent().isTime && weight ? duration(weight) : count(weight);
const signed = change => `${change.isNoise ? "~" : ""}${change.amount < 0 ? "−" : "+"}${amount(Math.abs(change.amount))}`;
const classOfChange = change => change.isNoise ? "same" : change.amount > 0 ? "slower" : "faster";

// With an ellipsis for whatever stands between `open` and `close`.
function elide(name, open, close) {
  let result = "", depth = 0;
  for (const part of name.match(/operator(?:\(\)|<=>|<<|>>|->|[<>])=?|->|\(anonymous namespace\)|[^]/g) || []) {
    if (part === close && depth) depth--;
    if (!depth) result += part;
    else if (!result.endsWith("…")) result += "…";
    if (part === open && result.length > 1) depth++;
  }
  return depth ? name : result;
}

// Template arguments go first, then parameters, then the outer scopes: the end names the function.
function shortName(fn, letters = 60) {
  if (fn.name.length <= letters) return fn.name;
  fn.plain ??= elide(fn.name, "<", ">");
  if (fn.plain.length <= letters) return fn.plain;
  fn.scopes ??= elide(fn.plain, "(", ")").split("::");
  const ends = fn.scopes.map((_, first) => (first ? "…" : "") + fn.scopes.slice(first).join("::"));
  return ends.find(end => end.length <= letters) ?? fn.scopes.at(-1);
}

// Whether each function matches. An ellipsis stands for anything, so a shortened name finds its function.
const matchesOf = memo(query => {
  const parts = query.trim().toLowerCase().split(/…|\.\.\./).filter(Boolean);
  return functions.map(fn => {
    const name = fn.lower ??= fn.name.toLowerCase();
    let position = 0;
    return parts.length > 0 && fn.index !== ALL && parts.every(part => (position = name.indexOf(part, position) + part.length) >= part.length);
  });
});

const isSearching = () => state.query.trim() !== "";
const isFound = fn => matchesOf(state.query)[fn.index];
