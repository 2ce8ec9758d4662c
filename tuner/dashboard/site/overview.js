// The first page: what got slower, then every problem.
"use strict";

const VERDICTS = ["broken", "regressed", "improved", "new", "unchanged"];
const SHOWN_ALARMS = 5;

/** Only the newest label has verdicts, as in `xetune regress`. */
function verdictOf(site, row) {
  const current = row.finding && row.finding.label === site.labels.at(-1).name;
  return current ? row.finding.verdict : null;
}

function severity(site, row) {
  const verdict = verdictOf(site, row);
  if (!verdict) return VERDICTS.length;
  const size = row.finding.since == null ? 0 : Math.abs(row.finding.change ?? 0);
  return VERDICTS.indexOf(verdict) - size / (1 + size);
}

function alarmItem(row) {
  const {verdict, change, causes} = row.finding;
  return html("li", {},
    html("div", {class: "headline"},
      verdictBadge(verdict), problemLink(row),
      change != null && html("strong", {}, changeFigure(row, change)),
      html("span", {class: "muted"},
        `${formatSince(row.finding)} · ${placeOf(row)}`),
      sourceBadge(row)),
    causeList(causes));
}

function alarmsCard(site) {
  if (site.labels.length === 0)
    return card("alarms", "No history yet",
      note("Run xetune bench --label NAME to start one."));
  const label = site.labels.at(-1).name;
  const items = site.rows
    .filter(row => ["broken", "regressed"].includes(verdictOf(site, row)))
    .sort((a, b) => severity(site, a) - severity(site, b)).map(alarmItem);
  const rest = items.slice(SHOWN_ALARMS);
  const section = card("alarms",
    `${items.length ? plural(items.length, "regression") : "No regressions"} ` +
      `at ${label}`,
    html("ul", {}, items.slice(0, SHOWN_ALARMS)),
    rest.length > 0 && html("details", {},
      html("summary", {}, `${rest.length} more`), html("ul", {}, rest)));
  section.classList.add(items.length ? "bad" : "good");
  return section;
}

function peakCell(row) {
  const peak = peakOf(row);
  if (!peak) return figure(row, null);
  const bar = html("span", {class: row.source});
  bar.style.width = `${Math.min(100, 100 * peak.share)}%`;
  return [figure(row, `${Math.round(100 * peak.share)}%`),
    html("span", {class: "muted"}, ` ${peak.limit}`),
    html("div", {class: "meter"}, bar)];
}

function winnerCell(config) {
  const [first, ...rest] = summarizeConfig(config);
  return html("span", {title: formatConfig(config)},
    first, html("small", {}, rest.join(",\u00a0")));
}

function verdictCell(site, row) {
  const verdict = verdictOf(site, row);
  if (verdict) return verdictBadge(verdict);
  return html("small", {},
    row.finding ? `last run at ${row.finding.label}` : "no history");
}

function overviewColumns(site) {
  const change = row => verdictOf(site, row) ? row.finding.change : null;
  return [
    {name: "problem", title: "Problem", key: row => row.problem,
     cell: row => [problemLink(row), html("small", {}, placeOf(row))]},
    {name: "winner", title: "Winner", cell: row => row.config ?
      winnerCell(row.config) :
      html("span", {class: "muted"}, "none passed")},
    {name: "source", title: "Source", key: row => row.source, cell: sourceBadge},
    {name: "time", title: "Time", numeric: true, key: row => row.timeUs,
     cell: row => timeFigure(row, row.timeUs)},
    {name: "speed", title: "Speed", numeric: true, key: speedOf,
     cell: row => figure(row, formatSpeed(row))},
    {name: "peak", title: "Share of peak", numeric: true,
     key: row => peakOf(row)?.share, cell: peakCell},
    {name: "history", title: "History", cell: sparkline},
    {name: "change", title: "Change", numeric: true, key: change,
     cell: row => changeFigure(row, change(row))},
    {name: "verdict", title: "Verdict", key: row => severity(site, row),
     cell: row => verdictCell(site, row)},
  ];
}

function overviewFilters(site) {
  return [
    {name: "kernel", title: "Kernel", of: row => row.kernel},
    {name: "target", title: "Target", of: row => row.target},
    {name: "device", title: "Device", of: row => row.device},
    {name: "verdict", title: "Verdict", of: row => verdictOf(site, row)},
  ];
}

function matchesText(row, text = "") {
  const words = text.toLowerCase().split(/\s+/);
  const all = `${row.problem} ${placeOf(row)} ${row.source}`.toLowerCase();
  return words.every(word => all.includes(word));
}

const naturalOrder = new Intl.Collator("en", {numeric: true});

/** A leading minus reverses the order. Rows without a value are always last. */
function sortRows(rows, columns, sort) {
  const sign = sort.startsWith("-") ? -1 : 1;
  const {key} = columns.find(c => c.key && c.name === sort.replace(/^-/, "")) ??
    columns.at(-1);
  const compare = (a, b) => {
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === "string" ? naturalOrder.compare(a, b) : a - b);
  };
  return rows.sort((a, b) =>
    compare(key(a), key(b)) || naturalOrder.compare(a.problem, b.problem));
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
  return [
    ["problem", "target", "device", "cache", "source", "config", "time_us",
     "share_of_peak", "label", "verdict", "change", "since"],
    ...rows.map(row => [
      row.problem, row.target, row.device, row.cache, row.source,
      row.config && formatConfig(row.config), row.timeUs, peakOf(row)?.share,
      row.finding?.label, row.finding?.verdict, row.finding?.change,
      row.finding?.since]),
  ];
}

function searchBox(value, choose) {
  return html("label", {class: "grow"}, html("span", {}, "Filter"),
    html("input", {
      type: "search", name: "q", value, placeholder: "such as: k=4096 bf16",
      input: event => choose(event.target.value),
    }));
}

function cellsOf(columns, item) {
  return columns.map(column => html("td", {
    class: column.numeric ? `${column.name} number` : column.name,
    "data-title": column.title,
  }, column.cell(item)));
}

function problemsCard(site) {
  const columns = overviewColumns(site);
  const filters = overviewFilters(site);
  const results = html("div");
  let shown = [];

  function update(changes) {
    remember(changes);
    const view = currentView();
    const sort = view.sort ?? "verdict";
    shown = sortRows(site.rows.filter(row => matchesText(row, view.q) &&
      filters.every(({name, of}) => !view[name] || view[name] === of(row))),
      columns, sort);
    const headings = columns.map(column => sortHeading(column, sort, next => {
      update({sort: next});
      results.querySelector("[aria-sort] button").focus();
    }));
    setChildren(results,
      longTable(headings, shown, row => cellsOf(columns, row)),
      note(`${shown.length} of ${site.rows.length} match. A CPU's time says ` +
        "little about a GPU, so it has no share of a peak."));
  }

  const view = currentView();
  const menus = filters.map(({name, title, of}) => {
    const values = new Set([...site.rows.map(of), view[name]].filter(Boolean));
    const options = [["", "all"], ...[...values].sort().map(v => [v, v])];
    return menu(name, title, options, view[name], v => update({[name]: v}));
  });
  update({});
  return card("problems", "Problems",
    html("div", {class: "controls"}, searchBox(view.q, q => update({q})), menus,
      csvButton("xetune.csv", () => overviewCsv(site, shown))),
    results);
}

function overviewPage(site) {
  return {title: "Overview", content: [alarmsCard(site), problemsCard(site)]};
}
