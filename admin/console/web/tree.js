// Values as a collapsible tree, and differences between them. A branch builds its
// rows when it is opened, a hundred at most, so size does not slow it.

import { button, count, fill, h, muted, pager, slices } from "./dom.js";
import { approx, childrenOf, isBranch, kindOf } from "./value.js";

const fanOut = 100;
const shortText = 300;
const moreText = 3000;

export const pointer = (path) => path.map((name) => `/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");

// excerpt quotes no more of a string than is shown.
const excerpt = (value, length) =>
  typeof value === "string" && value.length > length ? JSON.stringify(value.slice(0, length)).slice(0, -1) : JSON.stringify(value);

function scalar(value) {
  const element = h(`span.value.${kindOf(value)}`);
  const show = (length) => fill(element, excerpt(value, length),
    value?.length > length && button(`… ${count(value.length - length, "more character")}`, () => show(Math.max(2 * length, moreText)), ".link"));
  return show(shortText);
}

function glimpse(value, children) {
  const list = kindOf(value) === "list";
  const brief = (item) => (isBranch(item) ? (kindOf(item) === "list" ? "[…]" : "{…}") : excerpt(item, 200));
  const part = (_, i) => (list ? "" : `${children.name(i)}: `) + brief(children.value(i));
  const text = Array.from({ length: Math.min(children.length, 5) }, part).join(", ");
  const inside = text.length > 200 ? "…" : text + (children.length > 5 ? ", …" : "");
  return [h("span.size", {}, count(children.length, list ? "item" : "field")), h("span.glimpse", {}, list ? `[${inside}]` : `{${inside}}`)];
}

// tree shows a value. The options are tools(path, value), which makes a row's
// buttons, and opened, a set that keeps which branches are open across reloads.
export function tree(root, { tools = () => null, opened = new Set(), collapsed = false } = {}) {
  function fold(id, head, buttons, body) {
    const inside = h(".inside");
    const toggle = h("button.toggle", { type: "button", onclick: () => show(!opened.has(id)) }, head);
    const show = (open) => {
      opened[open ? "add" : "delete"](id);
      toggle.ariaExpanded = open;
      fill(inside, open && body());
    };
    show(opened.has(id));
    return h("", {}, h(".line", {}, toggle, buttons), inside);
  }

  function node(path, value) {
    const name = path.length > 0 && h("span.name", {}, String(path.at(-1)) || '""');
    const buttons = h("span.actions", {}, tools(path, value));
    if (!isBranch(value)) return h(".line.leaf", {}, name, scalar(value), buttons);
    const children = childrenOf(value);
    return fold(JSON.stringify(path), [name, glimpse(value, children)], buttons, () => rows(path, children));
  }

  function rows(path, children, from = 0, to = children.length) {
    let step = 1;
    while (step * fanOut < to - from) step *= fanOut;
    return Array.from({ length: Math.ceil((to - from) / step) }, (_, i) => {
      const [first, end] = [from + i * step, Math.min(from + (i + 1) * step, to)];
      if (step === 1) return node([...path, children.name(first)], children.value(first));
      const head = h("span.glimpse.range", {}, `${children.name(first)} … ${children.name(end - 1)}`);
      return fold(JSON.stringify([path, step, children.name(first)]), head, null, () => rows(path, children, first, end));
    });
  }

  if (!isBranch(root)) return h(".tree", {}, scalar(root));
  const children = childrenOf(root);
  return h(".tree", {}, collapsed || children.length === 0 ? node([], root) : rows([], children));
}

export const brief = (value) => tree(value, { collapsed: true });

function gap(before, after) {
  const whole = (value) => kindOf(value) === "number" && /^-?\d{1,40}$/.test(value.rawJSON);
  if (!whole(before) || !whole(after)) return null;
  const difference = BigInt(after.rawJSON) - BigInt(before.rawJSON);
  return h("span.gap", {}, difference.toLocaleString("en", { signDisplay: "always" }));
}

function change({ path, before, after }) {
  const side = (look, sign, value) => value !== undefined && h(`.side.${look}`, {}, h("span.sign", {}, sign), brief(value));
  const what = before === undefined ? "added" : after === undefined ? "removed" : gap(before, after);
  return h(".change", {}, h(".path", {}, h("span", {}, path || "(all data)"), muted(what)), side("before", "−", before), side("after", "+", after));
}

export async function changes(diff) {
  const total = approx(diff.total);
  if (total === 0) return h("p.pad.muted", {}, "No difference in the data.");
  const list = h(".changes");
  const more = await pager(list, slices(diff.changes, 50), change);
  return [list, more, total > diff.changes.length && h("p.pad.muted", {}, `The first ${diff.changes.length} of ${count(total, "change")}. keepblox diff lists them all.`)];
}
