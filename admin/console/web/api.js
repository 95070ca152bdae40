// Calls to the console's server.

import { unfold } from "./value.js";

export const supported = "rawJSON" in JSON && "try" in Promise;

export const settings = { label: "", readOnly: true };

export const keepToken = (token) => sessionStorage.setItem("token", token);

class Failure extends Error {
  constructor(message, status, unknownOutcome) {
    super(message);
    Object.assign(this, { status, unknownOutcome });
  }
}

async function call(path, options) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${encodeURI(sessionStorage.getItem("token") ?? "")}` };
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { ...options, headers });
    answer = unfold(await response.text(), response.headers.get("Fold-Mark"));
  } catch {
    throw new Failure("No answer from the console. Is it still running?", 0, true);
  }
  if (response.status === 401) dispatchEvent(new Event("signedout"));
  if (!response.ok) throw new Failure(answer.error, response.status, answer.unknownOutcome === true);
  return answer;
}

export const get = (name, query = {}) => call(`${name}?${new URLSearchParams(query)}`);

export const post = (name, body) => call(name, { method: "POST", body: JSON.stringify(body) });

// once gives a change an id, and keeps the id while the outcome is unknown, so
// that pressing the button again cannot apply the change twice.
export function once(name) {
  const doubtful = new Map();
  return async (body) => {
    const text = JSON.stringify(body);
    const id = doubtful.get(text) ?? crypto.randomUUID();
    try {
      const answer = await post(name, { ...body, id });
      doubtful.delete(text);
      return answer;
    } catch (failure) {
      // 422 is the change's own refusal. Any other failure says nothing of an earlier try.
      if (failure.unknownOutcome) doubtful.set(text, id);
      else if (failure.status === 422) doubtful.delete(text);
      throw failure;
    }
  };
}
