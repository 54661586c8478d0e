"use strict";
// Text from documents goes into the page through textContent alone, so it stays text.
// Addresses are relative, so the page works under any path.
const CANDIDATES = 50, SHOWN_AT_ONCE = 3, LEAST_MARKED = 0.1;
const preferred = navigator.languages.map((tag) => tag.slice(0, 2).toLowerCase());
const language = preferred.find((code) => code in WORDS) ?? "en";
const say = (key, number) => WORDS[language][key].replace("#", number);
const byId = (id) => document.getElementById(id);
let served = { files: [], skipped: [], takes_marks: false, seconds: 90 };
let latest = 0; // a slow reply must not replace a later question's

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

function showStatus(text, className = "") {
  Object.assign(byId("status"), { textContent: text, className });
}

// On a phone, the page's own status line is out of view.
function showBeside(button, text) {
  button.parentNode.querySelector(".error")?.remove();
  if (!text) return;
  const error = add(button.parentNode, "span", text, "error");
  error.role = "alert";
  error.scrollIntoView({ block: "nearest" });
}

// Gives the reply; or shows what went wrong, and gives null.
async function call(path, body, isWanted = () => true, form = "json", showError = showStatus) {
  const token = sessionStorage.getItem("token");
  // A header holds bytes, so a token goes as its UTF-8.
  const headers = token ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` } : {};
  const stop = new AbortController(), timer = setTimeout(() => stop.abort(), 1000 * served.seconds);
  let status = 0;
  try {
    const reply = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal: stop.signal });
    status = reply.status;
    if (reply.ok) return await reply[form]();
  } catch {
    if (stop.signal.aborted) status = 504;
  } finally {
    clearTimeout(timer);
  }
  if (isWanted()) showFailure(status, token, showError);
  return null;
}

function showFailure(status, token, showError) {
  if (status === 401) {
    sessionStorage.removeItem("token");
    byId("locked").hidden = false;
    byId("token").focus();
    return token ? showStatus(say(401), "error") : showStatus(say("locked"));
  }
  showError(say(status in WORDS[language] ? status : status ? "failed" : "offline", status), "error");
}

function causeOf(english) {
  if (language !== "zh") return english;
  const translated = english.split(/; (?!split|shrink|unpack|LibreOffice may|open it|sav|in the dureader)/).map((cause) => {
    const [pattern, chinese] = CHINESE_CAUSES.find(([entry]) => entry.test(cause)) ?? [/^/, "无法读取"];
    return chinese.replace("$1", cause.match(pattern)[1]);
  });
  return [...new Set(translated)].join("；");
}

function reasonOf(english) {
  if (language !== "zh") return english;
  return CHINESE_REASONS.reduce((text, [pattern, chinese]) => text.replace(pattern, chinese), english);
}

function showSources() {
  const { files, skipped } = served, listing = byId("listing");
  byId("sources").hidden = false;
  byId("sources").open ||= !files.length;
  const names = new Set(files), lineOf = ({ file, cause }) => `${file}: ${causeOf(cause)}`;
  const partly = skipped.filter(({ file }) => names.delete(file)), unread = skipped.filter((entry) => !partly.includes(entry));
  const counts = { files: files.length, partlyCount: partly.length, skipped: unread.length, hidden: served.hidden };
  document.querySelector("summary").textContent = Object.entries(counts).map(([key, count]) => (count || key === "files" ? say(key, count) : "")).join("");
  listing.replaceChildren();
  for (const [heading, lines] of [["unread", unread.map(lineOf)], ["partly", partly.map(lineOf)], ["read", [...names]]]) {
    if (!lines.length) continue;
    add(listing, "h2", say(heading));
    const list = add(listing, "ul", "", heading);
    for (const line of lines) add(list, "li", line);
  }
}

// It is fetched with the token. Only a PDF is shown, by the browser's own viewer; all else is saved.
async function openOriginal(found, button) {
  showBeside(button, "");
  const isPdf = /\.pdf$/i.test(found.file), tab = isPdf ? open("", "_blank") : null; // while the click counts
  const bytes = await call(`original?${new URLSearchParams({ file: found.file })}`, undefined, () => true, "blob", (text) => showBeside(button, text));
  if (!bytes) return tab?.close();
  const address = URL.createObjectURL(new Blob([bytes], { type: isPdf ? "application/pdf" : "application/octet-stream" }));
  if (tab) {
    tab.opener = null;
    tab.location = `${address}#page=${found.page ?? 1}`;
  } else Object.assign(document.createElement("a"), { href: address, download: found.file.split("/").pop() }).click();
}

