// Builds elements. A string only ever becomes a text node or an attribute's value.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button.primary", {href, onclick}, "text", child)`. Empty children are skipped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...present(rest));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

const drawn = new WeakMap();

/**
 * Makes `container` show `items`, touching only those that changed. That keeps the focus, a
 * selection and a playing voice note as they are during a live update.
 */
export function sync(container, items, key, render) {
  const before = drawn.get(container) ?? new Map();
  const after = new Map();
  let refocus;
  for (const item of items) {
    const [id, json] = [key(item), JSON.stringify(item)];
    const old = before.get(id);
    const entry = old?.json === json ? old : { json, node: render(item) };
    if (old?.node.contains(document.activeElement)) refocus = entry.node;
    after.set(id, entry);
  }
  const nodes = [...after.values()].map((entry) => entry.node);
  const kept = new Set(nodes);
  for (const child of [...container.children]) if (!kept.has(child)) child.remove();
  nodes.forEach((node, index) => {
    if (container.children[index] !== node) container.insertBefore(node, container.children[index] ?? null);
  });
  drawn.set(container, after);
  if (refocus && !refocus.contains(document.activeElement)) {
    (refocus.querySelector("a, button, input") ?? refocus).focus({ preventScroll: true });
  }
}

/** Draws one thing in `container`, again only when `data` has changed. */
export function draw(container, data, render) {
  sync(container, [data], () => 0, (each) => h("div.contents", render(each)));
}

/** A link if `url` is http(s), and otherwise only the label. */
export function outsideLink(url, label) {
  if (!/^https?:\/\//i.test(url ?? "")) return h("span", label);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, label);
}

/** For Idempotency-Key. `crypto.randomUUID` is missing on plain HTTP. */
export function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Calls `handlers[key]` for a key pressed outside any field or dialog. */
export function shortcuts(signal, handlers) {
  const listener = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(handlers, event.key)) return;
    if (event.target.closest("input, textarea, select, audio, video") || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    handlers[event.key]();
  };
  document.addEventListener("keydown", listener, { signal });
}
