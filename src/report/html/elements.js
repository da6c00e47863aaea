"use strict";
// Builds the document. Strings only ever become text nodes, so no name can become markup.

// Control characters, and those that reverse the text after them, would hide or disguise part of a name.
const visible = (text) => text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, "\ufffd");

// An attribute whose value is a function is an event's listener. Null and false are left out.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, visible(String(value)));
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) node.append(child instanceof Node ? child : visible(String(child)));
  }
  return node;
}

// el("p.muted", {title: "..."}, "text", child). The attributes are optional.
function maker(create) {
  return (selector, ...rest) => {
    const [tag, ...classes] = selector.split(".");
    const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
    return fill(create(tag), {class: classes.join(" ") || null, ...attributes}, rest);
  };
}
const el = maker((tag) => document.createElement(tag));
const svg = maker((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

const button = (text, click, attributes = {}) => el("button", {type: "button", click, ...attributes}, text);
const badge = (word) => el("span", {class: `badge ${word}`}, word);

function section(id, title, aside, ...content) {
  return el("section", {id}, el("header", el("h2", title), aside && el("span.muted", aside)), content);
}

// Pairs of a name and a value. Those with no value are left out.
function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false);
  return el("dl.facts", known.map(([name, value]) => el("div", el("dt", name), el("dd", value))));
}

function notesSection(notes) {
  return notes.length > 0 &&
    section("notes", "Notes", null, el("ul.card.notes", notes.map((n) => el("li", n.message))));
}

// The security policy refuses a style attribute, but not the same properties set by the script.
function styled(node, style) {
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  return node;
}

function besidePointer(tip, {clientX, clientY}) {
  tip.style.left = `${Math.max(Math.min(clientX + 12, innerWidth - tip.offsetWidth - 24), 0)}px`;
  tip.style.top = `${clientY + 18}px`;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
