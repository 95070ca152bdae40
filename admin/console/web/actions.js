// The dialogs for send, restore and erase.

import { once, post } from "./api.js";
import { dialog } from "./dialog.js";
import { check, code, count, field, h, muted, note, slot, toast, utc, visible } from "./dom.js";
import { changes } from "./tree.js";
import { approx } from "./value.js";

export function send({ player, reload }) {
  const input = h("textarea.mono", { rows: 6, required: true, spellcheck: false, placeholder: '{"Coins": 500}' });
  const receipt = h("input.mono", { autocomplete: "off", spellcheck: false });
  const deliver = once("send");
  dialog({
    title: "Send mail", player, verb: "Send",
    body: [field("Message, as JSON", input), muted("The game's OnMessage gets it once: now if the player is online, or else at the next load."),
      field("Receipt, if the player has paid for this", receipt), muted("A receipt is granted once, whether it comes from here or from the game.")],
    submit: async () => {
      await deliver({ ...player, body: input.value, receipt: receipt.value.trim() });
      toast("The message is stored.");
      reload();
    },
  });
}

const owed = ({ purchasesSince }) =>
  purchasesSince.length > 0 &&
  note("warn", h("strong", {}, `${count(purchasesSince.length, "purchase")} since that version. `),
    "A restore takes away what was bought, and it is not granted again, so the player is owed: ", purchasesSince.map((id) => [code(id), " "]));

const exchanges = {
  yes: "A trade or a transfer lies between that version and now.",
  unknown: "It cannot be told whether a trade or a transfer lies between that version and now.",
};

export function restore({ player, reload }, revision) {
  const request = { ...player, version: revision.version };
  const preview = slot(".stack");
  const force = h("input", { type: "checkbox" });
  const plan = async () => {
    const planned = await post("restore/preview", request);
    force.onchange = () => (confirm.disabled = Boolean(planned.exchanges) && !force.checked);
    force.onchange();
    return [
      planned.exchanges && [
        note("bad", h("strong", {}, "This restore can duplicate items. "), exchanges[planned.exchanges], " What the player gave away comes back, and the other side keeps it too. What they got is lost."),
        check(force, "Restore all the same"),
      ],
      planned.holder && note("warn", "This ends the player's session on ", code(planned.holder), "."),
      owed(planned),
      h(".preview", {}, await changes(planned)),
    ];
  };
  const confirm = dialog({
    title: `Restore the version of ${utc(revision.at)}`, player, verb: "Restore",
    body: [preview, muted("Mail and receipts stay as they are now. The history keeps the data that is replaced.")],
    submit: async () => {
      const restored = await post("restore", { ...request, force: force.checked }).catch((failure) => {
        if (failure.status === 422) preview.show(plan); // the player has traded since the preview
        throw failure;
      });
      reload();
      return [note("good", `Restored, with ${count(approx(restored.total), "change")}.`), owed(restored)];
    },
  });
  confirm.disabled = true;
  preview.show(plan);
}

export function erase({ player, reload }) {
  const input = h("input.mono", { autocomplete: "off", spellcheck: false });
  const typed = () => input.value === visible(player.key);
  const confirm = dialog({
    title: "Erase this player", player, verb: "Erase for ever", danger: true,
    body: [
      note("bad", h("strong", {}, "This cannot be undone. "), "It ends a live session and removes the data, history, mail, receipts, scores and quarantine copies. Other players' transfers that wait in the mail go back to them."),
      field(["Type ", code(player.key), " to confirm"], input),
    ],
    submit: async () => {
      const erased = await post("erase", { ...player, confirm: typed() ? player.key : input.value });
      reload();
      dispatchEvent(new Event("erased"));
      return [
        note(erased.record ? "good" : "warn", erased.record ? "Erased." : "There was no such record. Any leftovers are removed.", erased.holder && [" The session on ", code(erased.holder), " was ended."]),
        approx(erased.returned) > 0 && note("good", `Sent back: ${count(approx(erased.returned), "transfer")}.`),
        erased.remains?.map((what) => note("warn", `Not removed: ${what}.`)),
      ];
    },
  });
  confirm.disabled = true;
  input.oninput = () => (confirm.disabled = !typed());
}
