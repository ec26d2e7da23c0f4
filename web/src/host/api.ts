/** Requests to the host, with the person's token. */

/** A cookie would go to every other port on this machine too. Session storage stays with this origin and tab. */
const token = () => sessionStorage.getItem("token") ?? "";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 0,
    /** The name of the input that is at fault. */
    readonly field?: string,
  ) {
    super(message);
  }
}

/** Take the token, or a ticket for it, out of the address. */
export async function signIn() {
  const given = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  const ticket = given.get("ticket");
  const found = ticket ? await api<string>("POST", "/ticket", { ticket }).catch(() => null) : given.get("token");
  if (found && /^[\w-]+$/.test(found)) sessionStorage.setItem("token", found);
}

export async function api<T = unknown>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const response = await fetch(path, {
    method,
    signal,
    headers: { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch(() => {
    throw new Refusal("The host is away. Try again when it is back.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const detail = typeof answer?.detail === "string" ? answer.detail : `The host answered ${response.status}.`;
  throw new Refusal(detail, response.status, answer?.field ?? undefined);
}

export function socket(path: string) {
  return new WebSocket(`ws://${location.host}${path}`, ["plugloom", `bearer.${token()}`]);
}

/** A template tag that escapes each value for an address. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}
