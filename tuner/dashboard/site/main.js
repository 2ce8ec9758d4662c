// Shows the view that the address names.
"use strict";

const PAGES = new Map([["problem", problemPage], ["compare", comparePage]]);
let latestRequest = 0;

async function makePage(view) {
  try {
    return await (PAGES.get(view.view) ?? overviewPage)(await load("overview"), view);
  } catch (error) {
    return {title: "Not shown", content: card("error", "This view cannot be shown",
      note(error.message), html("a", {href: "#"}, "Go to the overview"))};
  }
}

async function render() {
  const request = ++latestRequest;
  const view = currentView();
  const main = document.querySelector("main");
  main.ariaBusy = "true";
  const page = await makePage(view);
  // The reader may have moved on while the data was loading.
  if (request !== latestRequest) return;
  if (page.view) remember(page.view);
  document.title = `${page.title} · xetune`;
  setChildren(main, page.content);
  destroyDetachedCharts();
  const current = `to-${PAGES.has(view.view) ? view.view : "overview"}`;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.id === current ? "page" : null;
  if (view.view === "problem" && main.dataset.view !== location.hash) scrollTo(0, 0);
  main.dataset.view = location.hash;
  main.ariaBusy = "false";
}

addEventListener("hashchange", render);
// A canvas keeps the colours that it was drawn in.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
render();
