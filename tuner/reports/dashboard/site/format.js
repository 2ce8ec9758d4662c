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

function capitalized(text) {
  return text[0].toUpperCase() + text.slice(1);
}

function operationUnit(work) {
  return work.integer ? "OP" : "FLOP";
}

function speedOf({work, timeUs}) {
  return work && timeUs ? work.operations / timeUs * 1e6 : null;
}

/** What the Speed column shows, per second. */
function rateOf(row) {
  const {work, timeUs} = row;
  if (!work || !timeUs) return null;
  // With a few operations a byte, a kernel is judged by the data that it moves.
  return work.operations < 4 * work.bytes ?
    {value: work.bytes / timeUs * 1e6, unit: "B"} :
    {value: speedOf(row), unit: operationUnit(work)};
}

function formatSpeed(row) {
  const rate = rateOf(row);
  return rate && formatRate(rate.value, rate.unit);
}

function formatDate(recorded) {
  return `${recorded.slice(0, 10)} ${recorded.slice(11, 16)} UTC`;
}

/** Cuts long labels down to the part in which they differ. */
function shortenLabels(labels, room = 16) {
  const long = [...new Set(labels)].filter(label => label.length > room);
  const shortest = Math.min(...long.map(label => label.length));
  const shared = letterAt => {
    let count = 0;
    while (long.length > 1 && count < shortest &&
      long.every(label => letterAt(label, count) === letterAt(long[0], count))) ++count;
    return count;
  };
  const [head, tail] = [shared((label, i) => label[i]), shared((label, i) => label.at(-1 - i))];
  const cut = (label, length) => {
    if (label.length <= length) return label;
    const end = Math.max(length, Math.min(label.length - tail, head + length));
    const begin = end - length;
    return `${begin > 0 ? "…" : ""}${label.slice(begin, end)}${end < label.length ? "…" : ""}`;
  };
  let length = room;
  while (new Set(long.map(label => cut(label, length))).size < long.length) ++length;
  return labels.map(label => cut(label, length));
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
  return html("span", {class: `figure ${sourceClass(row)}`}, marked(row, text));
}

function timeFigure(row, us) {
  return figure(row, us ? formatTime(us) : null);
}

function changeFigure(row, change) {
  return figure(row, change == null ? null : formatChange(change));
}

/** Whether the time is of other hardware than the target, such as a CPU. */
function isElsewhere(row) {
  return row.hardware !== "gpu" && row.hardware !== "model";
}

/** The style of everything that shows a row's times. */
function sourceClass(row) {
  return isElsewhere(row) ? `${row.source} elsewhere` : row.source;
}

/** For an axis or a sentence, as in "CPU time". */
function quantity(row, noun) {
  if (row.hardware === "cpu") return `CPU ${noun}`;
  return isElsewhere(row) ? `${noun} ${row.sourceText}` : `${row.source} ${noun}`;
}

function sourceBadge(row) {
  return html("span", {class: `badge source ${sourceClass(row)}`}, row.sourceText);
}

/** Where a row's time comes from. */
function originOf({finding, timeUs}) {
  if (finding) return `bench at ${finding.label}`;
  return timeUs ? "tuning" : null;
}

function verdictBadge(verdict) {
  return html("span", {class: `badge ${verdict}`}, verdict);
}

/** Two devices may have one name, and then their ids tell them apart. */
function nameDevices(rows) {
  const ids = new Map();
  for (const {device, deviceId} of rows)
    ids.set(device, (ids.get(device) ?? new Set()).add(deviceId));
  for (const row of rows)
    row.deviceName = ids.get(row.device).size > 1 && row.deviceId ?
      `${row.device} (${row.deviceId})` : row.device;
}

function placeOf(row) {
  const compiler = row.compiler === "builtin" ? "" : ` · ${row.compiler}`;
  return `${row.target} · ${row.deviceName} · ${row.cache}${compiler}`;
}

/** Each stays whole at the end of a line. */
function listOfNames(names) {
  return names.map((name, i) => [i > 0 && ", ", html("span", {class: "name"}, name)]);
}

function titleOf({names, problem}) {
  return names.length ? `${names.join(", ")}: ${problem}` : problem;
}

/** Opens at the history of `config`, and for a size of a range, at that size. */
function problemLink(row, config = row.config) {
  const view = {view: "problem", id: row.range ?? row.id, size: row.range && row.size,
    config: config !== row.config && formatConfig(config)};
  return html("a", {href: linkTo(view)},
    row.names.length > 0 && [html("strong", {}, listOfNames(row.names)), ": "], row.problem);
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

function findingSummary(row, finding) {
  return [finding.change != null && changeFigure(row, finding.change), " ",
    verdictBadge(finding.verdict), html("small", {}, formatSince(finding))];
}

function formatSince({since, kind}) {
  return since == null ? null :
    `${kind === "drift" ? "drifting since" : "since"} ${since}`;
}
