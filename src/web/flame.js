// A click zooms in, Escape zooms out, and "/" searches. The picture is whole without any of it.
"use strict";
const WIDTH = 1200, MARGIN = 10, LETTER_WIDTH = 7.3, ROUNDING = 0.02;
const $ = id => document.getElementById(id);
const boxes = [...$("frames").children].map(group => {
  const [title, rect, text] = group.children, number = name => Number(rect.getAttribute(name));
  const nameEnd = title.textContent.lastIndexOf(" (");
  return {
    group, rect, text, label: text.textContent, x: number("x"), width: number("width"),
    name: title.textContent.slice(0, nameEnd), cost: title.textContent.slice(nameEnd + 2, -1),
  };
});

// Template arguments go first, and then the start: the end names the function.
function fitted(name, width) {
  const letters = Math.floor(width / LETTER_WIDTH) - 1;
  for (let last; name.length > letters && last !== name;) [last, name] = [name, name.replace(/(?<!operator<?)<[^<>]*>/g, "\0")];
  name = name.replaceAll("\0", "<…>");
  return letters < 4 ? "" : name.length <= letters ? name : "…" + name.slice(1 - letters);
}

function zoom(focus) {
  const scale = (WIDTH - 2 * MARGIN) / focus.width;
  for (const box of boxes) {
    const start = Math.max(box.x, focus.x), end = Math.min(box.x + box.width, focus.x + focus.width);
    const x = MARGIN + (start - focus.x) * scale, width = Math.max(end - start, 0) * scale;
    box.group.style.display = end - start > ROUNDING ? "" : "none";
    box.rect.setAttribute("x", x);
    box.rect.setAttribute("width", width);
    box.text.setAttribute("x", x + 3);
    box.text.textContent = Math.abs(width - box.width) < 1 ? box.label : fitted(box.name, width);
  }
}

// Boxes come from left to right, each before those that it calls. Some were too narrow to draw.
function search() {
  const part = (prompt("Functions that contain:") || "").trim().toLowerCase();
  let width = 0, end = 0;
  for (const box of boxes) {
    if (!box.group.classList.toggle("found", part !== "" && box.name.toLowerCase().includes(part)) || box.x < end - ROUNDING) continue;
    width += box.width;
    end = box.x + box.width;
  }
  $("search").textContent = part ? `Matches: ${(100 * width / boxes[0].width).toFixed(1)}% or more. Search again` : "Search";
}

// The roots are at the bottom, so that is shown first, and the heading follows.
function moveHeading() {
  $("heading").setAttribute("transform", `translate(0 ${scrollY})`);
}

for (const box of boxes) {
  box.group.onclick = () => zoom(box);
  box.group.onmouseover = () => { $("details").textContent = `${box.cost}: ${fitted(box.name, WIDTH - 2 * MARGIN - LETTER_WIDTH * (box.cost.length + 2))}`; };
}
$("details").textContent = "Click to zoom in, Escape to zoom out, / to search.";
$("search").textContent = "Search";
$("search").onclick = search;
onscroll = moveHeading;
scrollTo(0, document.documentElement.getBoundingClientRect().height);
moveHeading();
document.onkeydown = event => {
  if (event.key === "Escape") zoom(boxes[0]);
  if (event.key !== "/") return;
  event.preventDefault();
  search();
};
