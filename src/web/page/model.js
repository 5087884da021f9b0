
// ---- The figures of a state, by the rules of `perfsym report`. A cost has a weight for each run,
// and then the samples of each.

const newCost = () => new Float64Array(2 * runCount);

function addCost(sum, cost) {
  for (let i = 0; i < cost.length; i++) sum[i] += cost[i];
}

// Of a comparison, it is the mean of the new side.
function meanOf(cost, offset) {
  const first = comparison ? comparison.oldRuns : 0;
  let sum = 0;
  for (let run = first; run < runCount; run++) sum += cost[offset + run];
  return sum / (runCount - first);
}

const weightOf = cost => meanOf(cost, 0), samplesOf = cost => meanOf(cost, runCount);

function isOfStep({ fn, isLibrary }, other) {
  return isLibrary ? other.image === fn.image : other === fn || (fn.isPlain && other.name === fn.name);
}

// For each node: whether its stack is chosen, and the same stack without what is hidden.
const shapeNodes = memo(text => {
  const steps = stepsOf(text), bitsOf = test => steps.reduce((bits, step, i) => bits | test(step) << i, 0);
  const [focus, ignore, hide] = ["focus", "ignore", "hide"].map(verb => bitsOf(step => step.verb === verb));
  const matches = functions.map(fn => bitsOf(step => isOfStep(step, fn)));
  const seen = new Int32Array(nodes.length), shaped = new Int32Array(nodes.length), known = new Map(), links = [];
  for (let node = 0; node < nodes.length; node++) {
    const parent = parentOf(node), fn = functionOf(node), above = parent === ROOT ? ROOT : shaped[parent];
    seen[node] = matches[fn] | (parent === ROOT ? 0 : seen[parent]);
    shaped[node] = matches[fn] & hide ? above : entry(known, (above + 1) * functions.length + fn, () => links.push(above, fn) / 2 - 1);
  }
  const framesOf = link => {
    const frames = [];
    for (; link !== ROOT; link = links[2 * link]) frames.push(links[2 * link + 1]);
    return frames.length ? frames : [HIDDEN];
  };
  return { shaped, framesOf, isChosen: node => (seen[node] & focus) === focus && !(seen[node] & ignore), isHidden: fn => matches[fn] & hide };
});

// The samples and the period that each row has in a stretch of time.
const rowsIn = memo(time => {
  if (!time) return rows;
  const [first, end] = time.split("-").map(Number), { step, moments } = timeline;
  const samples = new Float64Array(rows.length), period = new Float64Array(rows.length);
  for (let i = 0; i < moments.length; i++) {
    const when = moments.when[i], length = moments.period[i], isLong = !moments.samples[i];
    const part = isLong ? Math.min(when, end * step - 1) - Math.max(when - length, first ? first * step : -Infinity) : length;
    if (isLong ? part <= 0 : when < first || when >= end) continue;
    samples[moments.row[i]] += isLong ? 1 : moments.samples[i];
    period[moments.row[i]] += part;
  }
  return { samples, period };
});

function isThreadOf(who, thread) {
  const key = who.slice(0, who.indexOf(":"));
  return !who || `${key}:${thread[key]}` === who;
}

// Which of some frames, the leaf first, has the self cost. For a wait it is the one that asked for it.
function selfIndex(frames, traits) {
  let outermost = 0, own = 0;
  for (let i = 0; traits.state && i < frames.length; i++) {
    const { kind, systemLevel } = functions[frames[i]];
    if (kind === "kernel") continue;
    if (!systemLevel) return i;
    outermost = i;
    own ||= systemLevel === 1 ? i : 0;
  }
  return own || outermost;
}

// Calls `visit` with the index, the weight and the samples of each row that is chosen.
function forChosenRows({ event, who, time, steps }, visit) {
  const { isChosen } = shapeNodes(steps), { samples, period } = rowsIn(time);
  const threads = profile.threads.map(thread => isThreadOf(who, thread)), events = profile.traits.map(traits => String(traits.event) === event);
  for (let row = 0; row < rows.length; row++)
    if (samples[row] && events[rows.traits[row]] && threads[rows.thread[row]] && isChosen(rows.node[row]))
      visit(row, profile.byPeriod ? period[row] : samples[row], samples[row]);
}

