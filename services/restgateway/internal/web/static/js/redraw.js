// Whatever changes state calls redraw(), and the whole page is described again.

let draw = () => {};
let pending = false;

export function onRedraw(drawPage) {
  draw = drawPage;
}

/** Draws before the next frame. Many calls make one drawing. */
export function redraw() {
  if (pending) return;
  pending = true;
  requestAnimationFrame(() => {
    pending = false;
    draw();
  });
}

/** Draws at once, for a caller that goes on to use the new elements. */
export function redrawNow() {
  draw();
}

/** Draws at once, and gives an element the focus. */
export function redrawAndFocus(id) {
  draw();
  document.getElementById(id)?.focus();
}
