// An admin's unsaved changes to one agent's settings. This browser keeps them until they are saved.

import { get, path, session } from "../api.js";
import { preference, setPreference } from "../preferences.js";

export const TOPIC = "always_escalate.";
export const WEEK = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

export const settingsUrl = (agent) => path`/v1/agents/${agent}/settings`;
export const loadDraft = async (agent) => new Draft(await get(settingsUrl(agent)));

/** A topic's name may hold a dot. */
const keysOf = (field) => (field.startsWith(TOPIC) ? [TOPIC.slice(0, -1), field.slice(TOPIC.length)] : field.split("."));
const inOrder = (_, value) => (value?.constructor === Object ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value);
export const same = (a, b) => JSON.stringify(a, inOrder) === JSON.stringify(b, inOrder);

/** What the API's `settings` hold for a field such as `limits.turns`. */
export function valueIn(settings, field) {
  return keysOf(field).reduce((branch, key) => (branch && Object.hasOwn(branch, key) ? branch[key] : null), settings);
}

export class Draft {
  constructor(saved) {
    this.saved = saved;
    this.agent = saved.agent;
    this.key = `draft.${session.member.id}.${saved.agent}`;
    // By field: `{value}` or `{reset: true}`, with the saved value that its author had `seen`.
    const kept = Object.entries(JSON.parse(preference(this.key) ?? "{}"));
    this.edits = new Map(kept.filter(([field, edit]) => (edit.reset ? this.source(field).source === "console" : !same(edit.value, valueIn(saved, field)))));
    this.keep();
  }

  get fields() {
    return [...this.edits.keys()];
  }

  source(field) {
    return this.saved.sources[field] ?? {};
  }

  value(field) {
    const edit = this.edits.get(field);
    if (!edit) return valueIn(this.saved, field);
    return edit.reset ? this.source(field).beneath : edit.value;
  }

  /** Whether someone else has saved another value since this one was edited. */
  clashes(field) {
    return this.edits.has(field) && !same(this.edits.get(field).seen, valueIn(this.saved, field));
  }

  set(field, value) {
    if (same(value, valueIn(this.saved, field))) this.undo(field);
    else this.edit(field, { value });
  }

  edit(field, change) {
    const { seen } = this.edits.get(field) ?? { seen: valueIn(this.saved, field) };
    this.edits.set(field, { ...change, seen });
    this.keep();
  }

  insist(field) {
    this.edits.get(field).seen = valueIn(this.saved, field);
    this.keep();
  }

  undo(...fields) {
    for (const field of fields) this.edits.delete(field);
    this.keep();
  }

  keep() {
    setPreference(this.key, JSON.stringify(Object.fromEntries(this.edits)));
    this.onChange?.();
  }

  /** The body that saves it, or tries it. */
  patch() {
    const body = { version: this.saved.version, reset: [] };
    for (const [field, { reset, value }] of this.edits) {
      if (reset) {
        body.reset.push(field);
        continue;
      }
      const keys = keysOf(field);
      const branch = keys.slice(0, -1).reduce((parent, key) => (parent[key] ??= Object.create(null)), body);
      // The API merges objects, so a day that has closed must be named.
      const hasHours = field === "hours" && Object.keys(value).length > 0;
      branch[keys.at(-1)] = hasHours ? Object.fromEntries(WEEK.map((day) => [day, value[day] ?? null])) : value;
    }
    return body;
  }
}
