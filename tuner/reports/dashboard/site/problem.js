// The page of one problem on one device.
"use strict";

function rooflineCard(site, row) {
  const {work} = row;
  if (!peakOf(row) || !work.operations)
    return card("roofline", "Roofline", note(
      work?.peakOps ? "None, since there is no time or no arithmetic to place." :
        "None, since this device's peaks are not known."));
  const pointOf = item => ({
    x: item.work.operations / item.work.bytes, y: speedOf(item), name: titleOf(item),
  });
  const others = site.rows.filter(other => other !== row && speedOf(other) &&
    placeOf(other) === placeOf(row) && other.work.peakOps === work.peakOps);
  const points = [row, ...others].map(pointOf);
  const ridge = work.peakOps / work.peakBytes;
  const intensities = [ridge, ...points.map(point => point.x)];
  const [min, max] = [Math.min(...intensities) / 4, Math.max(...intensities) * 4];
  const roof = [min, ridge, max].map(x =>
    ({x, y: Math.min(work.peakOps, x * work.peakBytes), name: "peak"}));
  const unit = operationUnit(work);
  const style = sourceStyle(row);
  const faint = colour("faint");
  return card("roofline", "Roofline",
    chart("Speed against arithmetic intensity", "scatter", [
      {label: "this problem", data: points.slice(0, 1), pointRadius: 6, ...style,
       borderWidth: 2.5},
      {label: others.length ? "others" : "", data: points.slice(1), borderColor: faint,
       backgroundColor: row.source === "estimated" ? style.backgroundColor : faint},
      {label: `peak of ${row.target}`, data: roof, showLine: true, pointRadius: 0,
       borderWidth: 1.5, borderColor: colour("text"), backgroundColor: colour("text")},
    ], {
      scales: {
        x: logAxis(`${unit} per byte`, threeDigits.format, {min, max}),
        y: logAxis(quantity(row, "speed"), y => formatRate(y, unit),
          {max: work.peakOps * 2}),
      },
      tooltip: {callbacks: {label: ({raw, datasetIndex}) => {
        const speed = formatRate(raw.y, unit);
        return `${raw.name}: ${datasetIndex < 2 ? marked(row, speed) : speed}`;
      }}},
    }));
}

function fact(title, ...content) {
  return html("div", {}, html("dt", {}, title), html("dd", {}, content));
}

function summaryCard(row, ...content) {
  return html("section", {class: "card", id: "summary"},
    html("h1", {}, row.names.length ? listOfNames(row.names) : row.problem),
    row.names.length > 0 && html("p", {class: "headline"}, row.problem),
    html("p", {class: "headline muted"}, sourceBadge(row), placeOf(row),
      !row.deviceName.includes(row.deviceId) && ` · ${row.deviceId}`),
    content);
}

function timeWithOrigin(row) {
  return [timeFigure(row, row.timeUs), originOf(row) && html("small", {},
    `from ${originOf(row)}`, row.finding && `, ${formatDate(row.finding.recorded)}`)];
}

function timeFacts(site, row) {
  const {finding} = row;
  return [
    html("dl", {},
      fact("Time", timeWithOrigin(row)),
      fact("Speed", figure(row, formatSpeed(row))),
      fact("Share of peak", peakCell(row)),
      finding && fact(`At ${finding.label}`, findingSummary(row, finding)),
      !finding && fact("Verdict", html("small", {}, verdictRemarks(site, row).join("; ")))),
    finding && causeList(finding.causes)];
}

function shellWord(text) {
  return /^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function reproduceCard(row, problem, title = "Run it yourself") {
  const config = row.config && formatConfig(row.config);
  // A database holds a compiler's name, and never its program.
  const compiler = row.compiler === "builtin" ? [] : ["--compiler", "YOUR_COMPILER"];
  // The site has a custom kernel's hash, and not its source.
  const source = "hash" in JSON.parse(problem) ? ["YOUR_RUN_FILE"] : ["--problem", problem];
  const command = config && ["xetune", "run", ...source, "--target", row.target,
    "--cache", row.cache, ...compiler, "--config", config].map(shellWord).join(" ");
  return card("reproduce", title,
    copyable("problem", "Problem", problem),
    config && [copyable("config", "Config", config), copyable("command", "Command", command)]);
}

function searchCards(site, row, {search, isEarlierSearch}) {
  return [
    isEarlierSearch && note("The source has been edited since it was tuned, so the " +
      "trials below are those of an earlier revision."),
    html("div", {class: "grid"},
      search.trials.length > 0 ?
        [progressCard(row, search), effectsCard(row, search), heatCard(row, search)] :
        card("progress", "Search", note("The database has no trials of this problem.")),
      rooflineCard(site, row))];
}

async function problemPage(site, {id, size}) {
  const row = site.rows.find(candidate => candidate.id === id);
  const range = site.ranges.find(candidate => candidate.id === (row?.range ?? id));
  if (range) return rangePage(site, range, size ? Number(size) : row?.size);
  if (!row) throw new Error("This dashboard has no such problem.");
  const part = await load(`series-${row.id}`);
  return {title: titleOf(row), content: [
    summaryCard(row, timeFacts(site, row)),
    historyCard(row, part.tracks),
    searchCards(site, row, part),
    row.config ? layoutCard(row.isWinner ? "Winner" : "Config timed by bench", part.layout) :
      card("layout", "Winner", note("No legal config has passed.")),
    reproduceCard(row, part.problem),
    part.search.trials.length > 0 && failuresCard(part.search),
  ]};
}
