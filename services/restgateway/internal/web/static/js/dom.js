// Views describe what they show with h(), and render() changes the document to match.
//
//  1. A string is always text. Nothing here parses markup.
//  2. An element lasts while its place, or its `key`, does. So focus, selection and scrolling outlive a refresh.

const svgNamespace = "http://www.w3.org/2000/svg";
const rendered = new WeakMap(); // From a node to the description that it matches.

/**
 * Describes an element. The tag may carry classes, as in "p.muted". Among the attributes, `on…` are listeners,
 * `style` is an object, and false or nothing leaves one out. Children may be nested arrays, with gaps.
 */
export function h(tagAndClasses, attributes, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const { key, ...rest } = attributes ?? {};
  rest.class = [...classes, rest.class].filter(Boolean).join(" ") || null;
  return { tag, key, attributes: rest, children };
}

export function render(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, children);
  // A node that moves loses the focus. One that is made anew elsewhere is known by its id.
  if (focused !== document.body && document.activeElement === document.body) {
    (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
  }
}

// A gap keeps its place, so a child that comes and goes does not disturb those after it.
function* placed(children, path = "") {
  for (const [index, child] of children.entries()) {
    if (Array.isArray(child)) {
      yield* placed(child, `${path}${index}.`);
    } else if (child?.tag) {
      yield { ...child, place: `${path}${child.key === undefined ? index : `#${child.key}`}:${child.tag}` };
    } else if (child || child === 0) {
      yield { text: String(child), place: `${path}${index}` };
    }
  }
}

function patchChildren(parent, children) {
  const wanted = [...placed(children)];
  const places = new Set(wanted.map((child) => child.place));
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const place = rendered.get(node)?.place;
    if (places.delete(place)) kept.set(place, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const child of wanted) {
    const node = kept.get(child.place) ?? create(parent, child);
    kept.delete(child.place);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    if (child.tag) {
      patchAttributes(node, rendered.get(node)?.attributes ?? {}, child.attributes);
      patchChildren(node, child.children);
    } else if (node.data !== child.text) {
      node.data = child.text;
    }
    rendered.set(node, child);
  }
}

function create(parent, { tag }) {
  if (!tag) return document.createTextNode("");
  const isDrawing = tag === "svg" || parent.namespaceURI === svgNamespace;
  return isDrawing ? document.createElementNS(svgNamespace, tag) : document.createElement(tag);
}

function patchAttributes(element, before, after) {
  for (const name of Object.keys({ ...before, ...after })) {
    const value = after[name];
    if (name.startsWith("on")) {
      // A handler that happened to return false would cancel its event.
      element[name] = value ? (event) => void value(event) : null;
    } else if (name === "value" || name === "checked") {
      if (element[name] !== value) element[name] = value ?? "";
    } else if (name === "style") {
      // The content security policy forbids the attribute, and allows the object.
      for (const property of Object.keys({ ...before.style, ...value })) element.style.setProperty(property, value?.[property] ?? "");
    } else if (value === before[name]) {
      continue;
    } else if (value === false || value === null || value === undefined) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
}
