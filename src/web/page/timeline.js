
// ---- The timeline: a lane for each thread, with a pixel for each step

const LAYERS = { running: [234, 108, 32], runnable: [196, 84, 196], disk: [214, 48, 72], sleeping: [82, 148, 214] };
const SLEEP_OPACITY = 0.35;

// Adds a wait to the steps that it covers.
function spread(values, end, length) {
  const { step } = timeline, start = Math.max(end - length, 0);
  for (let i = Math.floor(start / step); i * step < end; i++) values[i] += Math.min(end, (i + 1) * step) - Math.max(start, i * step);
}

// Waits are drawn whatever the event is. Beside them, running is shown by the first event that has any.
function runningEvent(event) {
  const events = profile.traits.filter(traits => !traits.state).map(traits => traits.event);
  return events.includes(event) ? event : Math.min(...events);
}

function findLanes(event, steps) {
  const { isChosen } = shapeNodes(steps), { moments } = timeline, running = runningEvent(event), lanes = new Map();
  let lastRow, values, lane;
  for (let i = 0; i < moments.length; i++) {
    const row = moments.row[i], traits = traitsOf(row), thread = threadOf(row);
    if (!isChosen(rows.node[row]) || (!traits.state && traits.event !== running)) continue;
    if (row !== lastRow) {
      lane = entry(lanes, `${thread.host} ${thread.pid} ${thread.tid}`, () => ({ thread, layers: new Map(), weight: 0, names: new Map() }));
      values = entry(lane.layers, !traits.state ? "running" : traits.state in LAYERS ? traits.state : "sleeping", () => new Float32Array(timeline.steps));
      lane.names.set(thread.comm, (lane.names.get(thread.comm) || 0) + rows.samples[row]);
      lastRow = row;
    }
    if (moments.samples[i]) values[moments.when[i]] += moments.period[i];
    else spread(values, moments.when[i], moments.period[i]);
    lane.weight += traits.state ? 0 : moments.period[i];
  }
  return [...lanes.values()];
}

// A clock that ticks less often than the steps would leave a busy thread looking idle.
function smooth(values, isTime) {
  let tick = Infinity;
  for (const value of values) tick = value && value < tick ? value : tick;
  const width = isTime && tick < Infinity ? Math.ceil(tick / timeline.step) : 1;
  if (width < 2) return values;
  return values.map((_, i) => values.subarray(i, i + width).reduce((sum, value) => sum + value) / width);
}

