// Any two labels, side by side.
"use strict";

function resultsByRow({results, toolsets}) {
  const byRow = new Map();
  for (const [row, track, timeUs, toolset = 0, status = "ok"] of results)
    byRow.set(row, [...byRow.get(row) ?? [],
      {track, timeUs, status, tools: toolsets[toolset]}]);
  return byRow;
}

/** Pairs like configs where both labels have one. */
function pairResults(site, from, to) {
  const [earlier, later] = [from, to].map(resultsByRow);
  return site.rows.flatMap((row, index) => {
    const befores = earlier.get(index) ?? [];
    const afters = later.get(index) ?? (befores.length ? [undefined] : []);
    return afters.map(after => {
      const before = befores.find(b => b.track === after?.track) ?? befores[0];
      const change = before?.timeUs && after?.timeUs ?
        after.timeUs / before.timeUs - 1 : null;
      return {row, before, after, change};
    });
  });
}

const OUTCOMES = new Map([
  ["fails", "broken"], ["slower", "regressed"], ["mended", "improved"],
  ["faster", "improved"], ["about the same", "unchanged"], ["one label only", "new"],
]);

function outcomeOf(site, {row, before, after, change}) {
  if (after && after.status !== "ok") return "fails";
  if (after && before && before.status !== "ok") return "mended";
  if (change == null) return "one label only";
  // The difference of two runs has √2 times the noise of one.
  const isNoise = Math.abs(Math.log1p(change)) <= 3 * Math.SQRT2 * row.noises[after.track];
  if (isNoise || Math.abs(change) < site.minChange) return "about the same";
  return change > 0 ? "slower" : "faster";
}

function resultCell(row, result) {
  return result && result.status !== "ok" ?
    result.status : timeFigure(row, result?.timeUs);
}

function remarkOn({before, after}) {
  return before && after && before.track !== after.track ? "with another config" : null;
}

function comparisonColumns(from, to) {
  return [
    {name: "problem", title: "Problem",
     cell: ({row}) => [problemLink(row), html("small", {}, placeOf(row))]},
    {name: "source", title: "Source", cell: ({row}) => sourceBadge(row)},
    {name: "from", title: from, numeric: true,
     cell: ({row, before}) => resultCell(row, before)},
    {name: "to", title: to, numeric: true,
     cell: ({row, after}) => resultCell(row, after)},
    {name: "change", title: "Change", numeric: true,
     cell: ({row, change}) => changeFigure(row, change)},
    {name: "outcome", title: "Outcome", cell: pair => [
      html("span", {class: `badge ${OUTCOMES.get(pair.outcome)}`}, pair.outcome),
      html("small", {}, remarkOn(pair))]},
  ];
}

/** An imported run need not say which tools it had. */
function toolChanges({before, after}) {
  const [from, to] = [before, after].map(run => new Map(Object.entries(run?.tools ?? {})));
  if (from.size === 0 || to.size === 0) return [];
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter(tool => from.get(tool) !== to.get(tool))
    .map(tool => `${tool}: ${from.get(tool) ?? "none"} → ${to.get(tool) ?? "none"}`);
}

/** Each device has its own mean and its own tools, since neither mix. */
function deviceSummaries(pairs) {
  const byPlace = new Map();
  for (const pair of pairs.filter(({before, after}) => before && after)) {
    if (!byPlace.has(placeOf(pair.row))) byPlace.set(placeOf(pair.row), []);
    byPlace.get(placeOf(pair.row)).push(pair);
  }
  return html("dl", {}, [...byPlace].map(([place, own]) => {
    const {row} = own[0];
    const logs = own.filter(pair => pair.change != null).map(pair => Math.log1p(pair.change));
    const mean = logs.length ? Math.expm1(logs.reduce((a, b) => a + b) / logs.length) : null;
    return html("div", {}, html("dt", {}, place), html("dd", {},
      changeFigure(row, mean), " ", sourceBadge(row),
      html("small", {}, `geometric mean of ${plural(logs.length, "problem")}`),
      causeList([...new Set(own.flatMap(toolChanges))])));
  }));
}

function comparisonCsv(from, to, pairs) {
  return csvTable(pairs, {
    ...seriesColumns(pair => pair.row),
    from: () => from,
    to: () => to,
    from_us: pair => pair.before?.timeUs,
    to_us: pair => pair.after?.timeUs,
    change: pair => pair.change,
    outcome: pair => pair.outcome,
    remarks: remarkOn,
    tool_changes: pair => toolChanges(pair).join("; "),
    device_id: pair => pair.row.deviceId,
    name: pair => pair.row.names.join(", "),
  });
}

function findLabel(site, name, usual) {
  const label = name ? site.labels.find(l => l.name === name) : site.labels.at(usual);
  if (!label) throw new Error(`This dashboard has no label ${name}.`);
  return label;
}

async function comparePage(site, view) {
  const title = "Compare labels";
  if (site.labels.length < 2)
    return {title, content: card("compare", title,
      note("This needs two labels. Run xetune bench --label NAME to add one."))};
  const [from, to] = [findLabel(site, view.from, -2), findLabel(site, view.to, -1)];
  const data = await Promise.all([from, to].map(({id}) => load(`label-${id}`)));
  const order = [...OUTCOMES.keys()];
  const pairs = pairResults(site, ...data)
    .map(pair => ({...pair, outcome: outcomeOf(site, pair)}))
    .sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome) ||
      Math.abs(b.change) - Math.abs(a.change));

  const columns = comparisonColumns(from.name, to.name);
  const matching = textFilter(pairs, ({row, outcome}) =>
    termsOf(row, [outcome, OUTCOMES.get(outcome)]));
  const results = html("div");
  let shown = [];
  const show = q => {
    shown = matching(q);
    setChildren(results, deviceSummaries(shown),
      longTable(columns.map(({title, numeric}) => heading(title, numeric && "number")),
        shown, pair => cellsOf(columns, pair)));
  };
  // Naming both labels keeps a link's meaning when newer ones arrive.
  const names = {from: from.name, to: to.name};
  const options = site.labels.map(({name, recorded}) =>
    [name, `${name} (${recorded.slice(0, 10)})`]).reverse();
  const picker = (name, caption) => menu(name, caption, options, names[name],
    label => location.assign(linkTo({...currentView(), [name]: label})));
  show(view.q);
  return {title, view: names, content: card("compare", title,
    html("div", {class: "controls"}, picker("from", "From"), picker("to", "To"),
      searchBox(view.q, q => {
        rememberAsStep("q", q);
        show(q);
      }),
      csvButton("xetune-comparison.csv",
        () => comparisonCsv(from.name, to.name, shown))),
    results)};
}
