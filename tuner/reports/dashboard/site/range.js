// The page of a range: its table, and the kernel that serves one size of it.
"use strict";

/** Gives each range the rows of its timed sizes, the smallest first. */
function gatherRanges(site) {
  const byId = new Map(site.ranges.map(range => [range.id, Object.assign(range, {rows: []})]));
  for (const row of site.rows) byId.get(row.range)?.rows.push(row);
  for (const range of site.ranges) range.rows.sort((a, b) => a.size - b.size);
}

/** A range's one row. Its time is that of its largest size, and its verdict that
 * of its worst. */
function rangeRow(range) {
  const largest = range.rows.at(-1);
  const worst = range.rows.reduce((a, b) => severity(b) < severity(a) ? b : a, largest);
  const {finding, others, sparkline} = worst;
  return {...largest, ...range, range: null, config: null, finding, others, sparkline,
    largest, worst};
}

function atSize({sizeName}, size) {
  return `${sizeName}\u00a0=\u00a0${size}`;
}

function sizeLink(range, size, ...content) {
  return html("a", {href: linkTo({view: "problem", id: range.id, size})}, content);
}

function intervalText({from, to}) {
  return from === to ? `${from}` : `${from}..${to}`;
}

function serves({from, to}, size) {
  return from <= size && size <= to;
}

function predictedFigure(us) {
  return timeFigure({source: "estimated", hardware: "model"}, us);
}

/** Rules off the intervals, numbers those with room, and shades one kernel's. */
function intervalBands(intervals, chosen) {
  return {id: "intervals", beforeDatasetsDraw({ctx, chartArea, scales}) {
    ctx.save();
    ctx.textAlign = "center";
    for (const {from, to, kernel} of intervals) {
      const [left, right] = [from - 0.5, to + 0.5].map(size => Math.min(chartArea.right,
        Math.max(chartArea.left, scales.x.getPixelForValue(size))));
      ctx.fillStyle = colour("band");
      if (kernel === chosen) ctx.fillRect(left, chartArea.top, right - left, chartArea.height);
      ctx.fillStyle = colour("faint");
      ctx.fillRect(right, chartArea.top, 0.5, chartArea.height);
      ctx.fillStyle = colour("muted");
      if (right - left > 10) ctx.fillText(kernel + 1, (left + right) / 2, chartArea.top - 5);
    }
    ctx.restore();
  }};
}

function rangeChart(range, {table: intervals, predicted}, chosen) {
  const [row] = range.rows;
  const estimate = {source: "estimated", hardware: "model"};
  return chart(`Time against ${range.sizeName}`, "scatter", [
    {label: row.sourceText, pointRadius: 4, clip: false, ...sourceStyle(row), borderDash: [],
     data: range.rows.filter(({timeUs}) => timeUs).map(({size, timeUs}) => ({x: size, y: timeUs}))},
    {label: predicted.length ? "predicted" : "", showLine: true, pointRadius: 0,
     ...sourceStyle(estimate), data: predicted.map(([x, y]) => ({x, y}))},
    {label: `served by kernel ${chosen + 1}`, data: [], borderWidth: 0,
     backgroundColor: colour("band")},
  ], {
    plugins: [intervalBands(intervals, chosen)],
    layout: {padding: {top: 18, right: 6}},
    scales: {
      x: logAxis(range.sizeName, String,
        {min: intervals[0].from, max: intervals.at(-1).to, grid: {display: false}}),
      y: logAxis(predicted.length ? "time" : quantity(row, "time"), us => formatTime(us)),
    },
    tooltip: {callbacks: {label: ({raw, datasetIndex}) => `${atSize(range, raw.x)}: ` +
      (datasetIndex ? `≈ ${formatTime(raw.y)}, predicted` : marked(row, formatTime(raw.y)))}},
  });
}

