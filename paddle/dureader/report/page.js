"use strict";
// Text from the data goes into the page through textContent alone, so it stays text.
// The view lives in the address: every control writes there, and `draw` reads from there.
const PAGE_SIZE = 50;
const [PREDICTED, REFERENCE, OTHER, UNREAD] = [1, 2, 4, 8];
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const rows = JSON.parse(byId("rows").textContent);
const filters = all(".controls select").map((select) => select.id);
const columns = all("th[data-key]").map((header) => header.dataset.key);
const causes = all("#losses th").slice(1).map((header) => header.textContent);
const collator = new Intl.Collator("zh", { numeric: true });
let shownPage = 1;
const view = () => new URLSearchParams(location.hash.slice(1));

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

function change(values, replace = false) {
  const next = view();
  for (const [key, value] of Object.entries(values)) {
    next.delete(key);
    for (const item of [value].flat()) if (item) next.append(key, item);
  }
  history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
}

function addParagraph(cell, { kind, parts, count }) {
  if (kind === "gap") return add(cell, "p", `${count} paragraph${count > 1 ? "s" : ""} left out by extraction`, kind);
  const paragraph = add(cell, "p", "", kind);
  let isCut = false;
  for (const [text, mark] of parts) {
    if (mark & UNREAD && !isCut) add(paragraph, "span", "cut by extraction:", "cut");
    isCut = Boolean(mark & UNREAD);
    const part = add(paragraph, mark & ~UNREAD ? "mark" : "span", text, `m${mark & (PREDICTED | REFERENCE)}`);
    part.classList.toggle("other", Boolean(mark & OTHER));
    part.classList.toggle("unread", isCut);
  }
}

function open(line, row) {
  const detail = add(line.parentNode, "tr", "", "detail");
  line.after(detail);
  line.setAttribute("aria-expanded", true);
  const cell = add(detail, "td");
  cell.colSpan = columns.length;
  cell.lang = "zh";
  if (row.lost) {
    add(cell, "h3", "ROUGE-L lost");
    add(cell, "p", causes.flatMap((name, n) => (n < 4 || row.lost[n] ? `${name} ${row.lost[n]?.toFixed(1) ?? "not measured"}` : [])).join(" · "), "lost-to");
  }
  add(cell, "h3", "Prediction");
  add(cell, "p", row.prediction || "(none)");
  if ("other" in row) {
    add(cell, "h3", "The other prediction");
    add(cell, "p", row.other || "(none)");
  }
  add(cell, "h3", "References");
  for (const reference of row.references.length ? row.references : ["(none)"]) add(cell, "p", reference);
  const { documents, others } = JSON.parse(byId(`documents-${row.number}`).textContent);
  if (others.length) add(cell, "h3", "Next best answers");
  for (const [text, rank, score] of others) add(add(cell, "p", `${text} `, "next"), "small", `document ${rank}, score ${score.toPrecision(2)}`);
  for (const { rank, paragraphs, probability } of documents) {
    const heading = add(cell, "h3", `Document ${rank}`), [before, after] = (probability ?? []).map((share) => `${(100 * share).toFixed(1)}%`);
    if (probability) add(heading, "small", ` probability ${before} before the prior, ${after} after it`, "probability");
    for (const paragraph of paragraphs) addParagraph(cell, paragraph);
  }
}

function toggle(line, row) {
  if (line.nextSibling?.className === "detail") {
    line.nextSibling.remove();
    line.setAttribute("aria-expanded", false);
  } else open(line, row);
  change({ page: shownPage > 1 && shownPage, open: all(".row[aria-expanded=true]").map((entry) => entry.dataset.id) });
}

function cellText(row, key) {
  const value = row[key] ?? "";
  if (key === "prediction") return [...value].slice(0, 40).join("") + ([...value].length > 40 ? "…" : "");
  if (typeof value !== "number" || key === "rank") return value;
  return (key === "difference" && value > 0 ? "+" : "") + value.toFixed(1);
}

function addRow(body, row, isOpen) {
  const line = add(body, "tr", "", "row");
  for (const header of all("th[data-key]")) {
    const key = header.dataset.key, cell = add(line, "td", cellText(row, key), key);
    cell.lang = "zh";
    cell.dataset.name = header.textContent; // a narrow screen shows it before a number
  }
  line.dataset.id = row.id;
  line.tabIndex = 0;
  line.setAttribute("role", "button");
  line.setAttribute("aria-expanded", false);
  line.onclick = () => toggle(line, row);
  line.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    toggle(line, row);
  };
  if (isOpen) open(line, row);
}

function selected(state) {
  const sought = (state.get("search") ?? "").toLowerCase().split(/\s+/);
  const chosen = filters.filter((key) => byId(key).value);
  const shown = rows.filter((row) => sought.every((word) => row.text.includes(word)) && chosen.every((key) => row[key] === byId(key).value));
  const key = state.get("sort"), direction = state.has("descending") ? -1 : 1;
  if (!columns.includes(key)) return shown;
  return shown.sort(({ [key]: a }, { [key]: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
  });
}

function draw() {
  const state = view();
  for (const key of ["search", ...filters]) byId(key).value = state.get(key) ?? "";
  for (const header of all("th[data-key]")) {
    const order = state.has("descending") ? "descending" : "ascending";
    header.setAttribute("aria-sort", header.dataset.key === state.get("sort") ? order : "none");
  }
  const shown = selected(state), opened = state.getAll("open");
  const pages = Math.max(Math.ceil(shown.length / PAGE_SIZE), 1);
  const linked = shown.findIndex((row) => row.id === opened[0]);
  const wanted = linked < 0 ? parseInt(state.get("page")) || 1 : Math.floor(linked / PAGE_SIZE) + 1;
  const page = Math.min(Math.max(wanted, 1), pages);
  shownPage = page;
  const first = (page - 1) * PAGE_SIZE, last = Math.min(first + PAGE_SIZE, shown.length);
  const body = document.querySelector("#questions tbody");
  body.replaceChildren();
  for (const row of shown.slice(first, last)) addRow(body, row, opened.includes(row.id));
  for (const count of all(".count")) count.textContent = `${last ? first + 1 : 0}–${last} of ${shown.length}`;
  for (const button of all("button[data-step]")) {
    const target = page + Number(button.dataset.step);
    button.disabled = target < 1 || target > pages;
    button.onclick = () => {
      select({ page: target });
      document.querySelector(".row").focus();
    };
  }
}

function select(values, replace = false) {
  change({ page: null, open: null, ...values }, replace);
  draw();
}

rows.forEach((row, number) => {
  row.number = number;
  row.text = [row.id, row.question, row.prediction, row.other, ...row.references].join("\n").toLowerCase();
});
for (const key of filters) {
  const values = new Set([...rows.map((row) => row[key]), ...(key === "outcome" ? ["won", "lost", "tied"] : [])]);
  for (const value of [...values].sort()) add(byId(key), "option", value).value = value;
  byId(key).onchange = () => select({ [key]: byId(key).value });
}
for (const header of all("th[data-key]")) {
  header.onclick = () => select({ sort: header.dataset.key, descending: header.ariaSort === "ascending" && 1 });
}
// One step of the history for a search, not one for each letter.
byId("search").oninput = () => select({ search: byId("search").value }, view().has("search"));
function follow() {
  draw();
  const opened = document.querySelector(".row[aria-expanded=true]");
  (opened ?? (location.hash.length > 1 ? byId("listing") : null))?.scrollIntoView();
}
history.scrollRestoration = "manual"; // or the browser scrolls back after `follow`
addEventListener("popstate", follow);
follow();
