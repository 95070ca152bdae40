// Players' values. Every number is a JSON.rawJSON of its digits, which
// JSON.stringify writes back unchanged. A large list or object is a Folded, whose
// parts are parsed when they are shown; fold.go describes the lines.

const lineItems = 20;

export const parse = (text, revive = (value) => value) =>
  JSON.parse(text, (_, value, { source }) => (typeof value === "number" ? JSON.rawJSON(source) : revive(value)));

// approx is for sizes and ages, never for a player's numbers.
export const approx = (number) => Number(number.rawJSON);

class Folded {
  constructor({ list, length, bytes, line }, read) {
    const at = (i, names) => read(approx(line) + 2 * Math.floor(i / lineItems) + names, names)[i % lineItems];
    Object.assign(this, { list, length: approx(length), bytes: approx(bytes), name: (i) => (list ? i : at(i, 1)), value: (i) => at(i, 0) });
  }

  toJSON() {
    const all = (make) => Array.from({ length: this.length }, (_, i) => make(i));
    return this.list ? all(this.value) : Object.fromEntries(all((i) => [this.name(i), this.value(i)]));
  }
}

// unfold reads an answer whose stubs have the given mark.
export function unfold(text, mark) {
  const [lines, parsed] = [text.split("\n"), []];
  const revive = (value) => (value?.[mark] ? new Folded(value[mark], read) : value);
  const read = (line, names) => (parsed[line] ??= names ? JSON.parse(lines[line]) : parse(lines[line], revive));
  return read(0);
}

export function kindOf(value) {
  if (value === null) return "null";
  if (JSON.isRawJSON(value)) return "number";
  return Array.isArray(value) || (value instanceof Folded && value.list) ? "list" : typeof value;
}

export const isBranch = (value) => ["object", "list"].includes(kindOf(value));

// childrenOf gives a branch's length, and the name and value at each position.
export function childrenOf(branch) {
  if (branch instanceof Folded) return branch;
  const names = Array.isArray(branch) ? [...branch.keys()] : Object.keys(branch);
  return { length: names.length, name: (i) => names[i], value: (i) => branch[names[i]] };
}

export function child(branch, name) {
  const children = childrenOf(branch);
  if (typeof name === "number") return children.value(name);
  for (let i = 0; i < children.length; i++) if (children.name(i) === name) return children.value(i);
}

export const textLength = (value) => (value instanceof Folded ? value.bytes : JSON.stringify(value).length);
