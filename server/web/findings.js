// The list of findings. Its filters and its page are in the address, so that Back returns to them.

import { call, fromBytes } from "./api.js";
import { field, h, keepShowing, number, quiet, row, select, show, table, when } from "./dom.js";
import { t } from "./words.js";

const PAGE = 50;

export function risk(finding) {
  const level = finding.risk >= 0.9 ? "high" : finding.risk >= 0.6 ? "medium" : "low";
  return h("span", { class: `risk ${level}` }, Math.round(100 * finding.risk));
}

export function verdictBadge({ state }) {
  const words = { OPEN: t("Open"), ATTACK: t("Attack"), NORMAL: t("Normal") };
  return h("span", { class: `badge ${state.toLowerCase()}` }, words[state]);
}

export function reasonText(reason) {
  const [name, text, detail] = [reason.field, reason.text, reason.detail].map(fromBytes);
  return detail || (name === "message" ? `“${text}”` : `${name} = ${text}`);
}

function findingRow({ finding, verdict }) {
  const address = `#finding?${new URLSearchParams({ id: finding.id })}`;
  const line = row(
    risk(finding),
    when(finding.start),
    h("a", { href: address, id: `row-${finding.sequence}` }, finding.kind),
    finding.source,
    number(finding.count),
    h("span", { class: "clipped" }, finding.result.reasons.map(reasonText).join(" · ")),
    verdictBadge(verdict),
  );
  line.addEventListener("click", () => getSelection().isCollapsed && (location.hash = address));
  return line;
}

// Down and up, or j and k, move between the rows.
function moveBetweenRows(event) {
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (!step || event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const links = [...document.querySelectorAll("#list tbody a")];
  const next = links[links.indexOf(document.activeElement) + step];
  if (!next) return;
  next.focus();
  event.preventDefault();
}
addEventListener("keydown", moveBetweenRows);

export function findingsView(main, caller, place) {
  const chosen = { verdict: "OPEN", order: "RISKIEST_FIRST", hours: "", source: "", kind: "", ...Object.fromEntries(place) };
  const inputs = {
    source: h("input", { id: "source", value: chosen.source }),
    kind: h("input", { id: "kind", value: chosen.kind }),
    verdict: select("verdict", [["OPEN", t("Open")], ["ATTACK", t("Attack")], ["NORMAL", t("Normal")], ["", t("Any")]], chosen.verdict),
    hours: select("hours", [["", t("Any")], ["1", t("The last hour")], ["24", t("The last day")], ["168", t("The last week")]], chosen.hours),
    order: select("order", [["RISKIEST_FIRST", t("Riskiest first")], ["LATEST_FIRST", t("Latest first")]], chosen.order),
  };
  const address = (page = "") => `#findings?${new URLSearchParams({ ...chosen, page })}`;
  const list = h("div", { id: "list" });

  const draw = keepShowing(list, ({ entries, next, total, survey, chosen: { source, kind, hours, verdict, page } }) => {
    if (entries.length === 0 && !page) {
      if (survey.initial && survey.running) {
        return quiet(t("The server is still learning what is normal, so nothing alerts yet."), " ", h("a", { href: "#status" }, t("Status")));
      }
      return quiet(source || kind || hours || verdict !== "OPEN" ? t("No findings match.") : t("There are no open findings. New ones appear here as they are made."));
    }
    return [
      table([t("Risk"), t("Scored"), t("Kind"), t("Source"), t("Events"), t("Why"), t("Verdict")], entries.map(findingRow)),
      h("p", { class: "bar" },
        h("span", { class: "quiet" }, t("{0} in all", number(total))),
        page && h("a", { id: "first-page", href: address() }, t("First page")),
        next && h("a", { id: "next-page", href: address(next) }, t("Next page"))),
    ];
  });

  async function refresh() {
    const asked = address(chosen.page);
    const since = chosen.hours ? new Date(Date.now() - 3_600_000 * chosen.hours).toISOString() : undefined;
    const filter = { source: chosen.source, kind: chosen.kind, verdict: chosen.verdict || undefined, since };
    const found = await call("list_findings", { filter, order: chosen.order, limit: PAGE, page: chosen.page });
    const { initial, running } = found.entries.length === 0 ? await call("get_survey") : {};
    if (asked === address(chosen.page)) draw({ ...found, survey: { initial, running }, chosen });
  }

  function filter(event) {
    event.preventDefault();
    for (const [name, input] of Object.entries(inputs)) chosen[name] = input.value.trim();
    chosen.page = "";
    history.replaceState(null, "", address());
    sessionStorage.setItem("list", address());
    refresh().catch(() => {}); // The next regular refresh reports it.
  }

  sessionStorage.setItem("list", address(chosen.page));
  show(
    main,
    h("h1", {}, t("Findings")),
    h("form", { class: "bar", role: "search", onchange: filter, onsubmit: filter },
      field(t("Source"), inputs.source),
      field(t("Kind"), inputs.kind),
      field(t("Verdict"), inputs.verdict),
      field(t("Scored"), inputs.hours),
      field(t("Order"), inputs.order)),
    list,
  );
  return refresh;
}
