// Shows the view that the address names.
"use strict";

const PAGES = new Map([["problem", problemPage], ["compare", comparePage]]);
let latestRequest = 0;

async function makePage(view) {
  try {
    const site = await load("overview");
    document.querySelector("#written").textContent = `Written ${formatDate(site.written)}`;
    nameDevices(site.rows);
    gatherRanges(site);
    return await (PAGES.get(view.view) ?? overviewPage)(site, view);
  } catch (error) {
    return {title: "Not shown", content: card("error", "This view cannot be shown",
      note(error.message),
      html("p", {class: "controls"},
        html("button", {type: "button", class: "plain", click: () => location.reload()},
          "Reload"),
        html("a", {href: linkTo({view: "overview"})}, "Go to the overview")))};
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
  const left = leaveStep();
  const returned = enterStep();
  if (page.view) remember(page.view);
  document.title = `${page.title} · xetune`;
  setChildren(main, page.content);
  destroyDetachedCharts();
  const name = PAGES.has(view.view) ? view.view : "overview";
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.id === `to-${name}` ? "page" : null;
  // A menu that changes the address, as Compare's do, stays on its page.
  const subject = `${name} ${view.id}`;
  goToPlace(returned ?? (main.dataset.subject === subject ? left : {top: 0}));
  main.dataset.subject = subject;
  main.ariaBusy = "false";
}

addEventListener("hashchange", render);
// A canvas keeps the colours that it was drawn in.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
render();
