// Where the page's state lives: the view in the address, and the data in files.
"use strict";

function currentView() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function linkTo(view) {
  return "#" + new URLSearchParams(Object.entries(view).filter(([, v]) => v));
}

/** Records a change that the page has made already, without a step for Back. */
function remember(changes) {
  history.replaceState(null, "", linkTo({...currentView(), ...changes}));
}

const received = new Map();

/** Each data file calls this. */
function receive(name, data) {
  received.set(name, data);
}

async function load(name) {
  if (!received.has(name)) {
    const src = `xetune-files/data-${name}.js`;
    await new Promise((resolve, reject) => document.head.append(html("script", {
      src,
      load: resolve,
      error: () => reject(new Error(
        `Cannot load ${src}. Reload, or run xetune dashboard again.`)),
    })));
  }
  return received.get(name);
}
