// One player: the owner, and the tabs.

import { erase, send } from "./actions.js";
import { get, settings } from "./api.js";
import { badge, button, bytes, card, code, count, empty, h, href, muted, note, pager, row, slices, slot, stateBadge, table, time, toast } from "./dom.js";
import { editAt, editByPatch } from "./edit.js";
import { historyTab } from "./history.js";
import { auditTable } from "./logs.js";
import { brief, tree } from "./tree.js";
import { approx, isBranch, textLength } from "./value.js";

const dataLimit = 4 << 20;
const patchLimit = 64 << 10;

function meter(share, look = "") {
  const bar = h(`span${look}`);
  bar.style.width = `${Math.min(share, 1) * 100}%`;
  return h(".meter", {}, bar);
}

function facts({ lock, ...profile }) {
  const fact = (label, value, detail) => h(".fact", {}, h("dt", {}, label), h("dd", {}, value), h("dd.muted", {}, detail));
  const share = approx(profile.bytes) / dataLimit;
  const owner = lock && h("a.mono", { href: href("servers", { server: lock.server }), title: lock.server }, lock.server);
  return h("dl.facts", {},
    lock
      ? fact("Owner", owner, [lock.profileStore ? badge("ProfileStore") : stateBadge(lock.state), lock.waiter && ` ${lock.waiter} is waiting`])
      : fact("Owner", "Nobody", "no server holds this key"),
    fact("Last saved", time(profile.updated), profile.unsaved ? "shown with later play from a beat" : profile.created && `first seen ${profile.created.slice(0, 10)}`),
    fact("Size", [bytes(profile.bytes), muted(" of 4 MB")], meter(share, share > 0.8 ? ".bad" : "")),
    fact("Loads", profile.loadCount, ["schema version ", profile.schemaVersion]),
    profile.userIds.length > 0 && fact("User ids", profile.userIds.map((id) => id.rawJSON).join(", ")));
}

function sizesCard({ player, profile }) {
  const element = slot();
  const show = (path) => element.show(async () => {
    const query = [...Object.entries(player), ...path.map((name) => ["path", name])];
    const sizes = path.length ? await get("sizes", query) : profile.sizes;
    const line = (f) => h("li", {},
      f.object ? button(f.name, () => show([...path, f.name]), ".link.mono") : h("span.mono", {}, f.name),
      muted(bytes(f.bytes)), meter(approx(f.bytes) / approx(sizes.bytes)));
    const others = approx(sizes.others);
    return card(path.length ? `Size in ${path.join(" / ")}` : "Size by field",
      path.length ? button("Back", () => show(path.slice(0, -1)), ".quiet") : muted(bytes(sizes.bytes)),
      h("ul.sizes", {}, sizes.fields.map(line), others > 0 && h("li", {}, muted(`and ${count(others, "smaller field")}`))));
  });
  show([]);
  return element;
}

function dataTab(view) {
  const { profile, opened } = view;
  if (profile.problem) return card("Stored value", null, note("bad", profile.problem), h("pre.pad", {}, profile.stored));
  if (profile.data === undefined) return empty("No data yet", "This player has mail, but has never played.");
  const tools = (path, value) => !settings.readOnly && [
    textLength(value) < patchLimit && button("Edit", () => editAt(view, path, "replace"), ".link"),
    isBranch(value) && button("Add", () => editAt(view, path, "add"), ".link"),
    button("Remove", () => editAt(view, path, "remove"), ".link"),
  ];
  const copy = () => navigator.clipboard.writeText(JSON.stringify(profile.data, null, 2)).then(() => toast("Copied."), (failure) => toast(failure.message));
  const header = [
    button("Copy JSON", copy, ".quiet"),
    !settings.readOnly && [button("Add field", () => editAt(view, [], "add"), ".quiet"), button("Patch", () => editByPatch(view), ".quiet")],
  ];
  return h(".data", {}, card("Data", header, h(".pad", {}, tree(profile.data, { tools, opened }))), sizesCard(view));
}

async function listCard(title, heads, items, render, none) {
  if (items.length === 0) return card(title, null, h("p.pad.muted", {}, none));
  const body = h("tbody");
  return card(title, null, table(heads, body), await pager(body, slices(items, 50), render));
}

async function mailTab({ profile }) {
  const kind = (l) => badge(l.kind, { edit: "accent", returned: "warn" }[l.kind]);
  const letter = (l) => row(l.index, kind(l), [l.from && `${l.from} `, (l.receipt || l.id) && code(l.receipt || l.id)], brief(l.body));
  return h(".stack", {},
    await listCard("Waiting", ["#", "Kind", "Sender and id", "Body"], profile.mail, letter, "No mail is waiting."),
    await listCard("Outgoing", ["To", "Id", "Body"], profile.outgoing, (p) => row(p.to, code(p.id), brief(p.body)), "No transfer is on its way."));
}

const receiptsTab = ({ profile }) =>
  listCard("Latest purchases", ["Receipt, the newest first"], profile.receipts.toReversed(), (id) => row(code(id)), "No purchases.");

const tabs = {
  data: ["Data", dataTab],
  history: ["History", historyTab],
  mail: ["Mail", mailTab, (p) => p.mail.length + p.outgoing.length],
  receipts: ["Receipts", receiptsTab, (p) => p.receipts.length],
  audit: ["Audit", async ({ player }) => card("Operators' changes", null, await auditTable(player))],
};

function absent(failure) {
  if (failure.status !== 404) throw failure;
}

// playerView shows a player. opened is the tree's set of open branches.
export async function playerView(player, tab, opened, reload) {
  const withData = !Object.hasOwn(tabs, tab) || tab === "data";
  const profile = await get(withData ? "profile" : "summary", player).catch(absent);
  const view = { player, profile, opened, reload };
  // The history and the log may outlive the record.
  const offered = profile ? Object.keys(tabs) : ["data", "history", "audit"];
  if (!offered.includes(tab)) tab = "data";
  const tabLink = (name) => {
    const [label, , counter] = tabs[name];
    return h("a", { href: href("players", { ...player, tab: name }), ariaCurrent: name === tab }, label, counter?.(profile) > 0 && badge(counter(profile)));
  };
  const nothing = () => empty("Nothing is stored under this key", "The player has never played, or was erased.");
  const content = slot();
  await content.show(async () => (!profile && tab === "data" ? null : await Promise.try(tabs[tab][1], view).catch(absent)) ?? nothing());
  return [
    h("header.title", {},
      h("h1", {}, muted(`${player.store} / `), player.key),
      profile && (!profile.lock ? badge("offline") : profile.lock.state === "alive" ? badge("online", "good") : badge("held", "warn")),
      h(".tools", {}, button("Refresh", reload), !settings.readOnly && [button("Send mail", () => send(view)), button("Erase", () => erase(view), ".risky")])),
    profile && (profile.lock || !profile.problem) && facts(profile),
    h("nav.tabs", { ariaLabel: "Player" }, offered.map(tabLink)),
    content,
  ];
}
