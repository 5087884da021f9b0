// A click zooms in, Escape zooms out, and "/" searches. The picture is whole without any of it.
"use strict";
const WIDTH = 1200, MARGIN = 10, LETTER_WIDTH = 7.3, ROUNDING = 0.02;
const details = document.getElementById("details");
const boxes = [...document.getElementById("frames").children].map(group => {
  const [title, rect, text] = group.children;
  const number = name => Number(rect.getAttribute(name));
  return { group, rect, text, title: title.textContent, x: number("x"), y: number("y"), width: number("width") };
});

const nameOf = box => box.title.slice(0, box.title.lastIndexOf(" ("));

function fitted(name, width) {
  const letters = Math.floor(width / LETTER_WIDTH) - 1;
  if (letters < 4) return "";
  return name.length <= letters ? name : name.slice(0, letters - 1) + "…";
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
    box.text.textContent = fitted(nameOf(box), width);
  }
}

for (const box of boxes) {
  box.group.onclick = () => zoom(box);
  box.group.onmouseover = () => { details.textContent = box.title; };
}
details.textContent = "Click to zoom in, Escape to zoom out, / to search.";
scrollTo(0, document.documentElement.getBoundingClientRect().height);
document.onkeydown = event => {
  if (event.key === "Escape") zoom(boxes[0]);
  if (event.key !== "/") return;
  const part = (prompt("Functions that contain:") || "").toLowerCase();
  for (const box of boxes) box.group.classList.toggle("found", part !== "" && nameOf(box).toLowerCase().includes(part));
  event.preventDefault();
};
