// Figures and names, as every view shows them.
"use strict";

const NOTHING = "–";
const threeDigits = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});
const fourDigits = new Intl.NumberFormat("en", {maximumSignificantDigits: 4});

function formatTime(us, digits = threeDigits) {
  if (us >= 1e6) return `${digits.format(us / 1e6)} s`;
  if (us >= 1e3) return `${digits.format(us / 1e3)} ms`;
  return `${digits.format(us)} µs`;
}

function formatChange(change) {
  const size = Math.abs(100 * change).toFixed(1);
  if (Number(size) === 0) return "0.0%";
  return `${change < 0 ? "−" : "+"}${size}%`;
}

function formatRate(perSecond, unit) {
  const [scale, prefix] = [[1e12, "T"], [1e9, "G"]]
    .find(([least]) => perSecond >= least) ?? [1e6, "M"];
  return `${threeDigits.format(perSecond / scale)} ${prefix}${unit}/s`;
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function operationUnit(work) {
  return work.integer ? "OP" : "FLOP";
}

function speedOf({work, timeUs}) {
  return work && timeUs ? work.operations / timeUs * 1e6 : null;
}

function formatSpeed(row) {
  const {work, timeUs} = row;
  if (!work || !timeUs) return null;
  // Below one operation a byte, a kernel is judged by the data that it moves.
  return work.operations < work.bytes
    ? formatRate(work.bytes / timeUs * 1e6, "B")
    : formatRate(speedOf(row), operationUnit(work));
}

/** The share of whichever peak limits the problem, and that peak's name. */
function peakOf({work, timeUs}) {
  if (!work?.peakOps || !timeUs) return null;
  const compute = work.operations / work.peakOps;
  const memory = work.bytes / work.peakBytes;
  return {
    share: Math.max(compute, memory) / timeUs * 1e6,
    limit: compute >= memory ? "compute" : "memory",
  };
}

function marked(row, text) {
  return row.source === "estimated" ? `≈ ${text}` : text;
}

/** Every figure goes through here, so that none hides its source. */
function figure(row, text) {
  if (text == null) return html("span", {class: "muted"}, NOTHING);
  return html("span", {class: `figure ${row.source}`}, marked(row, text));
}

function timeFigure(row, us) {
  return figure(row, us ? formatTime(us) : null);
}

function changeFigure(row, change) {
  return figure(row, change == null ? null : formatChange(change));
}

function sourceBadge(row) {
  const text = row.deviceKind === "cpu" ? "measured on CPU" : row.source;
  return html("span", {class: `badge source ${row.source}`}, text);
}

function verdictBadge(verdict) {
  return html("span", {class: `badge ${verdict}`}, verdict);
}

function placeOf(row) {
  return `${row.target} · ${row.device} · ${row.cache}`;
}

function problemLink(row) {
  return html("a", {href: linkTo({view: "problem", id: row.id})}, row.problem);
}

function formatConfig(config) {
  const pairs = Object.entries(config).map(([knob, v]) => `${knob}: ${v}`);
  return `{${pairs.join(", ")}}`;
}

/** The tiles that say the most about a config, or else all of it. */
function summarizeConfig(config) {
  const tile = prefix => Object.keys(config)
    .filter(knob => knob.length === prefix.length + 1 && knob.startsWith(prefix))
    .map(knob => config[knob]).join("×");
  const parts = [["wg", tile("wg_")], ["sg", tile("sg_")], ["k", config.k_tile]]
    .filter(([, value]) => value).map(part => part.join("\u00a0"));
  return parts.length ? parts : [formatConfig(config)];
}

function causeList(causes) {
  return causes.length > 0 &&
    html("ul", {class: "causes"}, causes.map(cause => html("li", {}, cause)));
}

function formatSince({since, kind}) {
  return since == null ? null :
    `${kind === "drift" ? "drifting since" : "since"} ${since}`;
}
