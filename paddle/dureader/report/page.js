"use strict";
// Text from the data goes into the page through textContent alone, so it stays text.
const PAGE_SIZE = 50;
const FILTERS = ["source", "type", "loss"];
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("rows").textContent);
const collator = new Intl.Collator("zh", { numeric: true });
let shown = rows, page = 0, sortKey = null, direction = 1;

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

function toggleDetail(line, row) {
  if (line.nextSibling?.className === "detail") return line.nextSibling.remove();
  const detail = add(line.parentNode, "tr", "", "detail");
  line.after(detail);
  const cell = add(detail, "td");
  cell.colSpan = line.children.length;
  cell.lang = "zh";
  add(cell, "h3", "Prediction");
  add(cell, "p", row.prediction);
  add(cell, "h3", "References");
  for (const reference of row.references) add(cell, "p", reference);
  for (const { rank, paragraphs } of JSON.parse(byId(`documents-${row.number}`).textContent)) {
    add(cell, "h3", `Document ${rank}`);
    for (const { kind, parts } of paragraphs) {
      const paragraph = add(cell, "p", "", kind);
      for (const [text, mark] of parts) add(paragraph, mark ? "mark" : "span", text, `m${mark}`);
    }
  }
}

function draw() {
  const body = document.querySelector("#questions tbody");
  const first = page * PAGE_SIZE, last = Math.min(first + PAGE_SIZE, shown.length);
  body.replaceChildren();
  for (const row of shown.slice(first, last)) {
    const line = add(body, "tr", "", "row");
    const letters = [...row.prediction];
    const opening = letters.slice(0, 40).join("") + (letters.length > 40 ? "…" : "");
    for (const value of [row.id, row.question, row.type, opening, row.rank, row.rouge?.toFixed(1), row.loss]) {
      add(line, "td", value ?? "").lang = "zh";
    }
    line.tabIndex = 0;
    line.onclick = () => toggleDetail(line, row);
    line.onkeydown = (event) => event.key === "Enter" && line.click();
  }
  byId("count").textContent = `${last ? first + 1 : 0}–${last} of ${shown.length}`;
  byId("previous").disabled = page === 0;
  byId("next").disabled = last === shown.length;
}

function compare(first, second) {
  const [a, b] = [first[sortKey], second[sortKey]];
  if (a === null || b === null) return (a === null) - (b === null);
  return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

function select() {
  const sought = byId("search").value.trim().toLowerCase();
  const chosen = FILTERS.map((key) => [key, byId(key).value]).filter(([, value]) => value);
  shown = rows.filter((row) => row.text.includes(sought) && chosen.every(([key, value]) => row[key] === value));
  if (sortKey) shown.sort(compare);
  page = 0;
  draw();
}

rows.forEach((row, number) => {
  row.number = number;
  row.text = [row.id, row.question, row.prediction, ...row.references].join("\n").toLowerCase();
});
for (const key of FILTERS) {
  for (const value of [...new Set(rows.map((row) => row[key]))].sort()) add(byId(key), "option", value).value = value;
  byId(key).onchange = select;
}
for (const header of document.querySelectorAll("th[data-key]")) {
  header.onclick = () => {
    direction = sortKey === header.dataset.key ? -direction : 1;
    sortKey = header.dataset.key;
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    select();
  };
}
byId("search").oninput = select;
byId("previous").onclick = () => { page -= 1; draw(); };
byId("next").onclick = () => { page += 1; draw(); };
draw();