function addSection(card, found, isMarked) {
  const characters = [...found.context.join("")]; // the service counts whole characters
  const from = [...found.context[0]].length, to = from + [...found.context[1]].length;
  function addRange(parent, start, end) {
    const edges = [start, from, to, end].map((edge) => Math.min(Math.max(edge, start), end));
    for (const n of [0, 1, 2]) {
      const text = characters.slice(edges[n], edges[n + 1]).join("");
      if (text) add(parent, n === 1 && isMarked ? "mark" : "span", text);
    }
  }
  const section = add(card, "div", "", "section");
  section.lang = "zh";
  if (found.parts[0]?.kind === "cell") {
    const table = add(section, "table"), names = add(table, "tr"), values = add(table, "tr");
    for (const { name, start, end } of found.parts) {
      add(names, "th", name);
      const cell = add(values, "td");
      cell.dataset.name = name; // a narrow screen shows it beside the value
      addRange(cell, start, end);
    }
    const marked = section.querySelector("mark");
    if (marked) section.scrollLeft = marked.getBoundingClientRect().left - section.getBoundingClientRect().left - section.clientWidth / 2;
    return;
  }
  let place = 0;
  for (const { start, end } of found.parts) {
    if (start > place) addRange(add(section, "p"), place, start - 1);
    addRange(add(add(section, "pre"), "code"), start, end);
    place = end + 1;
  }
  if (place < characters.length) addRange(add(section, "p"), place, characters.length);
}

function addFinding(parent, found, kind) {
  const level = found.outcome === "answer" ? "sure" : "guess", isAnswer = kind !== "nearest";
  const card = add(parent, "article", "", isAnswer ? `${kind} ${level}` : kind);
  const isMarked = isAnswer && (level === "sure" || found.confidence >= LEAST_MARKED);
  if (kind === "best") add(card, "p", say(isMarked ? level : "unmarked"), "verdict");
  if (found.outcome === "answer") { // a guess is only marked inside its section
    const answer = add(card, "p", "", "answer"), from = [...found.context[0]].length;
    if (found.yesno) add(answer, "b", say(found.yesno), "yesno");
    const isCode = found.parts.some(({ kind, start, end }) => kind === "code" && start <= from && from < end);
    const words = add(answer, isCode ? "code" : "span"), [before, value] = found.guess.context;
    const start = before.length - found.context[0].length, text = found.context[1];
    words.lang = "zh";
    words.append(text.slice(0, start));
    add(words, value === text ? "span" : "mark", value);
    words.append(text.slice(start + value.length));
  }
  if (found.headings.length) add(card, "p", found.headings.join(" › "), "headings").lang = "zh";
  addSection(card, found.guess ?? found, isMarked);
  const place = [
    found.file,
    found.line && say("line", found.line),
    found.page && say("page", found.page),
    found.ocr && say("ocr"),
    isMarked && say("confidence", Math.floor(100 * found.confidence)),
  ];
  const line = add(card, "p", place.filter(Boolean).join(" · "), "place");
  if (served.gives_originals) add(line, "button", say("original"), "original").onclick = ({ target }) => openOriginal(found, target);
  for (const other of found.versions) add(card, "p", `${say("version")}${other.file} · ${other.text}`, "place version");
  return card;
}

