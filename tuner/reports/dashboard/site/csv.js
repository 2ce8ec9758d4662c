"use strict";

function csvCell(value) {
  if (value == null) return "";
  if (typeof value === "number") return String(value);
  // A spreadsheet runs a cell that starts like a formula, even a quoted one.
  const text = /^(\s*[=+\-@]|[\t\r\n])/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

/** `columns` maps each heading to the function that gives its cells. */
function csvTable(items, columns) {
  return [Object.keys(columns),
    ...items.map(item => Object.values(columns).map(cellOf => cellOf(item)))];
}

/** The first columns of every file. */
function seriesColumns(rowOf) {
  const keys = {problem: "problem", target: "target", device: "device", cache: "cache",
    compiler: "compiler", source: "sourceText"};
  return Object.fromEntries(Object.entries(keys).map(([heading, key]) =>
    [heading, item => rowOf(item)[key]]));
}

/** `makeRows` gives the heading and the rows, at the time of the click. */
function csvButton(name, makeRows) {
  const click = () => {
    const lines = makeRows().map(row => row.map(csvCell).join(",") + "\r\n");
    const href = URL.createObjectURL(new Blob(lines, {type: "text/csv"}));
    html("a", {href, download: name}).click();
  };
  return html("button", {type: "button", class: "plain csv", click}, "Download CSV");
}
