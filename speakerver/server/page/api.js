// Calls to the service, with the token kept for this tab alone.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const setToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => Boolean(sessionStorage.getItem("token"));

async function call(method, path, files = []) {
  const body = new FormData();
  for (const file of files) body.append("audio", file);
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const reply = await fetch(`v1/${path}`, { method, headers, body: files.length ? body : undefined }).catch(() => {
    throw new ApiError(0, "The server does not answer. Check that it is still running.");
  });
  const content = await reply.json().catch(() => ({ error: `The server answered with status ${reply.status}.` }));
  if (!reply.ok) throw new ApiError(reply.status, content.error);
  return content;
}

const speaker = (name) => `speakers/${encodeURIComponent(name)}`;

export const list = async () => (await call("GET", "speakers")).speakers;
export const enroll = (name, files, add) => call("PUT", `${speaker(name)}?add=${add}`, files);
export const verify = (name, files) => call("POST", `${speaker(name)}/verify`, files);
export const identify = (files) => call("POST", "identify", files);
export const remove = (name) => call("DELETE", speaker(name));
