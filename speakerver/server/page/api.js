// Calls to the service.

import { newToken, token, tokenWorks } from "./token.js";

const PATIENCE_MS = 20_000;
const SLOWEST_BYTES_A_MS = 50;

export class ApiError extends Error {
  constructor(code, message) {
    super(message.replace(/ \(in the query: .*\)$/, "")); // the page has a control for each remedy
    this.code = code;
  }
}

async function send(method, path, { files = [], query = {}, signal }) {
  const body = new FormData();
  for (const file of files) body.append("audio", file);
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), PATIENCE_MS + bytes / SLOWEST_BYTES_A_MS);
  signal?.addEventListener("abort", () => limit.abort());
  try {
    const reply = await fetch(`v1/${path}?${new URLSearchParams(query)}`, {
      method,
      headers: { Authorization: `Bearer ${token()}` },
      body: files.length ? body : undefined,
      signal: limit.signal,
    });
    const unreadable = { code: "no_answer", error: `The server answered with status ${reply.status}` };
    const content = await reply.json().catch(() => unreadable);
    return { status: reply.status, content };
  } catch {
    signal?.throwIfAborted();
    throw new ApiError("no_answer", "The server does not answer. Check that it is still running");
  } finally {
    clearTimeout(timer);
  }
}

async function call(method, path, options = {}) {
  for (;;) {
    const used = token();
    const { status, content } = used ? await send(method, path, options) : { status: 401 };
    if (status === 401) {
      if (used === token()) await newToken();
      continue;
    }
    if (!content.error) {
      tokenWorks();
      return content;
    }
    throw new ApiError(content.code, content.error);
  }
}

function speaker(name) {
  if (/^\.\.?$/.test(name)) throw new ApiError("bad_name", "A browser cannot send a name that is only dots");
  return `speakers/${encodeURIComponent(name)}`;
}

export const list = async () => (await call("GET", "speakers", { query: { limit: 1000 } })).speakers;
export const remove = (name) => call("DELETE", speaker(name));
export const enroll = (name, options) => call("PUT", speaker(name), options);
export const verify = (name, options) => call("POST", `${speaker(name)}/verify`, options);
export const challenge = (name, options) => call("POST", `${speaker(name)}/challenge`, options);
export const openStream = (name, options) => call("POST", `${speaker(name)}/streams`, options);
export const streamResult = (id, options) => call("GET", `streams/${id}`, options);
export const identify = (options) => call("POST", "identify", options);
export const compare = (options) => call("POST", "compare", options);
export const diarize = (options) => call("POST", "diarize", options);
