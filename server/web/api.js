// The server's calls, as docs/api.md describes them.

export const UNAUTHENTICATED = 16;

export class CallError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

// The token lasts as long as the tab.
export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (text) => sessionStorage.setItem("token", text),
  forget: () => sessionStorage.removeItem("token"),
};

export async function call(name, request = {}) {
  const headers = { "Content-Type": "application/json" };
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  const response = await fetch(`v1/${name}`, { method: "POST", headers, body: JSON.stringify(request) });
  if (response.headers.get("Content-Type") !== "application/json") {
    throw new CallError(0, await response.text());
  }
  const body = await response.json();
  if (!response.ok) throw new CallError(body.code, body.message);
  return body;
}

// Protobuf's JSON has `bytes` in base64.
export function fromBytes(base64) {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));
}

export function toBytes(text) {
  return btoa(String.fromCharCode(...new TextEncoder().encode(text)));
}
