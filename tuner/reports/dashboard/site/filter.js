// The filter box. A word must match a whole term, so that f16 is not bf16 and
// m=128 is not m=1280.
"use strict";

function wordsOf(text) {
  return text.toLowerCase().replaceAll("×", "x")
    .replace(/\s*=\s*|:\s+/g, "=").replace(/(?<=\d)\s*[x*]\s*(?=\d)/g, "x")
    .split(/(?:[\s{}]|,(?!\d))+/).filter(Boolean);
}

/** `more` are the words that a view adds, such as verdicts. */
function termsOf(row, more) {
  const problem = wordsOf(row.problem);
  const sizes = problem.flatMap(word =>
    word.match(/^(?!hash=)\w+=(\d+(?:[x+]\d+)*)$/)?.[1].split(/[x+]/) ?? []);
  const whole = [
    ...problem, ...problem.flatMap(word => word.split("+")), ...sizes,
    ...problem.filter(word => /^(b?f|i)\d\w*$/.test(word)).map(type => `dtype=${type}`),
    ...["kernel", "target", "device", "cache", "compiler", "source"].flatMap(key =>
      [row[key], `${key}=${row[key]}`]),
    row.hardware, row.deviceId,
    ...(row.rows ?? [row]).flatMap(({config}) => Object.entries(config ?? {}))
      .map(([knob, value]) => `${knob}=${value}`),
    ...(row.rows ?? []).map(({size}) => `${row.sizeName}=${size}`),
    ...[...row.names, ...more].filter(Boolean).flatMap(wordsOf),
  ].map(term => term.toLowerCase());
  const parts = wordsOf(`${row.problem} ${row.device} ${row.sourceText}`)
    .flatMap(word => [word, ...word.split(/[^\p{L}\p{N}]+/u)]);
  return {whole, parts, sizes: `x${sizes.join("x")}x`};
}

/** Ways to read a word, the strictest first. */
function readingsOf(word) {
  if (/^\d+(x\d+)+$/.test(word)) return [({sizes}) => sizes.includes(`x${word}x`)];
  const exact = ({whole}) => whole.includes(word);
  // These mean one thing, even where no row has it.
  if (/=\d+$|^([cg]pu|b?f16|f32)$/.test(word)) return [exact, ({whole}) =>
    /^b?f\d+$/.test(word) && whole.includes(`out=${word}`)];
  const part = ({parts}) => parts.includes(word);
  if (/^\d+$/.test(word)) return [exact, part];
  return [exact, part, ({whole, parts}) => [...whole, ...parts].some(term =>
    /\d/.test(word) ? term.startsWith(word) : term.includes(word))];
}

/** Returns a function from the box's text to the items that match all its words.
 * Each word is read in the strictest way that matches any item at all. */
function textFilter(items, termsOfItem) {
  let terms = null;
  return (text = "") => {
    const words = wordsOf(text).map(word => word.replace(/^regressions?$/, "regressed"));
    if (words.length === 0) return [...items];
    terms ??= items.map(termsOfItem);
    const tests = words.map(word => readingsOf(word).find(test => terms.some(test)));
    return items.filter((item, i) => tests.every(test => test?.(terms[i])));
  };
}

function searchBox(value, choose) {
  return html("label", {class: "grow"}, html("span", {}, "Filter"),
    html("input", {
      type: "search", name: "q", value,
      placeholder: "such as: q_proj, k=4096 bf16, 2048x4096x4096, gpu or regressed",
      input: event => choose(event.target.value),
    }));
}
