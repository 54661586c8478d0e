"use strict";
// Text from documents goes into the page through textContent alone, so it stays text.
const WORDS = {
  en: {
    title: "Ask the documents", question: "Question", ask: "Ask", token: "Token",
    reading: "Reading…", others: "Other candidates", nearest: "Nearest sections",
    declined: "The files seem to hold no answer.", line: "line #", page: "page #",
    confidence: "confidence #%", locked: "Enter this service's token.",
    busy: "The service is busy or starting. Try again.", offline: "The service cannot be reached.",
  },
  zh: {
    title: "文档问答", question: "问题", ask: "提问", token: "令牌",
    reading: "正在查找…", others: "其他候选答案", nearest: "最相关的段落",
    declined: "这些文件里似乎没有答案。", line: "第 # 行", page: "第 # 页",
    confidence: "置信度 #%", locked: "请输入本服务的令牌。",
    busy: "服务正忙或正在启动，请稍后再试。", offline: "无法连接到服务。",
  },
};
const CANDIDATES = 4;
const preferred = navigator.languages.map((tag) => tag.slice(0, 2).toLowerCase());
const language = preferred.find((code) => code in WORDS) ?? "en";
const words = WORDS[language];
const byId = (id) => document.getElementById(id);
let latest = 0; // a slow reply must not replace a later question's

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

function addFinding(found, kind) {
  const card = add(byId("results"), "article", "", kind);
  const [before, answer, after] = found.context;
  const isAnswer = kind !== "nearest";
  if (isAnswer) add(card, "p", answer, "answer").lang = "zh";
  if (found.headings.length) add(card, "p", found.headings.join(" › "), "headings").lang = "zh";
  const section = add(card, "p", "", "section");
  section.lang = "zh";
  add(section, "span", before);
  add(section, isAnswer ? "mark" : "span", answer);
  add(section, "span", after);
  const place = [
    found.file,
    found.line && words.line.replace("#", found.line),
    found.page && words.page.replace("#", found.page),
    isAnswer && words.confidence.replace("#", Math.round(100 * found.confidence)),
  ];
  add(card, "p", place.filter(Boolean).join(" · "), "place");
}

function show(found) {
  byId("status").textContent = found.text ? "" : words.declined;
  if (found.text) addFinding(found, "best");
  for (const kind of ["others", "nearest"]) {
    if (found[kind].length) add(byId("results"), "h2", words[kind]);
    for (const own of found[kind]) addFinding(own, kind);
  }
}

async function fetchAnswer(question) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const body = JSON.stringify({ question, n_best: CANDIDATES });
  try {
    const reply = await fetch("ask", { method: "POST", headers, body });
    return [reply.status, await reply.json()];
  } catch {
    return [0, { detail: words.offline }];
  }
}

async function askFromAddress() {
  const question = new URLSearchParams(location.search).get("q")?.trim() ?? "";
  const number = ++latest;
  byId("question").value = question;
  document.title = question ? `${question} – dureader` : "dureader";
  byId("results").replaceChildren();
  byId("status").textContent = question && words.reading;
  if (!question) return;
  const [status, reply] = await fetchAnswer(question);
  if (number !== latest) return;
  if (status) byId("locked").hidden = status !== 401;
  if (status === 200) return show(reply);
  byId("status").textContent = { 401: words.locked, 503: words.busy }[status] ?? reply.detail;
  if (status === 401) byId("token").focus();
}

document.documentElement.lang = language;
for (const element of document.querySelectorAll("[data-word]")) element.textContent = words[element.dataset.word];
byId("question").placeholder = words.question;
byId("form").onsubmit = (event) => {
  event.preventDefault();
  if (byId("token").value) sessionStorage.setItem("token", byId("token").value.trim());
  const search = `?${new URLSearchParams({ q: byId("question").value.trim() })}`;
  if (search !== location.search) history.pushState(null, "", search);
  askFromAddress();
};
addEventListener("popstate", askFromAddress);
askFromAddress();
