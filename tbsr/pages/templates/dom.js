// Building elements. A string always becomes a text node, so a user's text stays text.
const $ = (id) => document.getElementById(id);

function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const button = (label, onclick, attributes) => el("button", { type: "button", onclick, ...attributes }, label);
const link = (label, onclick, attributes) => button(label, onclick, { class: "link", ...attributes });
const numerals = new Intl.NumberFormat("en");
const whole = (number) => numerals.format(number);
const percent = (count, total) => (100 * count) / Math.max(total, 1);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
// Case and composition do not matter to a search.
const searchable = (text) => text.toUpperCase().toLowerCase().normalize("NFC");

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

// A figure after a bar whose length is `share`, from 0 to 1.
function barred(text, share, kind = "") {
  const bar = el("i", { class: kind, style: `width: ${100 * Math.min(share, 1)}%` });
  return el("span", { class: "barred" }, el("span", { class: "bar" }, bar), el("span", null, text));
}
