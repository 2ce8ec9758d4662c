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
    const rest = rowsOf(items.slice(limit));
    for (const row of rest) element.tBodies[0].append(row);
    // The button goes, and the focus would go with it.
    rest[0].querySelector("a").focus({preventScroll: true});
    event.target.remove();
  };
  return [element, items.length > limit && html("button",
    {type: "button", class: "plain more", click}, `Show all ${plural(items.length, "row")}`)];
}

/** Text with a button that copies it. A page from a plain HTTP server may not
 * write to the clipboard, so the text is selected too. */
function copyable(name, caption, text) {
  const block = html("pre", {}, text);
  const click = async ({target}) => {
    getSelection().selectAllChildren(block);
    try {
      await navigator.clipboard.writeText(text);
      target.textContent = "Copied";
    } catch {
      target.textContent = "Press Ctrl+C";
    }
  };
  return html("div", {class: "copyable"}, html("span", {class: "muted"}, caption), block,
    html("button", {type: "button", class: "plain", name: `copy-${name}`, click,
      "aria-label": `Copy the ${name}`}, "Copy"));
}

function heading(text, style) {
  return html("th", {scope: "col", class: style}, text);
}
