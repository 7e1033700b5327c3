// Builds elements. Strings only ever become text nodes.

import { language, t } from "./words.js";

// Controls, bidi marks and the like would hide or reorder what is around them.
const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

export function visible(text) {
  const hex = (c) => c.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(UNSEEN, (c) => (c === "\t" || c === "\n" ? c : `‹U+${hex(c)}›`));
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(visible(String(child)));
  }
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Replaces what `element` holds. The focus stays on the element with the same id.
export function show(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...h("div", {}, children).childNodes);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// Returns a function that redraws `element` with `draw(data)` if the data have changed, so that a
// refresh disturbs no selection and no screen reader.
export function keepShowing(element, draw) {
  let shown;
  return (data) => {
    const now = JSON.stringify(data);
    if (now !== shown) show(element, draw(data));
    shown = now;
  };
}

export const section = (title, ...children) => h("section", {}, h("h2", {}, title), children);
export const quiet = (...children) => h("p", { class: "quiet" }, children);
export const field = (label, input) => h("label", {}, h("span", {}, label), input);

export function table(headings, rows) {
  const head = h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, rows));
}

export const row = (...cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)));

// Leaves out the pairs that have no value.
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h("dl", {}, given.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

export function select(id, choices, chosen) {
  const options = choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("select", { id }, options);
}

export function tell(message, isError = false) {
  const notice = document.getElementById("notice");
  notice.className = isError ? "error" : "";
  show(notice, message);
}

// An event handler that runs `work` once at a time, and shows its failure.
export function action(work) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await work();
    } catch (error) {
      tell(error.message, true);
    }
    busy = false;
  };
}

export const button = (id, text, work, kind) => h("button", { id, type: "button", class: kind, onclick: action(work) }, text);

export function number(value) {
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return Number(value).toLocaleString(language(), digits);
}

// In the browser's zone.
export function when(time, { precise = false } = {}) {
  const date = new Date(time);
  const local = new Date(date - date.getTimezoneOffset() * 60_000).toISOString();
  return h("time", { datetime: time, title: time }, local.slice(0, precise ? 23 : 19).replace("T", " "));
}

export function lasting(seconds) {
  if (seconds < 90) return t("{0} s", Math.round(seconds));
  if (seconds < 5400) return t("{0} min", Math.round(seconds / 60));
  return t("{0} h", number(seconds / 3600));
}
