// Builds elements. Text only ever becomes text nodes, so a program's source cannot be markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  put(element, children);
  return element;
}

// Replaces the children. Lists are flattened, and what is null or false is left out.
function put(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) fragment.append(child);
  }
  element.replaceChildren(fragment);
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function drawing(width, height, label, ...children) {
  const viewBox = `0 0 ${width} ${height}`;
  return svg("svg", { width, height, viewBox, role: "img", "aria-label": label }, children);
}

// Many rectangles are quicker as one path: shape("on", [box(...), box(...)]).
const box = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;
const shape = (style, parts) => svg("path", { class: style, d: parts.join("") });
const label = (x, y, text, anchor = "start") => svg("text", { x, y, "text-anchor": anchor }, text);

const card = (title, ...children) =>
  html("div", { class: "card" }, html("h3", {}, title), children);
const quiet = (...children) => html("p", { class: "quiet" }, children);
const notice = (text) => html("p", { class: "notice" }, text);
const key = (style, text) => html("span", { class: `key ${style}` }, text);

function menu(name, choices, onChoice) {
  const options = choices.map((text, value) => html("option", { value }, text));
  const select = html("select", { onchange: () => onChoice(Number(select.value)) }, options);
  return { select, element: html("label", {}, name, select) };
}

// Scrolls a box, and not the page, until its child can be seen.
function reveal(scroller, child, margin = 0) {
  const top = child.offsetTop - scroller.scrollTop;
  if (top >= margin && top + child.offsetHeight <= scroller.clientHeight - margin) return;
  scroller.scrollTop = child.offsetTop - (scroller.clientHeight - child.offsetHeight) / 2;
}

// -1 or 1 if it is the left or the right key, which the browser then leaves alone. Otherwise 0.
function directionOf(event) {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const isForBrowser = event.altKey || event.ctrlKey || event.metaKey;
  if (!direction || isForBrowser || event.target.tagName === "SELECT") return 0;
  event.preventDefault();
  return direction;
}

const commas = (number) => number.toLocaleString("en-US");
const counted = (number, thing) => `${commas(number)} ${thing}${number === 1 ? "" : "s"}`;
const triple = (index) => `(${index.join(",")})`;
const volume = ([x, y, z]) => x * y * z;
const range = (count) => Array.from({ length: count }, (_, i) => i);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const ascending = (numbers) => [...numbers].sort((a, b) => a - b);

// [0, 1, 2, 5] gives "0–2, 5".
function spans(numbers) {
  const runs = [];
  for (const number of numbers) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
}
