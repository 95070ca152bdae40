// The page's building blocks. Text reaches the document only through fill.

import { approx } from "./value.js";

// visible spells out characters that would hide text or reorder what is around it.
export const visible = (text) =>
  text.replace(/[^\P{Cc}\n]|[\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function fill(element, ...children) {
  const nodes = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...nodes.map((child) => (child instanceof Node ? child : visible(child.rawJSON ?? String(child)))));
  return element;
}

// h makes an element from "tag.class.class", its properties and its children.
export function h(spec, properties, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  return Object.assign(fill(element, children), properties);
}

export const button = (label, onclick, look = "") => h(`button.button${look}`, { type: "button", onclick }, label);
export const code = (text) => h("code", {}, text);
export const muted = (...text) => h("span.muted", {}, text);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, {}, text);
export const note = (tone, ...text) => h(`.note.${tone}`, { role: tone === "bad" ? "alert" : null }, text);
export const empty = (title, ...text) => h(".empty", {}, h("strong", {}, title), h("p", {}, text));
export const field = (label, input) => h("label.field", {}, h("span", {}, label), input);
export const check = (input, ...label) => h("label.check", {}, input, h("span", {}, label));
export const failed = (failure) => note("bad", failure.message[0].toUpperCase() + failure.message.slice(1));

export const card = (title, tools, ...body) =>
  h("section.card", {}, h("header", {}, h("h2", {}, title), h(".tools", {}, tools)), body);

export const row = (...cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)));
export const table = (heads, body) =>
  h(".scroll", {}, h("table", {}, h("thead", {}, h("tr", {}, heads.map((head) => h("th", {}, head)))), body));

export const href = (page, query) => `#${page}?${new URLSearchParams(query)}`;
export const playerLink = (store, key) => h("a.mono", { href: href("players", { store, key }) }, key);

export const stateBadge = (state) => badge(state, { alive: "good", silent: "warn", dead: "bad" }[state]);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function bytes(size) {
  const n = size.rawJSON ? approx(size) : size;
  if (n < 1024) return `${n} B`;
  return n < 1 << 20 ? `${(n / 1024).toFixed(1)} KB` : `${(n / (1 << 20)).toFixed(2)} MB`;
}

export const utc = (at) => `${at.slice(0, 10)} ${at.slice(11, 19)} UTC`;
export const time = (at) => (at ? h("time", { dateTime: at, title: new Date(at).toString() }, utc(at)) : "—");

export function toast(text) {
  const element = h(".toast", {}, text);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), 6000);
}

// slot is an element whose show method displays what the latest load made, or why it failed.
export function slot(spec = "") {
  const element = h(spec);
  let latest = 0;
  element.show = async (load) => {
    const mine = ++latest;
    element.ariaBusy = true;
    const content = await Promise.try(load).catch(failed);
    if (mine === latest) fill(element, content).ariaBusy = false;
  };
  return element;
}

// pager appends one page to list, and returns the button that appends the next.
export async function pager(list, loadPage, render, label = "Show more") {
  const footer = h(".more");
  const append = async (cursor) => {
    const page = await loadPage(cursor);
    list.append(...page.items.map(render));
    const more = button(label, () => {
      more.disabled = true;
      append(page.next).catch((failure) => fill(footer, failed(failure), Object.assign(more, { disabled: false })));
    }, ".quiet");
    fill(footer, page.next && more);
  };
  await append("");
  return footer;
}

// slices pages through a list that is already here.
export const slices = (items, size) => (cursor) => {
  const end = Number(cursor) + size;
  return { items: items.slice(Number(cursor), end), next: end < items.length ? String(end) : "" };
};

export function debounced(fn) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(fn, 150);
  };
}

export const storePicker = (stores, store, onchange) =>
  h("select", { ariaLabel: "Store", onchange }, stores.map((name) => h("option", { value: name, selected: name === store }, name)));
