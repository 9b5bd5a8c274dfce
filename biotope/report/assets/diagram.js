
// Show what `layout.py` has laid out. The boxes are ordinary elements, so they take the keyboard and fit any font.

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

let isFullSize = false; // it outlasts a diagram, since each click in a picture draws a new one
const boxLines = (box) => box.lines.map((line) => el("span", line));

// `content(box)` gives what stands in a box. The diagram fits the page's width until the reader zooms.
function diagram({ boxes, arrows, width, height, note: leftOut }, content = boxLines) {
  const lines = svg("svg", { width, height, "aria-hidden": true }, ...arrows.map((arrow) =>
    svg("g", { class: arrow.kind }, svg("path", { d: arrow.curve }), svg("polygon", { points: arrow.tip }))));
  // The arrows that a box is part of: its own, and those beyond a tag on them.
  const light = (at, on) => {
    const own = arrows.filter(({ start, end }) => start === at || end === at).flatMap(({ start, end }) => [start, end]);
    const near = new Set([at, ...own.filter((each) => boxes[each].kind.startsWith("tag") && boxes[at].kind.startsWith("type"))]);
    arrows.forEach(({ start, end }, n) => lines.children[n].classList.toggle("lit", on && (near.has(start) || near.has(end))));
  };
  const placed = boxes.map((box, at) => {
    const style = `left: ${box.x}px; top: ${box.y}px; width: ${box.width}px; height: ${box.height}px`;
    const element = el(`div.box.${box.kind.replaceAll(" ", ".")}`, { style, title: box.lines.join("\n") }, content(box));
    for (const name of ["mouseenter", "focusin"]) element.addEventListener(name, () => light(at, true));
    for (const name of ["mouseleave", "focusout"]) element.addEventListener(name, () => light(at, false));
    return box.subject.label ? tinted(element, box.subject.label) : element;
  });
  const sheet = el("div.sheet", { style: `width: ${width}px; height: ${height}px` }, lines, placed);
  const viewport = el("div.viewport", sheet);
  const zoom = button("Full size", () => {
    zoom.ariaPressed = isFullSize = !isFullSize;
    fit();
  }, { ariaPressed: isFullSize });
  const fit = () => {
    const scale = Math.min(1, (viewport.clientWidth - 10) / width);
    sheet.style.zoom = isFullSize ? 1 : scale;
    zoom.hidden = scale > 0.95;
  };
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(viewport);
  return boxes.length > 0 && el("div.diagram", viewport, el("div.caption", muted(leftOut), zoom));
}
