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
  history.replaceState(history.state, "", linkTo({...currentView(), ...changes}));
}

const received = new Map();

/** Each data file calls this. */
function receive(name, data) {
  received.set(name, data);
}

async function load(name) {
  const overview = received.get("overview");
  if (!received.has(name)) {
    // The query keeps a cache from mixing the files of two sites.
    const query = new URLSearchParams({v: overview?.written ?? Date.now()});
    const src = `xetune-files/data-${name}.js`;
    await new Promise((resolve, reject) => document.head.append(html("script", {
      src: `${src}?${query}`,
      load: resolve,
      error: () => reject(new Error(
        `Cannot load ${src}. Reload, or run xetune dashboard again.`)),
    })));
  }
  const data = received.get(name);
  if (overview && data.written !== overview.written)
    throw new Error(
      "The dashboard has been written again since this page was opened. Reload it.");
  return data;
}
