// Time against size for a range, over the intervals of its table.
"use strict";

/** Shades each interval in its kernel's colour, and numbers those with room. */
function intervalBands(intervals) {
  return {id: "intervals", beforeDatasetsDraw({ctx, chartArea, scales}) {
    ctx.save();
    ctx.textAlign = "center";
    for (const {from, to, kernel} of intervals) {
      const [left, right] = [from - 0.5, to + 0.5].map(size => Math.min(chartArea.right,
        Math.max(chartArea.left, scales.x.getPixelForValue(size))));
      ctx.fillStyle = `hsl(${kernel * 137.5} 65% 55% / 0.2)`;
      ctx.fillRect(left, chartArea.top, right - left, chartArea.height);
      ctx.fillStyle = colour("muted");
      if (right - left > 10) ctx.fillText(kernel + 1, (left + right) / 2, chartArea.top + 12);
    }
    ctx.restore();
  }};
}

function rangeCard(site, row, range) {
  const sizes = ({from, to}) => from === to ? `${from}` : `${from}..${to}`;
  const timesIn = ({from, to}) => range.times.filter(({size}) => from <= size && size <= to);
  const timeLink = ({size, timeUs, id}) => {
    const text = `${marked(row, formatTime(timeUs))} at ${size}`;
    const isShown = site.rows.some(other => other.id === id);
    return [isShown ? html("a", {href: linkTo({view: "problem", id})}, text) : text, " "];
  };
  return card("range", "Time against size",
    note(`The kernels of ${range.problem}. Only the marked sizes have a time.`),
    chart(`Time against ${range.size}`, "scatter", [{
      data: range.times.map(({size, timeUs}) => ({x: size, y: timeUs})),
      showLine: true, pointRadius: 4, ...sourceStyle(row),
    }], {
      plugins: [intervalBands(range.table)],
      scales: {
        x: logAxis(range.size, String,
                   {min: range.table[0].from, max: range.table.at(-1).to}),
        y: logAxis(quantity(row, "time"), us => formatTime(us)),
      },
      tooltip: {callbacks: {
        label: ({raw}) => `${range.size} = ${raw.x}: ${marked(row, formatTime(raw.y))}`,
      }},
    }),
    table([range.size, "Kernel", "Tiles", "Times"].map(text => heading(text)),
      range.table.map(entry => html("tr", {},
        [sizes(entry), `${entry.kernel + 1}`, entry.tiles, timesIn(entry).map(timeLink)]
          .map(cell => html("td", {}, cell))))));
}
