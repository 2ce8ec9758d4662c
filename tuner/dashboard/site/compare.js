// Any two labels, side by side.
"use strict";

function resultsByRow({results}) {
  const byRow = new Map();
  for (const [row, track, timeUs, status] of results)
    byRow.set(row, [...byRow.get(row) ?? [], {track, timeUs, status}]);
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
  const isNoise = Math.abs(Math.log1p(change)) <= 3 * Math.SQRT2 * row.finding.noise;
  if (isNoise || Math.abs(change) < site.minChange) return "about the same";
  return change > 0 ? "slower" : "faster";
}

function resultCell(row, result) {
  return result && result.status !== "ok" ?
    result.status : timeFigure(row, result?.timeUs);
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
    {name: "outcome", title: "Outcome", cell: ({outcome, before, after}) => [
      html("span", {class: `badge ${OUTCOMES.get(outcome)}`}, outcome),
      before && after && before.track !== after.track &&
        html("small", {}, "with another config")]},
  ];
}

/** One mean for each device, since their times do not mix. */
function meanChanges(pairs) {
  const byPlace = new Map();
  for (const {row, change} of pairs.filter(pair => pair.change != null)) {
    const {sum = 0, count = 0} = byPlace.get(placeOf(row)) ?? {};
    byPlace.set(placeOf(row), {row, sum: sum + Math.log1p(change), count: count + 1});
  }
  return html("dl", {}, [...byPlace].map(([place, {row, sum, count}]) =>
    html("div", {}, html("dt", {}, place), html("dd", {},
      changeFigure(row, Math.expm1(sum / count)),
      html("small", {}, `geometric mean of ${plural(count, "problem")}`)))));
}

function toolChanges(from, to) {
  const [before, after] = [from, to].map(({tools}) => new Map(Object.entries(tools)));
  if (before.size === 0 || after.size === 0) return [];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter(tool => before.get(tool) !== after.get(tool))
    .map(tool => `${tool}: ${before.get(tool) ?? "none"} → ${after.get(tool) ?? "none"}`);
}

function comparisonCsv(from, to, pairs) {
  return [
    ["problem", "target", "device", "cache", "source", "from", "to", "from_us",
     "to_us", "change", "outcome"],
    ...pairs.map(({row, before, after, change, outcome}) => [
      row.problem, row.target, row.device, row.cache, row.source, from, to,
      before?.timeUs, after?.timeUs, change, outcome]),
  ];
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
  const results = html("div");
  let shown = [];
  const show = q => {
    shown = pairs.filter(({row}) => matchesText(row, q));
    setChildren(results, meanChanges(shown), causeList(toolChanges(...data)),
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
        remember({q});
        show(q);
      }),
      csvButton("xetune-comparison.csv",
        () => comparisonCsv(from.name, to.name, shown))),
    results)};
}
