// One problem's time, label by label.
"use strict";

/** Vertical rules at steps and accepted baselines, which Chart.js lacks. */
function markerPlugin(markers) {
  return {
    id: "markers",
    afterDatasetsDraw({ctx, chartArea, scales}) {
      ctx.save();
      ctx.font = `600 11px ${Chart.defaults.font.family}`;
      // The newest step matters most, so it has the first claim on room.
      let free = Infinity;
      for (const {at, text, tint} of [...markers].reverse()) {
        const x = (scales.x.getPixelForValue(at) +
          scales.x.getPixelForValue(Math.max(at - 1, 0))) / 2;
        ctx.fillStyle = colour(tint);
        ctx.fillRect(x, chartArea.top - 4, 1, chartArea.height + 4);
        const width = ctx.measureText(text).width;
        const left = Math.min(x - width / 2, chartArea.right - width);
        if (left + width > free) continue;
        ctx.fillText(text, left, chartArea.top - 9);
        free = left - 6;
      }
      ctx.restore();
    },
  };
}

/** The segments that begin with a step or at an accepted label. */
function eventsOf(track) {
  return track.segments.map(segment => {
    const [label, date] = track.runs[segment.begin];
    return {...segment, label, date, accepted: track.accepted.includes(label)};
  }).filter(event => event.step || event.accepted);
}

function bandDatasets(track) {
  const {noise} = track.finding;
  if (noise === 0) return [];
  const edge = sign => {
    const data = track.runs.map(() => null);
    for (const {begin, end, timeUs} of track.segments)
      data.fill(timeUs * Math.exp(2 * sign * noise), begin, end);
    return {data, stepped: "middle", pointRadius: 0, pointHoverRadius: 0,
      borderWidth: 0, backgroundColor: colour("band")};
  };
  const label = `noise (±${(200 * noise).toFixed(1)}%, two deviations)`;
  return [{...edge(1), label, fill: "+1"}, edge(-1)];
}

function historyChart(row, track) {
  const times = track.runs.map(([, , us]) => us);
  const passed = times.filter(Boolean);
  const top = passed.reduce((a, b) => Math.max(a, b), passed[0] ?? 1);
  const bottom = passed.reduce((a, b) => Math.min(a, b), top);
  const failures = track.runs.map(([, , , status]) => status ? top : null);
  const datasets = [
    {label: row.sourceText, data: times, pointRadius: times.length > 80 ? 1.5 : 3,
     ...sourceStyle(row)},
    ...bandDatasets(track),
  ];
  if (failures.some(Boolean))
    datasets.push({label: "failed", data: failures, showLine: false,
      pointStyle: "crossRot", pointRadius: 7, borderWidth: 2,
      borderColor: colour("bad"), backgroundColor: colour("bad")});

  const markers = eventsOf(track).map(({begin, step, accepted}) => ({
    at: begin,
    text: [step && marked(row, formatChange(step)), accepted && "accepted"]
      .filter(Boolean).join(" "),
    tint: accepted ? "muted" : step > 0 ? "bad" : "good",
  }));
  return chart(`${quantity(row, "time")} at each label`, "line", datasets, {
    labels: shortenLabels(track.runs.map(([label]) => label)),
    plugins: [markerPlugin(markers)],
    layout: {padding: {top: 22}},
    interaction: {mode: "index", intersect: false},
    scales: {
      x: axis("", {offset: true, grid: {display: false},
        ticks: {maxRotation: 0, autoSkipPadding: 16}}),
      y: timeAxis(row, {suggestedMin: bottom * 0.95, suggestedMax: top * 1.05}),
    },
    tooltip: {
      filter: (item, index) => index === 0,
      callbacks: {
        title: ([item]) =>
          item ? track.runs[item.dataIndex].slice(0, 2).join(" · ") : "",
        label: ({dataIndex}) => track.runs[dataIndex][3] ??
          marked(row, formatTime(times[dataIndex], fourDigits)),
      },
    },
  });
}

function stepsTable(row, track) {
  const rows = eventsOf(track).reverse().map(event => html("tr", {},
    html("td", {}, event.label,
      html("small", {}, event.date, event.accepted && " · accepted")),
    html("td", {class: "number"}, changeFigure(row, event.step)),
    html("td", {}, causeList(event.causes ?? []) ||
      html("span", {class: "muted"}, "nothing on record"))));
  return rows.length > 0 && table(
    [heading("Step at"), heading("Size", "number"), heading("What changed")],
    rows, {class: "steps"});
}

function historyCard(row, tracks) {
  if (tracks.length === 0)
    return card("history", "History",
      note("None yet. Run xetune bench --label NAME to start one."));
  const configs = tracks.map(track => formatConfig(track.config));
  const own = formatConfig(row.config);
  const chosen = [currentView().config, own, configs[0]].find(c => configs.includes(c));
  const body = html("div");
  const show = config => {
    const track = tracks[configs.indexOf(config)];
    setChildren(body,
      config !== own && html("div", {class: "headline other"},
        findingSummary(row, track.finding), `at ${track.finding.label}, for ` +
        `${summarizeConfig(track.config).join(", ")}, which is not the winner`,
        causeList(track.finding.causes)),
      historyChart(row, track), stepsTable(row, track));
  };
  const options = tracks.map(({config, runs, finding}, i) => [configs[i],
    `${summarizeConfig(config).join(", ")} (${runs[0][0]} to ${finding.label}, ` +
      `${finding.verdict})`]);
  show(chosen);
  return card("history", "History",
    tracks.length > 1 && html("div", {class: "controls"},
      menu("config", "Config", options, chosen, config => {
        remember({config});
        show(config);
        destroyDetachedCharts();
      })),
    body);
}
