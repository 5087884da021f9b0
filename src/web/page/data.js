// What perfsym has put into the page, unpacked: see src/export/page_tables.c. None of it changes.
// Names come from other machines, so they only ever become text nodes.
"use strict";

const ROOT = -1;
const profile = JSON.parse(document.getElementById("profile").textContent);
const comparison = profile.comparison;
if (profile.shortenedSamples)
  profile.warnings.push(`The capture has more distinct stacks than a page can hold. ${profile.shortenedSamples.toLocaleString("en")} samples ` +
    "have [rare calls left out] in place of some callers, whose totals are therefore too low. Self costs are exact.");
const runCount = comparison ? comparison.oldRuns + comparison.newRuns : 1;

// Splits records of varints into a typed array for each field.
function columns(base64, fields) {
  const bytes = atob(base64), numbers = [];
  for (let i = 0, value = 0, scale = 1; i < bytes.length; i++) {
    const byte = bytes.charCodeAt(i);
    value += (byte & 127) * scale;
    scale *= 128;
    if (byte > 127) continue;
    numbers.push(value);
    value = 0;
    scale = 1;
  }
  const table = { length: numbers.length / fields.length };
  fields.forEach((field, offset) => {
    const column = table[field] = new Float64Array(table.length);
    for (let i = 0; i < table.length; i++) column[i] = numbers[i * fields.length + offset];
  });
  return table;
}

// Gives the value of `map` at `key`, which `make` makes if there is none.
function entry(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, value = make());
  return value;
}

// Remembers the result for the last arguments.
function memo(compute) {
  let last, result;
  return (...inputs) => {
    if (!last || inputs.some((input, i) => input !== last[i])) result = compute(...inputs);
    last = inputs;
    return result;
  };
}

const imageName = path => path.startsWith("[") ? path : path.split("/").pop();
const functions = profile.functions.map(([name, library, kind, systemLevel, isPlain], index) =>
  ({ index, name, library, kind, systemLevel, isPlain, path: profile.images[library], image: imageName(profile.images[library]) }));

// Commands, and the marks of missing callers, have boxes as functions do.
const standIns = new Map();
function standIn(name, kind) {
  return entry(standIns, `${kind} ${name}`, () => functions.push({ index: functions.length, name, kind, isStandIn: true }) - 1);
}
const ALL = standIn("all", "other"), HIDDEN = standIn("[hidden]", "other");
for (const thread of profile.threads) thread.command = standIn(thread.comm, "other");
for (const traits of profile.traits) traits.markIndex = traits.mark ? standIn(traits.mark, "cut") : null;

// A tree of frames, parents first.
const nodes = columns(profile.nodes, ["distance", "frame", "site"]);
const parentOf = node => nodes.distance[node] ? node - nodes.distance[node] : ROOT;
const functionOf = node => nodes.frame[node] >> 1;
const isInlined = node => nodes.frame[node] & 1;

const rows = columns(profile.rows, ["node", "thread", "traits", "samples", "period"]);
const threadOf = row => profile.threads[rows.thread[row]];
const traitsOf = row => profile.traits[rows.traits[row]];

function readTimeline({ step, steps, entries }) {
  const moments = columns(entries, ["row", "samples", "when", "period"]);
  for (let i = 0, unit = 0; i < moments.length; i++) {
    moments.row[i] += i ? moments.row[i - 1] : 0;
    if (!moments.samples[i]) continue;
    moments.period[i] = moments.period[i] ? moments.period[i] - 1 : moments.samples[i] * unit;
    unit = Math.floor(moments.period[i] / moments.samples[i]);
  }
  return { step, steps, moments };
}

// A moment has samples in the step `when`. Without samples, it is a wait that ends at that time.
const timeline = profile.timeline && readTimeline(profile.timeline);

const eventsWithSamples = [...new Set(profile.traits.map(traits => traits.event))].sort((a, b) => a - b);
