// What the server is hearing, how far it has got with learning what is normal, its budget and its mutes.

import { call } from "./api.js";
import { button, facts, h, keepShowing, lasting, number, quiet, row, section, show, table, when } from "./dom.js";
import { t } from "./words.js";

const FAILED_PRECONDITION = 9;
const NOT_FOUND = 5;

function sourcesReport({ eventsPerSecond, sources, regularSources }) {
  const rows = regularSources.map(({ name, silentSeconds, limitSeconds }) =>
    row(name, lasting(silentSeconds), lasting(limitSeconds),
      silentSeconds > limitSeconds ? h("span", { class: "badge attack" }, t("Silent")) : h("span", { class: "badge normal" }, t("Sending"))));
  return [
    facts([[t("Events a second"), number(eventsPerSecond)], [t("Sources heard"), number(sources)]]),
    rows.length > 0
      ? table([t("Source"), t("Quiet for"), t("Counts as silent after"), t("State")], rows)
      : quiet(t("A source is listed here once it has sent regularly for a few minutes.")),
  ];
}

function surveyReport(survey) {
  const current = survey.running ? survey : survey.newKinds?.running && survey.newKinds;
  const held = survey.heldEvents > 0 && h("p", {}, t("{0} events that alerted meanwhile are held back, and are not learnt.", number(survey.heldEvents)));
  if (!current) return [quiet(t("It is not under way. The live version knows what is normal.")), held];
  return [
    current !== survey && h("p", {}, t("It is learning kinds of log that are new to it.")),
    h("progress", { value: current.progress, "aria-label": t("Learning what is normal") }),
    h("p", {}, t("{0}% done: {1} of {2}, and {3} events.", Math.floor(100 * current.progress), lasting(current.secondsDone), lasting(current.secondsWanted), number(current.eventsSeen))),
    survey.initial && quiet(t("Nothing alerts until it is done.")),
    held,
  ];
}

function budgetReport(report) {
  if (!report) return quiet(t("There is no model yet."));
  return facts([
    [t("Live version"), report.modelVersion || t("None yet")],
    [t("False findings a day, at most"), report.findingsPerDay !== undefined && number(report.findingsPerDay)],
    [t("False alerts per million, allowed"), report.budget?.total !== undefined ? number(report.budget.total) : t("Not set")],
    [t("False alerts per million, expected"), number(report.scoreFalseAlerts + report.noveltyFalseAlerts)],
    [t("Known attacks caught"), report.guardRecall !== undefined && `${number(100 * report.guardRecall)}%`],
  ]);
}

function mutesReport(mutes, remove) {
  if (mutes.length === 0) return quiet(t("Nothing is muted."));
  const rows = mutes.map(({ id, match, expires, muted, author, reason }) =>
    row(match.source, [match.kind, match.field && `${match.field}=${match.value}`].filter(Boolean).join(" "), when(expires), number(muted), author, reason,
      remove && button(`unmute-${id}`, t("End it"), () => remove(id))));
  return table([t("Source"), t("Kind"), t("Until"), t("Held back"), t("By"), t("Reason"), ""], rows);
}

export function statusView(main, caller) {
  const parts = { survey: h("div"), budget: h("div"), mutes: h("div"), sources: h("div") };
  const remove = caller.may("admin") && ((id) => call("remove_mute", { id }).then(refresh));
  const draws = [
    keepShowing(parts.survey, surveyReport),
    keepShowing(parts.budget, budgetReport),
    keepShowing(parts.mutes, ({ mutes }) => mutesReport(mutes, remove)),
    keepShowing(parts.sources, sourcesReport),
  ];

  async function refresh() {
    const budget = call("get_budget").catch((error) => {
      if (error.code !== FAILED_PRECONDITION && error.code !== NOT_FOUND) throw error;
      return null;
    });
    const answers = await Promise.all([call("get_survey"), budget, call("list_mutes"), call("get_traffic")]);
    answers.forEach((answer, index) => draws[index](answer));
  }

  show(
    main,
    h("h1", {}, t("Status")),
    h("div", { class: "columns" }, section(t("Learning what is normal"), parts.survey), section(t("Budget"), parts.budget)),
    section(t("Mutes"), parts.mutes),
    section(t("Sources"), parts.sources),
  );
  return refresh;
}
