// Builds the page. Text only ever enters it as a text node, through fill().
"use strict";

/** Spells out control characters, and those that would reorder the text around them. */
function visible(text) {
  const hidden = /[\0-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
  return text.replace(hidden, (letter) => {
    const hex = letter.charCodeAt(0).toString(16);
    return hex.length > 2 ? "\\u" + hex.padStart(4, "0") : "\\x" + hex.padStart(2, "0");
  });
}

/** Replaces a node's children. Lists are flattened, and what is false or empty is left out. */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child instanceof Node ? child : visible(child));
  }
  return node;
}

function make(node, classes, children) {
  node.classList.add(...classes);
  return fill(node, children);
}

/** html("span.chip", "text") is a <span class="chip">. */
function html(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  return make(document.createElement(tag), classes, children);
}

function svg(kind, attributes, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return make(node, classes, children);
}

const byId = (id) => document.getElementById(id);
const percentOf = (part, whole) => `${Math.min(100, (100 * part) / (whole || 1))}%`;

function button(kind, onclick, ...children) {
  return Object.assign(html(`button${kind}`, children), { type: "button", onclick });
}

/** Buttons of which one is on, at first the first. `options` maps each caption to its value. */
function choice(options, choose) {
  const buttons = Object.entries(options).map(([caption, value], index) =>
    button("", () => (press(index), choose(value)), caption),
  );
  const press = (on) =>
    buttons.forEach((each, index) => each.setAttribute("aria-pressed", index === on));
  press(0);
  return html("span.choice", buttons);
}

const heading = (title, ...rest) => html("div.heading", html("h2", title), rest);

/** Rows of evidence, each with a `name` and its `lines`. */
function rowsView(rows) {
  const linesView = (lines) => lines.map((line) => html("div", line));
  return html(
    "dl",
    rows.map(({ name, lines }) => [html("dt", name), html("dd", linesView(lines))]),
  );
}

/** Draws `step` items into `parent`, and gives a button that draws the next ones. */
function inSteps(parent, items, step, draw) {
  let drawn = 0;
  const next = () => {
    for (const item of items.slice(drawn, drawn + step)) parent.append(draw(item));
    drawn += step;
    more.hidden = drawn >= items.length;
    fill(more, `Show more (${numberText(items.length - drawn)} left)`);
  };
  const more = button(".more", next);
  more.next = next;
  next();
  return more;
}

/** While the pointer is over `node`, shows the lines that `describe(event)` gives. */
function tooltip(node, describe) {
  const tip = byId("tip");
  node.addEventListener("pointerleave", () => (tip.hidden = true));
  node.addEventListener("click", () => (tip.hidden = true));
  node.addEventListener("pointermove", (event) => {
    const lines = describe(event).filter(Boolean);
    fill(
      tip,
      lines.map((line) => html("div", line)),
    ).hidden = lines.length === 0;
    const within = (at, size, room) =>
      Math.max(0, at + size + 24 > room ? at - size - 12 : at + 12);
    tip.style.left = `${within(event.clientX, tip.offsetWidth, innerWidth)}px`;
    tip.style.top = `${within(event.clientY, tip.offsetHeight, innerHeight)}px`;
  });
}
