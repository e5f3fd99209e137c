import { createParser } from "./vendor/eventsource-parser.js";

const TOKEN = "tidegraph-token";

export class ApiError extends Error {
  /** `details` are those of the API's error: `asked`, `candidates` and `fields`. */
  constructor(status, { code, message, ...details }) {
    super(message);
    Object.assign(this, details, { status, code });
  }
}

export const saveToken = (token) => sessionStorage.setItem(TOKEN, token);
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The HTTP API below `prefix`. Its requests end when `signal` does, which is when the user leaves the view. */
export function connect(prefix, signal) {
  async function send(method, path, body, sooner) {
    const ending = AbortSignal.any([signal, sooner].filter(Boolean));
    const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
    if (body && !(body instanceof FormData)) {
      headers["Content-Type"] = "application/json";
      body = JSON.stringify(body);
    }
    const reply = await fetch(`/api/v2${prefix}${path}`, { method, headers, body, signal: ending }).catch((error) => {
      if (ending.aborted) throw error;
      throw new ApiError(0, { code: "offline", message: "The server can't be reached. `tidegraph up` starts it." });
    });
    if (reply.ok) return reply;
    const { error } = await reply.json().catch(() => ({}));
    throw new ApiError(reply.status, error ?? { code: "failed", message: `The server answered ${reply.status}.` });
  }

  const data = async (...request) => (await (await send(...request)).json()).data;
  return {
    get: (path, query) => data("GET", withQuery(path, query)),
    post: (path, body) => data("POST", path, body),
    put: (path, body) => data("PUT", path, body),
    delete: (path) => send("DELETE", path),

    /** The reply as a Blob. With a `body` it is posted for. The signal `sooner` ends it too. */
    file: async (path, body, sooner) => (await send(body ? "POST" : "GET", path, body, sooner)).blob(),

    /** Server-sent events as { event, data }. EventSource could send neither a token nor a `body`. */
    async *events(path, body) {
      const reader = (await send(body ? "POST" : "GET", path, body)).body.pipeThrough(new TextDecoderStream()).getReader();
      const arrived = [];
      const parser = createParser({ onEvent: ({ event, data }) => arrived.push({ event, data: JSON.parse(data) }) });
      for (let part = await reader.read(); !part.done; part = await reader.read()) {
        parser.feed(part.value);
        yield* arrived.splice(0);
      }
    },
  };
}
