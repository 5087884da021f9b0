
// ---- The lines of the selected function. What is inlined into it counts on the line of the call.

const CONTEXT = 3;

// Whether a frame of a stack is at the same address as the one with the self cost.
function isAtSelf(leaf, node, traits) {
  const { isHidden } = shapeNodes(state.steps), frames = [], addresses = [];
  let own;
  for (let frame = leaf, address = 0; frame !== ROOT; address += isInlined(frame) ? 0 : 1, frame = parentOf(frame)) {
    if (frame === node) own = address;
    if (isHidden(functionOf(frame))) continue;
    frames.push(functionOf(frame));
    addresses.push(address);
  }
  return addresses[selfIndex(frames, traits)] === own;
}

// Each part of it has a self and a total weight. A stack counts once for each.
function tallySource(fn) {
  const sources = new Map();
  forChosenRows(state, (row, weight) => {
    for (let node = rows.node[row]; node !== ROOT; node = parentOf(node)) {
      if (functionOf(node) !== fn.index || !nodes.site[node]) continue;
      const [index, part] = profile.sites.slice(2 * nodes.site[node] - 2, 2 * nodes.site[node]), annotation = profile.annotations[index];
      const source = entry(sources, index, () => ({ annotation, whole: {}, lines: new Map(), instructions: new Map() }));
      annotation.lineOf ??= new Map(annotation.instructions.map(([instruction, , , line]) => [instruction, line]));
      const line = !part ? null : profile.hasSources ? annotation.lineOf.get(part - 1) : part - 1, isSelf = isAtSelf(rows.node[row], node, traitsOf(row));
      for (const tally of [source.whole, entry(source.lines, line, Object), entry(source.instructions, part - 1, Object)]) {
        if (isSelf && tally.selfRow !== row) Object.assign(tally, { self: (tally.self || 0) + weight, selfRow: row });
        if (tally.row !== row) Object.assign(tally, { total: (tally.total || 0) + weight, row });
      }
    }
  });
  return [...sources.values()].sort((a, b) => b.whole.total - a.whole.total)[0];
}

const noteRow = text => element("tr", { class: "note" }, element("td", { colspan: 3 }), element("td", { class: "faint" }, text));

function costRow({ self = 0, total = 0 } = {}, whole, place, text, properties) {
  const row = element("tr", { style: `--heat:${0.6 * Math.sqrt(self / whole.total)}`, ...properties },
    element("td", { class: "number" }, self ? percent(self, whole.total) : ""),
    element("td", { class: "number faint" }, total > self ? percent(total, whole.total) : ""),
    element("td", { class: "number faint" }, place), element("td", {}, text ?? ""));
  row.heat = self + total;
  return row;
}

function costTable(id, place, rows) {
  const titles = ["Self", "Total", place, ""].map(title => element("th", { class: title && "number" }, title));
  return element("div", { class: "source", id, tabindex: 0 }, element("table", {}, element("thead", {}, element("tr", {}, ...titles)), element("tbody", {}, ...rows)));
}

// Without their text, lines that cost nothing say nothing.
function lineRows({ annotation: { lines }, lines: tallies, whole }) {
  const reach = index => lines[index].text === undefined ? 0 : CONTEXT;
  const isShown = index => [...tallies.keys()].some(other => other !== null && Math.abs(other - index) <= reach(index));
  let file, shownFile;
  return lines.flatMap((line, index) => {
    file = line.file ?? file;
    if (!isShown(index)) return index && reach(index) && isShown(index - 1) ? [noteRow("⋯")] : [];
    const heading = file === shownFile ? [] : [noteRow((shownFile = file).split(/[/\\]/).pop())];
    return [...heading, costRow(tallies.get(index), whole, String(line.line), line.text, { title: file, "data-line": index })];
  });
}

function instructionRows({ annotation: { lines, instructions }, instructions: tallies, whole }) {
  return instructions.flatMap(([index, address, text, line], i) => [
    ...i && instructions[i - 1][0] + 1 < index ? [noteRow("⋯")] : [],
    costRow(tallies.get(index), whole, line === null ? "" : String(lines[line].line), `${address.slice(2)}: ${text ?? "(no code)"}`, { "data-line": line }),
  ]);
}

function whyNoText(annotation) {
  if (!annotation.lines.length) return "It has no line information: see Findings, or build it with -g.";
  if (!profile.hasSources) return "perfsym export --sources adds the text and the instructions.";
  return annotation.lines.some(line => line.text !== undefined) ? "" : "Its source was not found, or is not what was compiled; see --source-dir.";
}

// Pointing at a line marks its instructions, and the reverse.
function markLine({ target, currentTarget }) {
  const line = target.closest("tr")?.dataset.line;
  for (const row of currentTarget.querySelectorAll("tbody tr")) row.classList.toggle("pointed", line !== undefined && row.dataset.line === line);
}

function sourceOf(fn) {
  const source = tallySource(fn);
  if (!source) return section("Lines", faint("The page has lines only for the functions with the most self cost. perfsym annotate shows any."));
  const { lines, instructions } = source.annotation;
  return section("Lines, as shares of its total", element("div", { class: "listings", onmouseover: markLine },
    lines.length ? costTable("source", "Line", lineRows(source)) : null,
    instructions.length ? costTable("instructions", "Line", instructionRows(source)) : null), element("p", { id: "no-text", class: "faint" }, whyNoText(source.annotation)));
}

function showHottestLine() {
  for (const listing of $("details").querySelectorAll(".source")) {
    const hottest = [...listing.querySelectorAll("tbody tr")].reduce((a, b) => (b.heat || 0) > (a.heat || 0) ? b : a, {});
    listing.scrollTop = (hottest.offsetTop || 0) - listing.clientHeight / 2;
  }
}
