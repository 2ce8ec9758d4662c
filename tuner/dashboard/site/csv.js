"use strict";

function csvCell(value) {
  if (value == null) return "";
  if (typeof value === "number") return String(value);
  // A spreadsheet runs a cell that starts like a formula, even a quoted one.
  const text = /^(\s*[=+\-@]|[\t\r\n])/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

/** `makeRows` gives the heading and the rows, at the time of the click. */
function csvButton(name, makeRows) {
  const click = () => {
    const lines = makeRows().map(row => row.map(csvCell).join(",") + "\r\n");
    const href = URL.createObjectURL(new Blob(lines, {type: "text/csv"}));
    html("a", {href, download: name}).click();
  };
  return html("button", {type: "button", class: "csv", click}, "Download CSV");
}