function intervalsTable(range, {table: intervals, kernels, predicted}, chosen) {
  const timedIn = interval => range.rows.filter(({size}) => serves(interval, size));
  const span = interval => {
    const own = predicted.filter(([size]) => serves(interval, size));
    const ends = [...new Set([own[0], own.at(-1)].map(each => each?.[1]))];
    return ends.map((us, i) => [i > 0 && " to ", predictedFigure(us)]);
  };
  const columns = [
    {name: "problem", title: range.sizeName, cell: interval =>
      sizeLink(range, timedIn(interval)[0]?.size ?? interval.from,
        html("span", {class: "name"}, intervalText(interval)))},
    {name: "kernel", title: "Kernel", cell: ({kernel}) => `${kernel + 1}`},
    {name: "summary", title: "Tiles", cell: ({kernel}) => kernels[kernel].tiles},
    {name: "timed", title: capitalized(quantity(range.rows[0], "time")), cell: interval =>
      timedIn(interval).length === 0 ? timeFigure(range.rows[0], null) :
        timedIn(interval).map(row => html("div", {}, timeFigure(row, row.timeUs), " at ",
          sizeLink(range, row.size, html("span", {class: "name"}, `${row.size}`)), " ",
          row.finding && isAlarm(row.finding) && verdictBadge(row.finding.verdict)))},
    predicted.length > 0 && {name: "predicted", title: "Predicted", cell: span},
  ].filter(Boolean);
  return table(columns.map(({title}) => heading(title)),
    intervals.map(interval => html("tr", {class: interval.kernel === chosen && "chosen"},
      cellsOf(columns, interval))), {class: "rows"});
}

function rangeCard(range, data, chosen) {
  const [row] = range.rows;
  return card("range", "Time against size",
    rangeChart(range, data, chosen),
    note(`The points are the ${plural(range.rows.length, "size")} at which a time was ` +
      `${row.sourceText}. `,
    data.predicted.length > 0 ?
      "The line is no measurement: the cost model predicts it from those. " :
      "Nothing is predicted for the others. ",
    range.hasTable ? "The numbers above the chart are the kernels." :
      "The database has no table of this range for this device."),
    intervalsTable(range, data, chosen));
}

function timeAtSize(range, {predicted}, interval, size) {
  const row = range.rows.find(timed => timed.size === size);
  if (row) return timeWithOrigin(row);
  const near = nearestTo(size, predicted.filter(([at]) => serves(interval, at)), ([at]) => at);
  return [predictedFigure(near?.[1]), html("small", {},
    near ? `predicted for ${atSize(range, near[0])}` : "this size was not timed")];
}

function nearestTo(size, items, sizeOf) {
  const distance = item => Math.abs(Math.log(sizeOf(item) / size));
  return items.reduce((a, b) => distance(b) < distance(a) ? b : a, items[0]);
}

function rangeSummary(site, range, data, interval, size) {
  const whole = rangeRow(range);
  const [min, max] = [data.table[0].from, data.table.at(-1).to];
  const change = ({target}) => target.value && target.reportValidity() &&
    location.assign(linkTo({view: "problem", id: range.id, size: target.value}));
  const own = data.table.filter(({kernel}) => kernel === interval.kernel);
  return summaryCard(whole,
    html("dl", {},
      fact(`Size (${range.sizeName})`, range.hasTable ? html("input", {
        type: "number", name: "size", value: size, min, max, change,
        "aria-label": `The size ${range.sizeName}`}) : `${size}`),
      fact("Served by", `kernel ${interval.kernel + 1} of ${data.kernels.length}`,
        html("small", {}, "which has ", listOfNames(own.map(intervalText)))),
      fact("Time", timeAtSize(range, data, interval, size)),
      fact("Verdict of the range", verdictCell(site, whole))));
}

async function rangePage(site, range, size = range.rows.at(-1).size) {
  const {problem, range: data} = await load(`series-${range.id}`);
  const intervalAt = at => data.table.find(each => serves(each, at));
  const interval = Number.isInteger(size) && intervalAt(size);
  if (!interval) throw new Error(`This dashboard has no kernel for ${atSize(range, size)}.`);
  const {config, layout} = data.kernels[interval.kernel];
  const name = `Kernel ${interval.kernel + 1}`;
  const row = nearestTo(size,
    range.rows.filter(timed => intervalAt(timed.size).kernel === interval.kernel),
    timed => timed.size);
  const pinned = JSON.stringify({...JSON.parse(problem), at: {[range.sizeName]: size}});
  const part = row && await load(`series-${row.id}`);
  return {title: titleOf(rangeRow(range)), view: {id: range.id, size}, content: [
    rangeSummary(site, range, data, interval, size),
    rangeCard(range, data, interval.kernel),
    layoutCard(name, layout),
    reproduceCard({...range.rows[0], config}, pinned,
      `Run ${name.toLowerCase()} at ${atSize(range, size)} yourself`),
    row && [
      card("timed", `${name} at ${atSize(range, row.size)}`,
        note("The rest of this page is about ", row.size === size ? "this size" :
          "the nearest size at which this kernel has a time", `: ${row.problem}.`),
        timeFacts(site, row)),
      historyCard(row, part.tracks), searchCards(site, row, part),
      part.search.trials.length > 0 && failuresCard(part.search)],
  ]};
}