function paint(layers, most) {
  const canvas = element("canvas", { width: timeline.steps, height: 1 }), image = new ImageData(timeline.steps, 1);
  for (let i = 0; i < timeline.steps; i++) {
    let [red, green, blue, sum] = [0, 0, 0, 0];
    for (const [layer, values] of layers) {
      const share = layer === "running" ? values[i] / most : values[i] / timeline.step * (layer === "sleeping" ? SLEEP_OPACITY : 1);
      red += LAYERS[layer][0] * share;
      green += LAYERS[layer][1] * share;
      blue += LAYERS[layer][2] * share;
      sum += share;
    }
    if (sum) image.data.set([red / sum, green / sum, blue / sum, 40 + 215 * sum], 4 * i);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// A lane is painted when it first comes into view.
const painter = new IntersectionObserver(entries => {
  for (const { target } of entries.filter(entry => entry.isIntersecting)) {
    painter.unobserve(target);
    target.append(target.paint());
  }
});

function laneElement(label, who, thread, paintTrack) {
  const track = element("div", { class: "track" });
  const node = element("div", { class: paintTrack ? "lane" : "lane process" },
    element("button", { class: "label", title: label, tabindex: -1, onclick: () => go({ who: state.who === who ? "" : who }) }, label), track);
  track.paint = paintTrack;
  if (paintTrack) painter.observe(track);
  node.thread = thread;
  return node;
}

const drawLanes = memo((event, steps) => {
  const lanes = findLanes(Number(event), steps), isTime = profile.events[runningEvent(Number(event))]?.isTime, processes = new Map();
  const nameOf = lane => [...lane.names].sort((a, b) => b[1] - a[1])[0][0];
  const most = isTime ? timeline.step : lanes.reduce((most, lane) => Math.max(most, ...lane.layers.get("running") || []), 1);
  const painterOf = lane => () => paint([...lane.layers].map(([layer, values]) => [layer, layer === "running" ? smooth(values, isTime) : values]), most);
  const weightOfAll = lanes => lanes.reduce((sum, lane) => sum + lane.weight, 0);
  for (const lane of lanes.sort((a, b) => a.thread.tid - b.thread.tid)) entry(processes, `${lane.thread.host} ${lane.thread.pid}`, () => []).push(lane);
  painter.disconnect();
  $("lanes").replaceChildren(element("div", { id: "stretch" }), ...[...processes.values()].sort((a, b) => weightOfAll(b) - weightOfAll(a)).flatMap(own => {
    const { thread } = own[0], title = `${thread.host ? thread.host + ": " : ""}${nameOf(own[0])} ${thread.pid}`;
    if (own.length === 1) return [laneElement(title, `pid:${thread.pid}`, thread, painterOf(own[0]))];
    return [laneElement(`${title}, ${counted(own.length, "thread")}`, `pid:${thread.pid}`, thread, null),
      ...own.sort((a, b) => b.weight - a.weight).map(lane => laneElement(`\u2003${nameOf(lane)} ${lane.thread.tid}`, `tid:${lane.thread.tid}`, lane.thread, painterOf(lane)))];
  }));
});

function drawStretch(time) {
  const [first, end] = list(time, "-").map(step => step / timeline.steps), track = $("lanes").querySelector(".track");
  $("stretch").hidden = !time || !track;
  if ($("stretch").hidden) return;
  $("stretch").style = `left:${track.offsetLeft + first * track.offsetWidth}px;width:${(end - first) * track.offsetWidth}px;height:${track.offsetParent.lastChild.offsetTop + track.offsetHeight + 2}px`;
}

const secondsAt = step => Number((step * timeline.step / 1e9).toFixed(9));

function drawTimeline() {
  const [first, end] = list(state.time, "-");
  drawLanes(state.event, state.steps);
  for (const lane of $("lanes").querySelectorAll(".lane")) lane.classList.toggle("unchosen", !isThreadOf(state.who, lane.thread));
  drawStretch(state.time);
  $("from").value = end ? secondsAt(first) : "";
  $("to").value = end ? secondsAt(end) : "";
}

// A click without a drag chooses all the time again.
function onDrag(start) {
  if (start.button || !start.target.closest(".track, #stretch")) return;
  const { left, width } = $("lanes").querySelector(".track").getBoundingClientRect();
  const stepAt = event => Math.max(0, Math.min(timeline.steps - 1, Math.floor((event.clientX - left) / width * timeline.steps)));
  const timeUpTo = event => Math.abs(event.clientX - start.clientX) < 3 ? ""
    : `${Math.min(stepAt(start), stepAt(event))}-${Math.max(stepAt(start), stepAt(event)) + 1}`;
  const area = $("timeline");
  area.setPointerCapture(start.pointerId);
  area.onpointermove = event => drawStretch(timeUpTo(event));
  area.onpointerup = area.onpointercancel = event => {
    area.onpointermove = area.onpointerup = area.onpointercancel = null;
    drawStretch(state.time);
    if (event.type === "pointerup") go({ time: timeUpTo(event) });
  };
}

function onTypedTime() {
  const stepOf = (id, usual) => $(id).value === "" ? usual : Math.max(0, Math.min(timeline.steps, Math.round($(id).value * 1e9 / timeline.step)));
  const first = stepOf("from", 0), end = stepOf("to", timeline.steps);
  if (first < end) go({ time: end - first === timeline.steps ? "" : `${first}-${end}` });
}

function startTimeline() {
  const every = timeline.steps > 500 ? 200 : timeline.steps > 100 ? 100 : 20;
  for (let step = 0; step < timeline.steps * 0.92; step += every)
    $("ticks").append(element("span", { style: `left:${100 * step / timeline.steps}%` }, step ? duration(step * timeline.step) : "0"));
  $("timeline").onpointerdown = onDrag;
  $("from").onchange = $("to").onchange = onTypedTime;
  addEventListener("resize", () => drawStretch(state.time));
}
