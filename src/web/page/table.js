
// ---- Tables of functions. Each is one stop for Tab, and the arrows move within it.

const MOST_ROWS = 400;

function onRowKey(event) {
  const row = event.currentTarget;
  const next = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling, Home: row.parentNode.firstChild, End: row.parentNode.lastChild }[event.key];
  if (event.key === "Enter") row.click();
  if (!next) return;
  event.preventDefault();
  row.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

// `items` have a `fn`, and `cellsOf` gives their cells.
function functionRows(items, cellsOf) {
  const stop = items.find(({ fn }) => fn === selected()) || items[0];
  return element("tbody", {}, ...items.map(item => element("tr", {
    tabindex: item === stop ? 0 : -1, title: item.fn.name, "aria-selected": item.fn === selected(), "data-fn": item.fn.index,
    onclick: () => item.fn.isStandIn || go({ fn: item.fn.index }), onkeydown: onRowKey,
  }, ...cellsOf(item))));
}

function costCell(cost) {
  if (!comparison) return element("td", { class: "number bar", style: `--share:${percent(weightOf(cost))}`, title: amount(weightOf(cost)) }, percent(weightOf(cost)));
  const change = changeOf(cost);
  return element("td", { class: `number change ${classOfChange(change)}`, title: `${amount(change.old)} → ${amount(weightOf(cost))}` }, signed(change));
}

const nameCell = fn => element("td", { class: "name" }, dot(fn.kind), shortName(fn));

// What tables are ordered by.
const sizeOf = cost => comparison ? Math.abs(changeOf(cost).amount) : weightOf(cost);

function heading(key, title, style) {
  const isCurrent = state.sort.slice(1) === key, isAscending = state.sort[0] === "+";
  const sign = (isCurrent ? !isAscending : style !== "number") ? "+" : "-";
  return element("th", { class: style, "aria-sort": !isCurrent ? "none" : isAscending ? "ascending" : "descending" },
    element("button", { id: `sort-${key}`, onclick: () => go({ sort: sign + key }) }, title));
}

const orderedTallies = memo((model, query, sort) => {
  const key = sort.slice(1), sign = sort[0] === "+" ? 1 : -1;
  return [...model.tallies.values()].filter(({ fn }) => !isSearching() || isFound(fn))
    .map(tally => ({ ...tally, rank: key in tally ? sizeOf(tally[key]) : tally.fn[key] ?? "" }))
    .sort((a, b) => sign * ((a.rank > b.rank) - (a.rank < b.rank)) || weightOf(b.total) - weightOf(a.total) || a.fn.index - b.fn.index);
});

function drawFunctions() {
  const tallies = orderedTallies(model(), state.query, state.sort), hasTotals = !comparison?.hasUnlikeStacks;
  const plain = text => element("td", { class: "number wide faint" }, text);
  $("functions").replaceChildren(
    element("table", { id: "table" },
      element("thead", {}, element("tr", {}, heading("self", "Self", "number"), hasTotals ? heading("total", "Total", "number") : null,
        ...(comparison ? ["Old self", "New self"] : []).map(title => element("th", { class: "number wide" }, title)),
        heading("name", "Function", ""), heading("image", "Image", "image"))),
      functionRows(tallies.slice(0, MOST_ROWS), ({ fn, self, total }) => [costCell(self), hasTotals ? costCell(total) : null,
        ...comparison ? [plain(amount(changeOf(self).old)), plain(amount(weightOf(self)))] : [],
        nameCell(fn), element("td", { class: "image" }, fn.image ?? "")])),
    faint(tallies.length > MOST_ROWS ? `${count(tallies.length - MOST_ROWS)} more; the search finds them.` : tallies.length ? "" : "No function matches."));
}
