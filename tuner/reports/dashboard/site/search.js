// What the trials of one problem say about its space.
"use strict";

function progressCard(row, {trials}) {
  const passed = trials.map(({timeUs}, i) => ({x: i + 1, y: timeUs}))
    .filter(point => point.y);
  if (passed.length === 0) return null;
  let best = Infinity;
  const bestSoFar = [...passed, {x: trials.length, y: Infinity}]
    .map(({x, y}) => ({x, y: best = Math.min(best, y)}));
  const style = sourceStyle(row);
  const faint = colour("faint");
  return card("progress", "Best so far",
    chart("The best time after each trial", "scatter", [
      {label: "best so far", data: bestSoFar, showLine: true, stepped: true,
       pointRadius: 0, ...style},
      {label: "trial", data: passed, pointRadius: 2.5, borderColor: faint,
       backgroundColor: row.source === "estimated" ? style.backgroundColor : faint},
    ], {
      scales: {
        x: axis("trial", {min: 0, suggestedMax: trials.length + 1, ticks: {precision: 0}}),
        y: passed.some(({y}) => y > 10 * best) ?
          logAxis(quantity(row, "time"), formatTime, {min: best * 0.85}) :
          timeAxis(row, {suggestedMin: best * 0.98, suggestedMax: best * 1.05}),
      },
      tooltip: {callbacks: {
        label: ({raw}) => `trial ${raw.x}: ${marked(row, formatTime(raw.y))}`,
      }},
    }));
}

function effectsCard(row, {effects, fewestForEffects, trials}) {
  const shown = effects.filter(effect => effect.share > 0).slice(0, 10);
  const times = trials.map(trial => trial.timeUs).filter(Boolean).sort((a, b) => a - b);
  if (shown.length === 0)
    return card("effects", "Which knobs matter", note(times.length < fewestForEffects ?
      `Too few trials to tell: ${times.length} passed, and it takes ${fewestForEffects}.` :
      "No knob explains more of these trials than chance would."));
  const tint = sourceStyle(row).borderColor;
  const percent = share => `${Math.round(100 * share)}%`;
  return card("effects", "Which knobs matter",
    chart("The share of the variation that each knob explains", "bar",
      [{data: shown.map(effect => effect.share), maxBarThickness: 18,
        ...sourceStyle(row),
        backgroundColor: tint + (row.source === "estimated" ? "40" : "")}], {
      labels: shown.map(({knob, confounded}) => confounded.length ? `${knob} *` : knob),
      indexAxis: "y",
      interaction: {mode: "nearest", axis: "y", intersect: false},
      scales: {
        x: axis(`share of the variation in ${quantity(row, "time")}`,
          {min: 0, suggestedMax: 0.1, ticks: {callback: percent, maxTicksLimit: 6}}),
        y: axis("", {grid: {display: false}, ticks: {autoSkip: false}}),
      },
      tooltip: {callbacks: {label: ({raw}) => percent(raw)}},
    }),
    note(`The slowest trial took ${(times.at(-1) / times[0]).toFixed(2)} times ` +
      "as long as the best. Each bar is what a knob adds to those above it."),
    shown.filter(({confounded}) => confounded.length).map(({knob, confounded}) =>
      note(`* These trials cannot tell ${knob} from ${confounded.join(", ")}.`)));
}

/** Of the knobs that matter most, the one that fills most cells with the first. */
function usualPartner({effects, trials}) {
  const cells = knob => new Set(trials.map(t => `${t.values[0]} ${t.values[knob]}`)).size;
  return [1, 2, 3].filter(knob => knob < effects.length)
    .reduce((best, knob) => cells(knob) > cells(best) ? knob : best);
}

function heatTable(row, {effects, trials}, across, down) {
  const valuesOf = knob => [...new Set(trials.map(t => t.values[knob]))]
    .filter(value => value != null).sort((a, b) => a - b);
  const cells = new Map();
  let best = Infinity;
  for (const {values, timeUs} of trials) {
    const key = `${values[across]} ${values[down]}`;
    cells.set(key, Math.min(cells.get(key) ?? Infinity, timeUs ?? Infinity));
    best = Math.min(best, timeUs ?? Infinity);
  }
  const cell = (x, y) => {
    const us = cells.get(`${x} ${y}`);
    if (us === undefined) return html("td", {title: "not tried"});
    if (us === Infinity) return html("td", {class: "failed"}, "failed");
    const element = html("td", {
      class: us === best ? "tried best" : "tried",
      title: `${threeDigits.format(us / best)} times the best`,
    }, marked(row, formatTime(us)));
    element.style.setProperty("--heat", (best / us) ** 2);
    return element;
  };
  const columns = valuesOf(across);
  return table(
    [heading(`${effects[down].knob} ↓ ${effects[across].knob} →`),
     columns.map(x => heading(x))],
    valuesOf(down).map(y => html("tr", {},
      html("th", {scope: "row"}, y), columns.map(x => cell(x, y)))),
    {class: `heat ${sourceClass(row)}`});
}

function heatCard(row, search) {
  const knobs = search.effects.map(effect => effect.knob);
  if (knobs.length < 2) return null;
  const partner = usualPartner(search);
  const chosen = (name, usual) =>
    knobs.includes(currentView()[name]) ? currentView()[name] : knobs[usual];
  const body = html("div", {class: "scroll"});
  const show = () => setChildren(body, heatTable(row, search,
    knobs.indexOf(chosen("x", 0)), knobs.indexOf(chosen("y", partner))));
  const picker = (name, caption, usual) => menu(name, caption,
    knobs.map(knob => [knob, knob]), chosen(name, usual), knob => {
      remember({[name]: knob});
      show();
    });
  show();
  return card("heat", "Two knobs",
    html("div", {class: "controls"}, picker("x", "Across", 0), picker("y", "Down", partner)),
    body,
    note(`The best ${quantity(row, "time")} for each pair. Stronger colour is ` +
      "faster, and an empty cell was not tried."));
}

function failuresCard({failures, trials}) {
  const rows = failures.map(({status, reason, count}) => html("tr", {},
    html("td", {class: "number"}, count),
    html("td", {}, html("span", {class: "badge regressed"}, status)),
    html("td", {}, reason)));
  return card("failures", "Failures", rows.length ?
    table([heading("Trials", "number"), heading("Status"), heading("Reason")], rows) :
    note(`None in ${plural(trials.length, "trial")}.`));
}
