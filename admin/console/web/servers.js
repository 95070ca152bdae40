// The servers page, which follows their beats.

import { get } from "./api.js";
import { card, count, empty, failed, fill, h, href, muted, pager, playerLink, row, slices, slot, stateBadge, table } from "./dom.js";
import { approx } from "./value.js";

const samples = 30;

async function openKeys(server) {
  const locks = await get("open", { server });
  const { compare } = new Intl.Collator("en", { numeric: true });
  locks.sort((a, b) => compare(a.store, b.store) || compare(a.key, b.key));
  const list = h(".chips");
  const chip = ({ store, key }) => h("span", {}, muted(`${store} / `), playerLink(store, key));
  return card(`In the last beat of ${server}`, muted(count(locks.length, "key")), list, await pager(list, slices(locks, 200), chip));
}

// serverRow is made once and then updated, so that a link or a selection in it survives.
function serverRow(id) {
  const cells = Array.from({ length: 4 }, () => h("span"));
  const pulse = h(".pulse", { ariaHidden: true }, Array.from({ length: samples }, () => h("i")));
  const element = row(h("a.mono", { href: href("servers", { server: id }) }, id), cells[0], pulse, cells[1], cells[2], cells[3]);
  element.update = (server) => {
    const values = [stateBadge(server.state), `${approx(server.lastBeat).toFixed(1)} s ago`, [server.interval, " s"], server.beats];
    cells.forEach((cell, i) => fill(cell, values[i]));
    pulse.append(Object.assign(pulse.firstChild, { className: server.state }));
  };
  return element;
}

export async function serversPage(query, signal) {
  const rows = new Map();
  const [body, summary, trouble, open] = [h("tbody"), h("span.muted"), h(""), slot()];

  async function poll() {
    const servers = await get("servers");
    const gone = new Set(rows.keys());
    for (const server of servers) {
      if (!gone.delete(server.id)) rows.set(server.id, body.appendChild(serverRow(server.id)));
      rows.get(server.id).update(server);
    }
    for (const id of gone) {
      rows.get(id).remove();
      rows.delete(id);
    }
    fill(summary, `${servers.filter((s) => s.state === "alive").length} of ${servers.length} alive`);
    fill(trouble, servers.length === 0 && empty("No servers", "A game server appears with its first beat."));
  }

  async function follow() {
    if (signal.aborted) return;
    if (!document.hidden) await poll().catch((failure) => fill(trouble, failed(failure)));
    setTimeout(follow, 1000);
  }

  const update = ({ server }) => open.show(() => server && openKeys(server));
  await follow();
  update(query);
  const heads = ["Server", "State", `Last ${samples} seconds`, "Last beat", "Beats every", "Beats"];
  return { element: h(".page", {}, card("Servers", summary, table(heads, body), trouble), open), update };
}
