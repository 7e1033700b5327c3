// One finding: why it was made, what its source sent around it, and the analyst's verdict.

import { call, fromBytes, toBytes } from "./api.js";
import { action, button, facts, field, h, keepShowing, number, quiet, section, select, show, tell, when } from "./dom.js";
import { reasonText, risk, verdictBadge } from "./findings.js";
import { plot } from "./plot.js";
import { t } from "./words.js";

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

// Where a reason stands in a line: next to its field's name if it can be found there, or else as a
// word of its own.
function placesOf(reason, line) {
  const [name, text] = [reason.field, reason.text].map(fromBytes);
  if (!text) return [];
  const value = `(?:${escaped(text)}|${escaped(JSON.stringify(text).slice(1, -1))})`;
  const key = escaped(name.split(".").at(-1));
  for (const pattern of [`(?<=\\b${key}"?\\s*[:=]\\s*"?)${value}`, `(?<![a-z0-9])${value}(?![a-z0-9])`, value]) {
    const places = [...line.matchAll(new RegExp(pattern, "gi"))].map((found) => [found.index, found.index + found[0].length]);
    if (places.length > 0) return places;
  }
  return [];
}

function marked(line, reasons) {
  const parts = [];
  let done = 0;
  for (const [begin, end] of reasons.flatMap((reason) => placesOf(reason, line)).sort((a, b) => a[0] - b[0])) {
    if (end <= done) continue;
    parts.push(line.slice(done, begin), h("mark", {}, line.slice(Math.max(begin, done), end)));
    done = end;
  }
  return [parts, line.slice(done)];
}

function lines(id, events, { result }) {
  if (events.length === 0) return quiet(t("These events are no longer kept."));
  return h("ol", { id, class: "lines" }, events.map((event) =>
    h("li", { class: event.id === result.id ? "chief" : event.alert && "alert" },
      when(event.time, { precise: true }),
      h("span", { class: "flag" }, event.id === result.id ? t("this alert") : event.alert && t("alert")),
      h("code", {}, event.alert ? marked(event.text, result.reasons) : event.text))));
}

function endpoint(address, port) {
  return [address.includes(":") && port ? `[${address}]` : address, port].filter(Boolean).join(":");
}

function evidence({ finding, events }) {
  const { result, parties } = finding;
  const about = facts([
    [t("Scored"), [when(finding.start), Date.parse(finding.end) - Date.parse(finding.start) >= 1000 && [" – ", when(finding.end)]]],
    [t("Event time"), finding.eventTime && when(finding.eventTime)],
    [t("Events"), result.id && number(finding.count)],
    [t("Detector"), result.detector],
    [t("From"), parties && endpoint(parties.sourceIp, parties.sourcePort)],
    [t("To"), parties && endpoint(parties.destinationIp, parties.destinationPort)],
    [t("User"), parties?.user],
    [t("Host"), parties?.host],
    [t("Replica"), finding.replica],
    [t("Version"), result.modelVersion],
  ]);
  return [
    h("div", { class: "columns" },
      section(t("Why"),
        finding.original && h("code", { id: "original" }, marked(finding.original, result.reasons)),
        h("ul", { id: "reasons" }, result.reasons.map((reason) => h("li", {}, reasonText(reason)))),
        h("div", { id: "about" }, about)),
      finding.gauge && section(t("Against what is usual"), plot(finding, events?.context ?? []))),
    events ? surroundings(finding, events) : quiet(t("Its events are on a replica that does not answer.")),
  ];
}

function surroundings(finding, events) {
  return [
    finding.result.id && section(t("What this source sent before and after"), lines("context", events.context, finding)),
    finding.count > 1 && section(
      finding.count > events.alerts.length && events.alerts.length > 0 ? t("{0} of its {1} alerts", events.alerts.length, number(finding.count)) : t("Its alerts"),
      lines("alerts", events.alerts, finding)),
  ];
}

