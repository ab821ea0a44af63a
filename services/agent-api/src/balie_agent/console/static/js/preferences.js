// What this browser remembers: language, theme and notifications.

export function preference(name) {
  return localStorage.getItem(`balie.${name}`);
}

export function setPreference(name, value) {
  localStorage.setItem(`balie.${name}`, value);
  applyTheme();
}

export function applyTheme() {
  document.documentElement.dataset.theme = preference("theme") ?? "auto";
}

/** Kept for this tab only, and dropped on signing out: it may hold what customers wrote. */
export const tabMemory = {
  get: (name) => JSON.parse(sessionStorage.getItem(name)),
  set: (name, value) => sessionStorage.setItem(name, JSON.stringify(value)),
  clear: () => sessionStorage.clear(),
};