// A path is the chosen rows that agree in their functions, their command and their traits.
function findPaths(choice) {
  const { shaped, framesOf } = shapeNodes(choice.steps), paths = new Map();
  forChosenRows(choice, (row, weight, samples) => {
    const link = shaped[rows.node[row]], traits = traitsOf(row), { command, run } = threadOf(row);
    const path = entry(paths, `${link} ${rows.traits[row]} ${command}`, () => {
      const frames = framesOf(link);
      return { frames, self: selfIndex(frames, traits), command, traits, cost: newCost() };
    });
    path.cost[run] += weight;
    path.cost[runCount + run] += samples;
  });
  return [...paths.values()];
}

function normalize(paths, all) {
  const scales = all.map((weight, i) => i < runCount && weight ? weightOf(all) / weight : 1);
  for (const cost of [all, ...paths.map(path => path.cost)]) scales.forEach((scale, i) => { cost[i] *= scale; });
}

// A stack counts once for a function, however often it passes through.
function tallyFunctions(paths) {
  const tallies = new Map(), last = new Array(functions.length);
  for (const path of paths) path.frames.forEach((index, depth) => {
    if (last[index] === path && depth !== path.self) return;
    const tally = entry(tallies, index, () => ({ fn: functions[index], self: newCost(), total: newCost() }));
    if (depth === path.self) addCost(tally.self, path.cost);
    if (last[index] !== path) addCost(tally.total, path.cost);
    last[index] = path;
  });
  return tallies;
}

const modelOf = memo((event, who, time, steps) => {
  const paths = findPaths({ event, who, time, steps }), all = newCost(), { allPeriod, allSamples } = profile.events[event];
  for (const path of paths) addCost(all, path.cost);
  if (comparison?.normalizes) normalize(paths, all);
  const whole = !profile.isAbsolute ? weightOf(all) : profile.byPeriod ? allPeriod : allSamples;
  return { paths, all, whole, tallies: tallyFunctions(paths), hasCommands: new Set(paths.map(path => path.command)).size > 1 };
});

const model = () => modelOf(state.event, state.who, state.time, state.steps);
const tallyOf = fn => model().tallies.get(fn.index) || { fn, self: newCost(), total: newCost() };

// A stack counts for the caller that it first came through. Any other caller in it is `inner`.
function relativesOf(fn) {
  const callers = new Map(), inner = new Map(), callees = new Map();
  for (const { frames, cost, traits } of model().paths) {
    const outermost = frames.lastIndexOf(fn.index), counted = new Set();
    const add = (costs, other, key) => {
      if (other === undefined || other === null || other === fn.index || counted.has(key)) return;
      counted.add(key);
      addCost(entry(costs, other, newCost), cost);
    };
    for (let i = outermost; i >= 0; i--) {
      if (frames[i] !== fn.index) continue;
      add(i === outermost ? callers : inner, frames[i + 1] ?? traits.markIndex, frames[i + 1]);
      add(callees, frames[i - 1], ~frames[i - 1]);
    }
  }
  return { callers, inner, callees };
}

// As lib/query/comparison.c judges it: by the noise of counting, and by Welch's test on the runs.
function changeOf(cost) {
  const [old, young] = [[0, comparison.oldRuns], [comparison.oldRuns, runCount]].map(([first, end]) => {
    const weights = [...cost.slice(first, end)], count = weights.length, mean = weights.reduce((a, b) => a + b) / count;
    const sum = term => weights.reduce((total, weight, i) => total + term(weight, cost[runCount + first + i]), 0);
    return { count, mean, squares: sum(weight => (weight - mean) ** 2), counting: sum((weight, samples) => samples && weight * Math.min(weight / samples, comparison.longestTick)) / count ** 2 };
  });
  const student = freedom => 3 + (7.5 + (17.25 + 30.2 / freedom) / freedom) / freedom, amount = young.mean - old.mean;
  const [a, b] = [old, young].map(side => side.squares / (side.count - 1) / side.count);
  const spread = old.count < 2 || young.count < 2
    ? student(runCount - 2) ** 2 * (old.squares + young.squares) / (runCount - 2) * (1 / old.count + 1 / young.count)
    : student((a + b) ** 2 / (a ** 2 / (old.count - 1) + b ** 2 / (young.count - 1))) ** 2 * (a + b);
  return { old: old.mean, amount, isNoise: amount ** 2 <= Math.max(9 * (old.counting + young.counting), spread || 0) };
}
