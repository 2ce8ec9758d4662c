// Builds elements. Strings only ever become text nodes and attribute values, so
// a label or a name cannot become markup.
"use strict";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return setChildren(element, children);
}

/** Takes nested lists, and skips what a failed condition leaves. */
function setChildren(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity))
    if (child != null && child !== false) element.append(child);
  return element;
}

/** An attribute whose value is a function is a listener for that event. */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(element, attributes, children);
}

function note(...text) {
  return html("p", {class: "note"}, text);
}

function card(id, title, ...content) {
  return html("section", {class: "card", id}, html("h2", {}, title), content);
}

/** A labelled menu of [value, text] pairs. */
function menu(name, caption, options, chosen, choose) {
  const select = html("select", {name, change: () => choose(select.value)},
    options.map(([value, text]) =>
      html("option", {value, selected: value === chosen}, text)));
  return html("label", {}, html("span", {}, caption), select);
}

function table(headings, rows, attributes = {}) {
  return html("table", attributes,
    html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows));
}

/** A browser takes seconds to lay out thousands of rows, so the rest wait. */
function longTable(headings, items, cellsOfItem) {
  const limit = currentView().all ? items.length : 100;
  const rowsOf = some => some.map(item => html("tr", {}, cellsOfItem(item)));
  const element = table(headings, rowsOf(items.slice(0, limit)), {class: "rows"});
  const click = event => {
    remember({all: "1"});
    event.target.remove();
    for (const row of rowsOf(items.slice(limit))) element.tBodies[0].append(row);
  };
  return [element, items.length > limit && html("button",
    {type: "button", class: "more", click}, `Show all ${plural(items.length, "row")}`)];
}

function heading(text, style) {
  return html("th", {scope: "col", class: style}, text);
}
