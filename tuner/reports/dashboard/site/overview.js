// The first page: its alarms, then a table of every problem and range.
"use strict";

/** Of the row's own config, then of the others that its series timed last. */
function verdictsOf(row) {
  if (row.rows) return row.rows.flatMap(verdictsOf);
  return [row, ...row.others].map(({finding}) => finding?.verdict).filter(Boolean);
}

function severity(row) {
  return Math.min(VERDICTS.length,
    ...[row, ...row.others].filter(({finding}) => finding)
      .map(({finding}) => severityOf(finding)));
}

function peakCell(row) {
  const peak = peakOf(row);
  if (!peak) return figure(row, null);
  const bar = html("span", {class: sourceClass(row)});
  bar.style.width = `${Math.min(100, 100 * peak.share)}%`;
  return [figure(row, `${Math.round(100 * peak.share)}%`),
    html("span", {class: "muted"}, ` ${peak.limit}`),
    html("div", {class: "meter"}, bar)];
}

function winnerCell({config, isWinner, rows, kernels}) {
  if (rows) return [plural(kernels, "kernel"),
    html("small", {}, `with times at ${plural(rows.length, "size")}`)];
  if (!config) return html("span", {class: "muted"}, "none");
  const [first, ...rest] = summarizeConfig(config);
  return html("span", {title: formatConfig(config)},
    first, html("small", {}, rest.join(",\u00a0")),
    !isWinner && html("small", {}, "from bench; lookup has no winner here"));
}

/** What qualifies a row's verdict, or stands in for it. */
function verdictRemarks(site, row) {
  const {finding, others, worst} = row;
  return [
    worst && finding && (isAlarm(finding) || finding.since != null) && `at ${atSize(row, worst.size)}`,
    finding ? lastTimed(site, finding) : others.length ? "not benched yet" : "no history",
    ...others.map(other => `another config: ${other.finding.verdict}`),
  ].filter(Boolean);
}

function verdictCell(site, row) {
  return [row.finding && verdictBadge(row.finding.verdict),
    verdictRemarks(site, row).map(remark => html("small", {}, remark))];
}

/** A column's `key` orders it, within each `group` if it has those. */
function overviewColumns(site) {
  const change = row => row.finding?.change;
  return [
    {name: "problem", title: "Problem", key: titleOf,
     cell: row => [problemLink(row), html("small", {}, placeOf(row))]},
    {name: "winner", title: "Winner", cell: winnerCell},
    {name: "source", title: "Source", key: row => row.sourceText, cell: sourceBadge},
    {name: "time", title: "Time", numeric: true, key: row => row.timeUs,
     cell: row => [timeFigure(row, row.timeUs),
       row.largest && html("small", {}, `at ${atSize(row, row.size)}`),
       originOf(row.largest ?? row) === "tuning" && html("small", {}, "from tuning")]},
    {name: "speed", title: "Speed", numeric: true, key: row => rateOf(row)?.value,
     group: row => ["FLOP", "OP", "B"].indexOf(rateOf(row).unit),
     cell: row => figure(row, formatSpeed(row))},
    {name: "peak", title: "Share of peak", numeric: true,
     key: row => peakOf(row)?.share, cell: peakCell},
    {name: "history", title: "History", cell: sparkline},
    {name: "change", title: "Change", numeric: true, key: change,
     cell: row => changeFigure(row, change(row))},
    {name: "verdict", title: "Verdict", key: severity, cell: row => verdictCell(site, row)},
  ];
}

const MENUS = [
  {name: "kernel", title: "Kernel", of: row => [row.kernel]},
  {name: "target", title: "Target", of: row => [row.target]},
  {name: "device", title: "Device", of: row => [row.deviceName]},
  {name: "compiler", title: "Compiler", of: row => [row.compiler]},
  {name: "verdict", title: "Verdict", of: verdictsOf},
];

const naturalOrder = new Intl.Collator("en", {numeric: true});

/** A leading minus reverses the order. Rows without a value are always last. */
function sortRows(rows, columns, sort) {
  const sign = sort.startsWith("-") ? -1 : 1;
  const {key, group = () => 0} =
    columns.find(c => c.key && c.name === sort.replace(/^-/, "")) ?? columns.at(-1);
  const compare = (first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return group(first) - group(second) ||
      sign * (typeof a === "string" ? naturalOrder.compare(a, b) : a - b);
  };
  return rows.sort((a, b) => compare(a, b) || naturalOrder.compare(a.problem, b.problem));
}

function sortHeading(column, sort, choose) {
  const style = column.numeric && "number";
  if (!column.key) return heading(column.title, style);
  const directions = {[column.name]: "ascending", [`-${column.name}`]: "descending"};
  const click = () => choose(sort === column.name ? `-${sort}` : column.name);
  return html("th", {scope: "col", class: style, "aria-sort": directions[sort]},
    html("button", {type: "button", name: column.name, click}, column.title));
}

function overviewCsv(site, rows) {
  return csvTable(rows, {
    ...seriesColumns(row => row),
    config: row => row.config && formatConfig(row.config),
    time_us: row => row.timeUs,
    share_of_peak: row => peakOf(row)?.share,
    label: row => row.finding?.label,
    verdict: row => row.finding?.verdict,
    change: row => row.finding?.change,
    since: row => row.finding?.since,
    speed: row => rateOf(row)?.value,
    speed_unit: row => rateOf(row) && `${rateOf(row).unit}/s`,
    peak: row => peakOf(row)?.limit,
    time_from: row => originOf(row.largest ?? row),
    remarks: row => verdictRemarks(site, row).join("; "),
    device_id: row => row.deviceId,
    name: row => row.names.join(", "),
    kernels: row => row.kernels,
    time_at: row => row.largest?.size,
  });
}

function cellsOf(columns, item) {
  return columns.map(column => html("td", {
    class: column.numeric ? `${column.name} number` : column.name,
    "data-title": column.title,
  }, column.cell(item)));
}

function problemsCard(site) {
  const columns = overviewColumns(site);
  const rows = [...site.rows.filter(row => !row.range), ...site.ranges.map(rangeRow)];
  const matching = textFilter(rows, row => termsOf(row, verdictsOf(row)));
  const results = html("div");
  let shown = [];

  function choose(control, value) {
    rememberAsStep(control, value);
    update();
  }

  function update() {
    const view = currentView();
    const sort = view.sort ?? "verdict";
    shown = sortRows(matching(view.q).filter(row =>
      MENUS.every(({name, of}) => !view[name] || of(row).includes(view[name]))),
      columns, sort);
    const headings = columns.map(column => sortHeading(column, sort, next => {
      choose("sort", next);
      results.querySelector("[aria-sort] button").focus();
    }));
    setChildren(results,
      longTable(headings, shown, row => cellsOf(columns, row)),
      note(`${shown.length} of ${rows.length} match. A CPU's time says ` +
        "little about a GPU, so it has no share of a peak."));
  }

  const view = currentView();
  const menus = MENUS.map(({name, title, of}) => {
    const values = new Set([...rows.flatMap(of), view[name]].filter(Boolean));
    const options = [["", "all"], ...[...values].sort().map(v => [v, v])];
    return menu(name, title, options, view[name], v => choose(name, v));
  });
  update();
  return card("problems", "Problems",
    html("div", {class: "controls"}, searchBox(view.q, q => choose("q", q)), menus,
      csvButton("xetune.csv", () => overviewCsv(site, shown))),
    results);
}

function overviewPage(site) {
  return {title: "Overview", content: [alarmsCard(site), problemsCard(site)]};
}
