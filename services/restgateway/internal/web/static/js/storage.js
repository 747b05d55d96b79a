// Values that last as long as the tab. Where sessionStorage is off or full, they last as long as the page.

const held = new Map();

export function recall(name) {
  if (held.has(name)) return held.get(name);
  try {
    return JSON.parse(sessionStorage.getItem(storageKey(name)));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  held.set(name, value);
  try {
    if (value === null) sessionStorage.removeItem(storageKey(name));
    else sessionStorage.setItem(storageKey(name), JSON.stringify(value));
  } catch {
    // The map has it.
  }
}

// Clusters behind one proxy share an origin, and must not get each other's tokens.
function storageKey(name) {
  return `neap.${name}:${location.pathname}`;
}
