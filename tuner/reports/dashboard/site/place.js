// Keeps the reader's scroll position and focus for each step of the browser's
// history. The browser cannot, since each view is built anew.
"use strict";

history.scrollRestoration = "manual";
const places = new Map();
let shownStep = null;

/** Finds the same control or link in a view that is built again. */
function selectorOf(element) {
  const card = element?.closest("main section");
  const key = ["name", "href"].find(name => element?.hasAttribute(name));
  return card && key &&
    `#${card.id} ${element.localName}[${key}="${CSS.escape(element.getAttribute(key))}"]`;
}

/** Call before the view on display goes away. Returns its place. */
function leaveStep() {
  const place = {
    top: scrollY,
    focus: selectorOf(document.activeElement),
    expanded: Boolean(document.querySelector("main details[open]")),
  };
  places.set(shownStep, place);
  return place;
}

/** Returns the place where the reader left this step, if they have been here. */
function enterStep() {
  if (!history.state) history.replaceState({step: Math.random()}, "");
  shownStep = history.state.step;
  return places.get(shownStep);
}

function goToPlace({top, focus, expanded}) {
  for (const details of document.querySelectorAll("main details")) details.open = expanded;
  if (focus) document.querySelector(focus)?.focus({preventScroll: true});
  scrollTo(0, top);
}

/** Like `remember`, but Back undoes it. Successive uses of one control, such as
 * the letters of a word, are one step. */
function rememberAsStep(control, value) {
  if (history.state?.control !== control) {
    leaveStep();
    history.pushState({step: Math.random(), control}, "");
    enterStep();
  }
  remember({[control]: value});
}
