// Chart.js, in the page's colours.
"use strict";

function colour(name) {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
}

/** Estimates are dashed and hollow, so that colour is not the only sign. */
function sourceStyle(row) {
  const estimated = row.source === "estimated";
  const tint = colour(isElsewhere(row) ? "elsewhere" : row.source);
  return {
    borderColor: tint,
    backgroundColor: estimated ? colour("card") : tint,
    borderDash: estimated ? [5, 4] : [],
    borderWidth: 1.75,
  };
}

function axis(title, options = {}) {
  return {
    title: {display: Boolean(title), text: title},
    grid: {color: colour("line"), drawBorder: false},
    ...options,
  };
}

function timeAxis(row, options = {}) {
  return axis(quantity(row, "time"), {
    ticks: {callback: us => formatTime(us, fourDigits), maxTicksLimit: 7},
    ...options,
  });
}

/** Ticks at 1, 2 and 5 of each decade, or at fewer when there are many. */
function logAxis(title, format, options = {}) {
  const afterBuildTicks = scale => {
    const decades = Math.log10(scale.max / scale.min);
    if (decades < 0.7) return;
    const wanted = decades > 2.5 ? "1" : "125";
    scale.ticks = scale.ticks.filter(({value}) =>
      /^\d\.00/.test(value.toExponential(2)) &&
      wanted.includes(value.toExponential(2)[0]));
  };
  return axis(title, {
    type: "logarithmic", afterBuildTicks,
    ticks: {callback: value => format(value), maxRotation: 0}, ...options,
  });
}

/** Chart.js sizes and draws the chart once its box is in the page. */
function chart(description, type, datasets, options) {
  const {labels, plugins = [], tooltip = {}, ...rest} = options;
  Chart.defaults.color = colour("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const canvas = html("canvas", {role: "img", "aria-label": description});
  const box = html("div", {class: "chart"}, canvas);
  new Chart(canvas, {
    type, plugins, data: {labels, datasets},
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: {mode: "nearest", intersect: false},
      plugins: {
        legend: {
          display: datasets.length > 1,
          position: "bottom",
          onClick: null,
          labels: {boxWidth: 18, boxHeight: 8, filter: item => item.text},
        },
        tooltip: {displayColors: false, ...tooltip},
      },
      ...rest,
    },
  });
  return box;
}

function destroyDetachedCharts() {
  for (const instance of Object.values(Chart.instances))
    if (!instance.canvas.isConnected) instance.destroy();
}

/** Plain SVG, since a thousand canvases would be slow. Failures are gaps. */
function sparkline(row) {
  const [width, height, pad] = [110, 26, 3];
  const times = row.sparkline ?? [];
  const logs = times.filter(Boolean).map(Math.log);
  if (logs.length === 0) return null;
  const [low, high] = [Math.min(...logs), Math.max(...logs)];
  // Without a least range, a trace of noise would look like a cliff.
  const range = Math.max(high - low, 0.2);
  const x = i => width - pad -
    (times.length - 1 - i) * (width - 2 * pad) / Math.max(times.length - 1, 1);
  const y = us => height / 2 -
    (Math.log(us) - (low + high) / 2) / range * (height - 2 * pad);
  const d = times.map((us, i) => us ?
    `${times[i - 1] ? "L" : "M"}${x(i).toFixed(1)} ${y(us).toFixed(1)}` : "");
  const last = times.at(-1);
  return svg("svg", {
    class: `sparkline ${sourceClass(row)}`, width, height, role: "img",
    "aria-label": `Time over the last ${plural(times.length, "run")}`,
  }, svg("path", {d: d.join("")}), svg("circle", {
    class: row.finding.verdict, cx: width - pad, cy: last ? y(last) : pad, r: 2.5,
  }));
}
