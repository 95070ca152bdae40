// The edit dialog: it writes the patch for one change to the tree, with its guard.

import { once, post } from "./api.js";
import { dialog } from "./dialog.js";
import { check, code, debounced, field, h, muted, slot, toast } from "./dom.js";
import { changes, pointer } from "./tree.js";
import { child, childrenOf, isBranch, kindOf, parse, textLength } from "./value.js";

const guardLength = 12_000; // in UTF-8 it still leaves room in a patch of 64 KB

const valueAt = (data, path) => path.reduce(child, data);

// testsOf tests a value whole if it fits the room, and else those of its first parts that do.
function testsOf(path, value, room) {
  const test = { op: "test", path: pointer(path), value };
  const length = textLength(value) + test.path.length + '{"op":"test","path":"","value":},'.length;
  if (length <= room.left) {
    room.left -= length;
    return [test];
  }
  if (!isBranch(value)) return [];
  const children = childrenOf(value);
  const first = Array.from({ length: Math.min(children.length, 20) }, (_, i) => i);
  const smallest = first.sort((a, b) => textLength(children.value(a)) - textLength(children.value(b)));
  return smallest.flatMap((i) => (room.left > 100 ? testsOf([...path, children.name(i)], children.value(i), room) : []));
}

// guardOf tests the list item around a path too, because an index may since have
// come to mean another item that has the same value in one field.
function guardOf(data, path, op) {
  const places = path.flatMap((name, i) => (typeof name === "number" ? [path.slice(0, i + 1)] : []));
  if (op !== "add") places.push(path);
  const whole = places.findIndex((p) => textLength(valueAt(data, p)) <= guardLength / 2);
  const needed = whole < 0 ? places : places.slice(0, whole + 1);
  const room = { left: guardLength };
  return { place: places[0], partial: whole !== 0, tests: needed.toReversed().flatMap((p) => testsOf(p, valueAt(data, p), room)) };
}

const textArea = (value, rows) => h("textarea.mono", { value, rows, spellcheck: false });

function valueInput(value) {
  const kind = kindOf(value);
  if (kind === "boolean") {
    const input = h("select", {}, [true, false].map((b) => h("option", { selected: b === value }, String(b))));
    return { label: "New value", input, read: () => input.value === "true" };
  }
  // A text area would change carriage returns and hide controls, so such text is edited as JSON.
  if (kind === "string" && !/[^\P{Cc}\n]|\p{Bidi_Control}/u.test(value)) {
    const input = textArea(value, 2);
    return { label: "New text", input, read: () => input.value };
  }
  const text = JSON.stringify(value, null, 2) ?? "";
  const input = kind === "number" ? h("input.mono", { value: text }) : textArea(text, Math.min(text.split("\n").length + 1, 10));
  const read = () => {
    try {
      return parse(input.value);
    } catch {
      throw new Error(kind === "number" ? "That is not a number." : 'That is not JSON. Text goes in quotes: "sword".');
    }
  };
  return { label: kind === "number" ? "New number" : "Value, as JSON", input, read };
}

// formOf returns the inputs for an operation, and a function that reads it from them.
function formOf(data, path, op) {
  const old = valueAt(data, path);
  if (op === "remove") return { inputs: [], operation: () => ({ op, path: pointer(path) }) };
  const { label, input, read } = valueInput(op === "add" ? undefined : old);
  const name = op === "add" && kindOf(old) !== "list" && h("input.mono");
  const operation = () => {
    if (name && !name.value) throw new Error("Give the field a name.");
    if (name && child(old, name.value) !== undefined) throw new Error("That field exists. Edit it instead.");
    return { op, path: pointer(op === "add" ? [...path, name ? name.value : "-"] : path), value: read() };
  };
  return { inputs: [name && field("Name", name), field(label, input)], operation };
}

function explain(failure) {
  if (failure.message.endsWith("test failed")) {
    failure.message += ". The value has changed since this page read it: refresh, or go without the guard. To add to a number that keeps changing, send mail.";
  }
  throw failure;
}

function patchDialog({ profile, reload }, title, inputs, readPatch) {
  const player = { store: profile.store, key: profile.key };
  const force = h("input", { type: "checkbox" });
  const preview = slot(".preview");
  const request = () => ({ ...player, patch: readPatch(), force: force.checked, schemaVersion: profile.schemaVersion });
  const look = () => preview.show(async () => changes(await post("edit/preview", request()).catch(explain)));
  const edit = once("edit");
  const body = h(".stack", { oninput: debounced(look) },
    inputs,
    !profile.lock && check(force, "Allow what does not fit the game's type, or is unlike the old data. A mistake locks the player out."),
    preview,
    muted(profile.lock ? "The player's server checks and applies it. The session goes on." : "The player is offline, so the game's own rules do not check it."));
  const submit = async () => {
    const edited = await edit(request()).catch(explain);
    toast(edited.online ? "The player's server applied the edit, and it is stored." : "The edit is stored.");
    reload();
  };
  dialog({ title, player, body, verb: "Apply", submit });
  return look;
}

export function editAt(view, path, op) {
  const { inputs, operation } = formOf(view.profile.data, path, op);
  const { place, partial, tests } = guardOf(view.profile.data, path, op);
  const guarded = h("input", { type: "checkbox", checked: true });
  const guard = tests.length > 0
    ? check(guarded, "Only if ", code(pointer(place)), " is still as this page shows it", partial && ", judged by its first parts")
    : op !== "add" && muted("This value is too large to guard: the change applies whatever it holds by then.");
  const readPatch = () => JSON.stringify([...(guarded.checked ? tests : []), operation()]);
  const title = `${{ replace: "Edit", remove: "Remove", add: "Add to" }[op]} ${pointer(path) || "the data"}`;
  const look = patchDialog(view, title, [inputs, guard], readPatch);
  if (op === "remove") look();
  else document.querySelector("dialog[open] .field :is(input, textarea)")?.select();
}

export function editByPatch(view) {
  const input = textArea("", 8);
  input.placeholder = '[\n  {"op": "test", "path": "/Coins", "value": 100},\n  {"op": "replace", "path": "/Coins", "value": 600}\n]';
  patchDialog(view, "Apply a patch", field("JSON Patch (RFC 6902)", input), () => input.value);
}
