// A picture of how the winner's tiles are dealt out.
"use strict";

function shapeText(shape) {
  return shape.join("×");
}

/** Pixels for each row and each column. A tile of one long row would be a
 * hairline, so a side that is too short is stretched. */
function scalesOf(shape, scale) {
  const least = 28;
  return shape.map(size => size * scale < least / 2 ? least / size : scale);
}

/** A drawing of `shape` elements. `draw` gets a maker of rectangles. */
function tilePicture(shape, [down, across], caption, draw) {
  const [height, width] = [shape[0] * down, shape[1] * across];
  const box = (style, [top, left], [rows, columns], ...children) => svg("rect", {
    class: style, x: left * across, y: top * down,
    width: columns * across, height: rows * down,
  }, children);
  return html("figure", {},
    svg("svg", {width: width + 2, height: height + 2, role: "img",
      viewBox: `-1 -1 ${width + 2} ${height + 2}`, "aria-label": caption.join(". ")},
    draw(box)),
    html("figcaption", {}, html("strong", {}, caption[0]), caption[1],
      down !== across && "; not to scale"));
}

function workgroupPicture(name, {tile, sgData, subgroups, owners}) {
  const scale = 280 / Math.max(...tile);
  // A long row is widened until its subgroups' tiles can be told apart.
  const [down, across] = scalesOf(tile, scale).map((own, axis) =>
    Math.max(own, Math.min(8 / sgData[axis], [280, 900][axis] / tile[axis])));
  const [height, width] = [sgData[0] * down, sgData[1] * across];
  const caption = [`${name}: a workgroup's ${shapeText(tile)}`,
    `${plural(subgroups, "subgroup")}, in tiles of ${shapeText(sgData)}`];
  return tilePicture(tile, [down, across], caption, box => owners.map(([id, top, left]) => [
    box(id === 0 ? "chosen" : "other", [top, left], sgData,
      svg("title", {}, `subgroup ${id}`)),
    height >= 12 && width >= 16 &&
      svg("text", {x: left * across + width / 2, y: top * down + height / 2}, id),
  ]));
}

function subgroupPicture({name, sgData, instData}, scale) {
  const origins = [];
  for (let top = 0; top < sgData[0]; top += instData[0])
    for (let left = 0; left < sgData[1]; left += instData[1])
      origins.push([top, left]);
  const caption = [`${name}: subgroup 0's ${shapeText(sgData)}`,
    `${plural(origins.length, "instruction")} of ${shapeText(instData)}`];
  // Each instruction gets a few pixels, as far as there is room.
  const scales = scalesOf(sgData, scale).map((own, axis) =>
    Math.max(own, Math.min(5 / instData[axis], 400 / sgData[axis])));
  return tilePicture(sgData, scales, caption,
    box => origins.map(origin => box("chosen", origin, instData)));
}

function layoutCard(title, layout) {
  if (!layout)
    return card("layout", title,
      note("No picture: the config is partial, or not legal in this release."));
  const {tensors, output, workgroup} = layout;
  if (tensors.length === 0) return null;
  const scale = 170 / Math.max(...tensors.flatMap(tensor => tensor.sgData));
  return card("layout", title,
    html("div", {class: "tiles"},
      workgroup && workgroupPicture(output, workgroup),
      tensors.map(tensor => subgroupPicture(tensor, scale))),
    html("pre", {}, tensors.map(t => `${t.name}: ${t.attribute}`).join("\n")));
}
