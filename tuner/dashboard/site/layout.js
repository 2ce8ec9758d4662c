// A picture of how the winner's tiles are dealt out.
"use strict";

function shapeText(shape) {
  return shape.join("×");
}

/** A drawing of `shape` elements. `draw` gets a maker of rectangles. */
function tilePicture(shape, scale, caption, draw) {
  const [height, width] = shape.map(size => size * scale);
  const box = (style, [top, left], [rows, columns], ...children) => svg("rect", {
    class: style, x: left * scale, y: top * scale,
    width: columns * scale, height: rows * scale,
  }, children);
  return html("figure", {},
    svg("svg", {width: width + 2, height: height + 2, role: "img",
      viewBox: `-1 -1 ${width + 2} ${height + 2}`, "aria-label": caption.join(". ")},
    draw(box)),
    html("figcaption", {}, html("strong", {}, caption[0]), caption[1]));
}

function workgroupPicture(name, {tile, sgData, subgroups, owners}) {
  const scale = 280 / Math.max(...tile);
  const [height, width] = sgData.map(size => size * scale);
  const caption = [`${name}: a workgroup's ${shapeText(tile)}`,
    `${plural(subgroups, "subgroup")}, in tiles of ${shapeText(sgData)}`];
  return tilePicture(tile, scale, caption, box => owners.map(([id, top, left]) => [
    box(id === 0 ? "chosen" : "other", [top, left], sgData,
      svg("title", {}, `subgroup ${id}`)),
    height >= 12 && width >= 16 &&
      svg("text", {x: left * scale + width / 2, y: top * scale + height / 2}, id),
  ]));
}

function subgroupPicture({name, sgData, instData}, scale) {
  const origins = [];
  for (let top = 0; top < sgData[0]; top += instData[0])
    for (let left = 0; left < sgData[1]; left += instData[1])
      origins.push([top, left]);
  const caption = [`${name}: subgroup 0's ${shapeText(sgData)}`,
    `${plural(origins.length, "instruction")} of ${shapeText(instData)}`];
  return tilePicture(sgData, scale, caption,
    box => origins.map(origin => box("chosen", origin, instData)));
}

function layoutCard({config}, layout) {
  if (!config) return card("layout", "Winner", note("No trial passed."));
  const text = html("pre", {}, formatConfig(config));
  if (!layout)
    return card("layout", "Winner", text,
      note("No picture: the config is partial, or not legal in this release."));
  const {tensors, output, workgroup} = layout;
  const scale = 170 / Math.max(...tensors.flatMap(tensor => tensor.sgData));
  return card("layout", "Winner",
    html("div", {class: "tiles"},
      workgroup && workgroupPicture(output, workgroup),
      tensors.map(tensor => subgroupPicture(tensor, scale))),
    text,
    html("pre", {}, tensors.map(t => `${t.name}: ${t.attribute}`).join("\n")));
}