function verdictForm(finding, knownAttacks, refresh) {
  const name = h("input", { id: "attack-name", list: "attacks", required: true, maxlength: 64, value: finding.kind === "novel" ? "" : finding.kind });
  async function label(text) {
    await call("submit_feedback", { events: [{ scoredId: finding.id, label: toBytes(text) }] });
    await refresh();
    document.getElementById("to-learning")?.focus();
  }
  return h("form", { class: "bar", onsubmit: action(() => label(name.value.trim())) },
    field(t("Name of the attack"), name),
    h("datalist", { id: "attacks" }, knownAttacks.map((attack) => h("option", { value: fromBytes(attack) }))),
    h("button", { id: "mark-attack", class: "danger" }, t("It is an attack")),
    button("mark-normal", t("It is normal"), () => label("normal")));
}

function givenVerdict({ verdict, feedbackIds }, caller, refresh) {
  async function reopen() {
    await call("withdraw_feedback", { ids: feedbackIds });
    tell(t("The feedback is withdrawn. If a version has learnt it, roll that back under Learning."));
    await refresh();
    document.getElementById("attack-name")?.focus();
  }
  const what = verdict.state === "ATTACK" ? t("Marked as the attack “{0}”", verdict.label) : t("Marked as normal");
  return h("p", { class: "bar", id: "verdict" },
    h("span", {}, what, " · ", verdict.author && [verdict.author, " · "], verdict.time && when(verdict.time)),
    h("a", { id: "to-learning", href: "#learning" }, t("Go to Learning")),
    caller.may("feedback") && button("reopen", t("Withdraw the verdict"), reopen));
}

function muteForm({ source, kind }) {
  const reason = h("input", { id: "mute-reason", required: true });
  const period = select("mute-period", [["3600", t("{0} h", 1)], ["28800", t("{0} h", 8)], ["86400", t("{0} h", 24)], ["604800", t("{0} days", 7)]], "28800");
  const match = { source: source === "*" ? "" : source, kind };
  async function mute() {
    const added = await call("add_mute", { match, reason: reason.value, seconds: Number(period.value) });
    tell([t("Muted until"), " ", when(added.expires)]);
  }
  return h("details", {},
    h("summary", { id: "mute-open" }, t("Mute “{0}” from {1}", kind, match.source || t("any source"))),
    h("form", { class: "bar", onsubmit: action(mute) },
      field(t("Reason"), reason), field(t("For"), period), h("button", { id: "mute" }, t("Mute"))));
}

export function findingView(main, caller, place) {
  const [title, verdict, mute, body] = [h("h1"), h("div"), h("div"), h("div")];
  let knownAttacks;
  const drawTitle = keepShowing(title, ({ finding, verdict }) =>
    [risk(finding), " ", finding.source ? t("{0} from {1}", finding.kind, finding.source) : finding.kind, " ", verdictBadge(verdict)]);
  const drawVerdict = keepShowing(verdict, (found) => {
    if (found.verdict.state !== "OPEN") return givenVerdict(found, caller, refresh);
    if (!found.finding.result.id) return quiet(t("This finding has no event to learn from."));
    return caller.may("feedback") && verdictForm(found.finding, knownAttacks, refresh);
  });
  const drawMute = keepShowing(mute, (finding) => caller.may("admin") && muteForm(finding));
  const drawBody = keepShowing(body, evidence);

  async function refresh() {
    const { events, ...found } = await call("get_finding", { id: place.get("id") });
    knownAttacks ??= await call("get_model").then(({ model }) => model.attacks, () => []);
    drawTitle(found);
    drawVerdict(found);
    drawMute(found.finding);
    drawBody({ finding: found.finding, events });
  }

  const back = h("a", { id: "back", href: sessionStorage.getItem("list") ?? "#findings" }, "← ", t("Findings"));
  show(main, h("p", {}, back), title, verdict, mute, body);
  return refresh;
}
