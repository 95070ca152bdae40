// A player's timeline, and the differences between any two points on it.

import { restore } from "./actions.js";
import { get, settings } from "./api.js";
import { badge, button, bytes, card, count, fill, h, muted, note, pager, slot, utc } from "./dom.js";
import { changes, tree } from "./tree.js";
import { approx } from "./value.js";

const operators = ["patch", "restore", "drop", "import"];

export async function historyTab(view) {
  const points = [];
  const list = h("ol.timeline");
  const detail = slot();
  let from, to; // points, or undefined

  const title = (point) => (point.at ? utc(point.at) : "Now");

  function choose(nextFrom, nextTo) {
    [from, to] = [nextFrom, nextTo];
    for (const point of points) {
      point.fromInput.checked = point === from;
      point.toInput.checked = point === to;
      point.element.ariaCurrent = point === to;
    }
    detail.show(from && from !== to ? compare : contents);
  }

  const restoring = (point, label) => !settings.readOnly && point?.at && button(label, () => restore(view, point));

  async function compare() {
    const [a, b] = [from, to];
    const diff = await get("diff", { ...view.player, from: a.version, to: b.version });
    const end = (letter, point) => h(".end", {}, h("span.letter", {}, letter), h("span", {}, title(point)), restoring(point, `Restore ${letter}`));
    return card(count(approx(diff.total), "change"), button("Show all data of B", () => detail.show(contents), ".quiet"),
      h(".ends", {}, end("A", a), muted("→"), end("B", b)), await changes(diff));
  }

  async function contents() {
    const point = to;
    const old = await get("profile", { ...view.player, version: point.version });
    const back = from && from !== to && button("Show changes", () => detail.show(compare), ".quiet");
    return card(`Data: ${title(point)}`, [back, restoring(point, "Restore")],
      old.problem && note("bad", old.problem), h(".pad", {}, tree(old.data ?? old.stored ?? null)));
  }

  function entry(revision) {
    const point = { ...revision };
    const index = points.push(point) - 1;
    const radio = (name, letter, onchange) => h("input.pick", { type: "radio", name, onchange, ariaLabel: `${letter}: ${title(point)}` });
    point.fromInput = radio("from", "A", () => choose(point, to));
    point.toInput = radio("to", "B", () => choose(from, point));
    const summary = h("button.point", { type: "button", onclick: () => choose(points[index + 1], point) },
      h("span.when", {}, title(point), point.at && badge(point.cause || "write", operators.includes(point.cause) ? "accent" : "plain")),
      h("span.who", {}, point.at ? [h("span", {}, point.writer || "unknown writer"), h("span", {}, bytes(point.bytes))] : "with play that is not saved yet"));
    return (point.element = h("li", {}, summary, point.fromInput, point.toInput));
  }

  if (view.profile?.unsaved) fill(list, entry({ version: "current" }));
  const more = await pager(list, (cursor) => get("history", { ...view.player, cursor }), entry, "Show older");
  choose(points[1], points[0]);
  return h(".history", {}, card("Versions", muted("Pick A and B to compare"), h(".versions", {}, list, more)), detail);
}
