// The top of the overview: what is broken or slower, as `xetune regress` says.
"use strict";

const VERDICTS = ["broken", "regressed", "improved", "new", "unchanged"];
const SHOWN_ALARMS = 5;

function isAlarm({verdict}) {
  return verdict === "broken" || verdict === "regressed";
}

/** The worst is least. */
function severityOf({verdict, since, change}) {
  const size = since == null ? 0 : Math.abs(change ?? 0);
  return VERDICTS.indexOf(verdict) - size / (1 + size);
}

/** The configs that a row's series timed last, with their findings. */
function currentConfigs(row) {
  return row.finding?.current ? [row, ...row.others] : row.others;
}

/** Says so if a finding is from another label than the newest. */
function lastTimed(site, {label}) {
  return label === site.labels.at(-1).name ? null : `last timed at ${label}`;
}

function alarmItem(site, {row, config, finding}) {
  const remarks = [formatSince(finding), lastTimed(site, finding), placeOf(row)];
  if (config !== row.config)
    remarks.push(`${summarizeConfig(config).join(", ")}, which is not the winner`);
  return html("li", {},
    html("div", {class: "headline"},
      verdictBadge(finding.verdict), problemLink(row, config),
      finding.change != null && html("strong", {}, changeFigure(row, finding.change)),
      html("span", {class: "muted"}, remarks.filter(Boolean).join(" · ")),
      sourceBadge(row)),
    causeList(finding.causes));
}

function alarmsCard(site) {
  if (site.labels.length === 0)
    return card("alarms", "No history yet",
      note("Run xetune bench --label NAME to start one."));
  const {name, recorded} = site.labels.at(-1);
  const items = site.rows
    .flatMap(row => currentConfigs(row).map(({config, finding}) => ({row, config, finding})))
    .filter(({finding}) => isAlarm(finding))
    .sort((a, b) => severityOf(a.finding) - severityOf(b.finding))
    .map(alarm => alarmItem(site, alarm));
  const rest = items.slice(SHOWN_ALARMS);
  const isPartial = site.covered < site.total;
  const title = items.length ? plural(items.length, "regression") :
    isPartial ? "No known regressions" : "No regressions";
  const section = card("alarms", `${title} at ${name}`,
    html("p", {class: "coverage muted"},
      `This label covers ${site.covered} of ${site.total} series, and was recorded ` +
      `${formatDate(recorded)}.`,
      isPartial && " The others keep the verdict of their last run, if they have one."),
    html("ul", {}, items.slice(0, SHOWN_ALARMS)),
    rest.length > 0 && html("details", {},
      html("summary", {}, `${rest.length} more`), html("ul", {}, rest)));
  section.classList.add(items.length ? "bad" : isPartial ? "partial" : "good");
  return section;
}
