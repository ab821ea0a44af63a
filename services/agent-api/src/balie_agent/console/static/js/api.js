// Calls the agent API with the session cookie.

import { t, wordCause } from "./i18n.js";

/** The signed-in session, as `GET /v1/session` gives it. */
export const session = {};
/** Tells the frame of `signed-out`, `online`, `offline` and `changed`. */
export const events = new EventTarget();

const tell = (name) => events.dispatchEvent(new Event(name));
const READ_TIMEOUT = 90_000;

export class ApiError extends Error {
  constructor(status, problem) {
    const fallback = status ? t("The server answered with error {status}.", { status }) : t("Balie cannot be reached. Check your connection.");
    super(problem?.errors?.map(wordCause).join(" ") || (wordCause(problem) ?? problem?.detail ?? fallback));
    this.status = status;
    this.type = problem?.type;
    this.code = problem?.code;
    /** Each has `field`, `code` and `params`. */
    this.fields = problem?.errors ?? [];
  }
}

/** A template tag that escapes each value: path`/v1/runs/${id}`. */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export function withQuery(url, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return given.length ? `${url}?${new URLSearchParams(given)}` : url;
}

/** A `signal` gives up the request, and with it one of the browser's few connections. */
export const get = (url, query, signal) => send("GET", withQuery(url, query), undefined, {}, signal);
export const post = (url, body, headers) => send("POST", url, body, headers);

export async function send(method, url, body, headers = {}, signal = new AbortController().signal) {
  let response;
  try {
    response = await fetch(url, {
      method,
      cache: "no-store",
      signal: method === "GET" ? AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT)]) : null,
      headers: { "Content-Type": "application/json", "X-CSRF-Token": session.csrf_token ?? "", ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  } catch {
    if (!signal.aborted) tell("offline");
    throw new ApiError(0);
  }
  tell("online");
  const answer = response.status === 204 ? null : await response.json().catch(() => undefined);
  if (method !== "GET" && response.ok) tell("changed");
  return checked(response.status, answer);
}

function checked(status, answer) {
  if (status === 401 && session.member) tell("signed-out");
  if (status < 200 || status >= 300 || answer === undefined) throw new ApiError(status, answer);
  return answer;
}

/** `fetch` cannot report how much of an upload has gone. */
export async function upload(url, file, fields, onProgress, headers = {}) {
  const request = new XMLHttpRequest();
  const form = new FormData();
  for (const [name, value] of Object.entries({ ...fields, file })) form.append(name, value);
  request.open("POST", url);
  request.responseType = "json";
  for (const header of Object.entries({ "X-CSRF-Token": session.csrf_token, ...headers })) request.setRequestHeader(...header);
  request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(form);
  });
  return checked(request.status, request.response);
}