function addMarking(card, question, found) {
  const box = add(card, "div", "", "marking");
  async function send(fields) {
    const noted = await call("mark", { question, ...fields }, () => false);
    if (noted) box.replaceChildren(say("thanks"));
    else showBeside(box.querySelector("button"), say("unsaved"));
    return noted;
  }
  add(box, "span", say("kept"));
  // A passage without a marked value says neither what the answer is, nor that there is none.
  const { guess } = found, isMarked = guess && (found.text || guess.confidence >= LEAST_MARKED);
  const right = isMarked ? { answers: [guess.text], file: guess.file } : guess ? {} : { answers: [] };
  add(box, "button", say("right"), "right").onclick = () => send({ mark: "right", ...right });
  add(box, "button", say("wrong"), "wrong").onclick = async () => {
    if (!(await send({ mark: "wrong" }))) return;
    box.replaceChildren(say("correct")); // no thanks yet: the correction is still to be saved
    const form = add(box, "form"), input = add(form, "input", "", "correction");
    Object.assign(input, { placeholder: say("correction"), ariaLabel: say("correction"), required: true, maxLength: 2000 });
    add(form, "button", say("send"));
    form.onsubmit = (event) => {
      event.preventDefault();
      if (input.value.trim()) send({ mark: "wrong", answers: [input.value.trim()] });
    };
    if (guess) Object.assign(add(form, "button", say("noAnswer"), "no-answer"), { type: "button", onclick: () => send({ mark: "wrong", answers: [] }) });
    input.focus();
  };
}

function addOthers(results, found) {
  // A guess without a mark shows only its section, and so does one in a row that is shown already.
  const isApart = (entry) => entry.text || (entry.guess?.confidence >= LEAST_MARKED && entry.guess.parts[0]?.kind !== "cell");
  const placeOf = ({ guess }, parts) => JSON.stringify([guess?.file, guess?.headings, parts ? guess?.context : guess?.context.join("")]);
  const keyOf = (entry) => placeOf(entry, isApart(entry));
  const seen = new Set([keyOf(found), placeOf(found)]);
  const waiting = found.others.filter((entry) => !seen.has(keyOf(entry)) && seen.add(keyOf(entry)).add(placeOf(entry)));
  if (!waiting.length) return;
  add(results, "h2", say("others"));
  const shown = add(results, "div"), more = add(results, "button", say("more"), "more");
  more.onclick = () => {
    for (const entry of waiting.splice(0, SHOWN_AT_ONCE)) addFinding(shown, entry, "others");
    more.hidden = !waiting.length;
  };
  more.onclick();
}

function show(question, found) {
  const results = byId("results");
  const isNothing = found.outcome === "nothing", nearest = found.nearest.slice(found.guess ? 1 : 0);
  const card = isNothing ? add(results, "article", "", "none") : addFinding(results, found.text ? found : found.guess, "best");
  if (isNothing) add(card, "p", say("none"), "verdict");
  if (found.reason) card.querySelector(".verdict").after(add(card, "p", reasonOf(found.reason), "reason"));
  if (served.takes_marks) addMarking(card, question, found);
  if (nearest.length) add(results, "h2", say("nearest"));
  for (const entry of nearest) addFinding(results, entry, "nearest");
  addOthers(results, found);
}

async function askFromAddress() {
  const question = new URLSearchParams(location.search).get("q")?.trim() ?? "";
  const number = ++latest, isWanted = () => number === latest;
  if (question || number > 1) byId("question").value = question;
  document.title = question ? `${question} – dureader` : "dureader";
  byId("results").replaceChildren();
  showStatus(question && say("reading"));
  byId("ask").disabled = Boolean(question); // all users share one queue
  const listed = await call("files", undefined, isWanted);
  if (listed) {
    served = listed;
    byId("locked").hidden = true;
    showSources();
  }
  const found = listed && question && isWanted() && (await call("ask", { question, n_best: CANDIDATES }, isWanted));
  if (!isWanted()) return;
  byId("ask").disabled = false;
  if (!found) return;
  showStatus("");
  show(question, found);
}

document.documentElement.lang = language;
for (const element of document.querySelectorAll("[data-word]")) element.textContent = say(element.dataset.word);
byId("question").placeholder = say("question");
addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && event.preventDefault());
byId("form").onsubmit = (event) => {
  event.preventDefault();
  const search = `?${new URLSearchParams({ q: byId("question").value.trim() })}`;
  if (search !== location.search) history.pushState(null, "", search);
  askFromAddress();
};
byId("locked").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
  byId("question").focus();
  askFromAddress();
};
addEventListener("popstate", askFromAddress);
askFromAddress();
