// From pending feedback to a live version: the job, the gate's verdict, approval and rollback.

import { call, fromBytes } from "./api.js";
import { button, facts, h, keepShowing, lasting, number, quiet, row, section, show, table, tell, when } from "./dom.js";
import { t } from "./words.js";

const isUnderWay = (job) => job?.state === "QUEUED" || job?.state === "RUNNING";

function stateText(state) {
  return {
    QUEUED: t("Queued"),
    RUNNING: t("Training"),
    PROMOTED: t("Passed the gate and went live"),
    AWAITING_APPROVAL: t("Passed the gate"),
    REFUSED: t("Refused by the gate"),
    OUTDATED: t("Another version went live meanwhile"),
    CANCELLED: t("Cancelled"),
    FAILED: t("Failed"),
    INTERRUPTED: t("Interrupted"),
  }[state];
}

function eventText(fields) {
  const pairs = fields.map((field) => [fromBytes(field.name), fromBytes(field.value)]);
  return pairs.map(([name, value]) => (name === "message" ? value : `${name}=${value}`)).join(" ");
}

function pendingFeedback({ feedback, counts }) {
  const summary = quiet(t("{0} pending, {1} learnt, {2} set aside.", number(counts.pending), number(counts.learnt), number(counts.setAside)));
  if (feedback.length === 0) return [summary, quiet(t("Give a finding a verdict, and its events wait here to be learnt."))];
  const rows = feedback.map((each) =>
    row(fromBytes(each.label), each.author, when(each.created), h("code", { class: "clipped" }, eventText(each.fields))));
  return [summary, h("div", { id: "pending" }, table([t("Label"), t("By"), t("Given"), t("Event")], rows))];
}

function comparison(verdict) {
  const rows = [];
  for (const [pair, attacks, normal] of [
    [verdict.feedback, t("Attacks in the feedback that are caught"), t("Normal feedback that alerts")],
    [verdict.guard, t("Earlier attacks that are caught"), t("Earlier normal events that alert")],
  ]) {
    for (const [title, part, whole] of [[attacks, "caught", "attackEvents"], [normal, "falseAlerts", "normalEvents"]]) {
      if (!(pair?.candidate?.[whole] > 0)) continue;
      rows.push(row(title, ...[pair.live, pair.candidate].map((side) => t("{0} of {1}", number(side[part]), number(side[whole])))));
    }
  }
  return table(["", t("Before"), t("After")], rows);
}

function trafficChange(traffic) {
  if (!traffic) return quiet(t("The server had no sample of recent traffic to try it on."));
  const rows = traffic.templates.map((each) =>
    row(number(each.newlyAlerting), number(each.goingQuiet), h("code", { class: "clipped" }, each.example)));
  return [
    h("p", {}, t("Of {0} recent events that are unlike the feedback, {1} would newly alert and {2} would go quiet.",
      number(traffic.events), number(traffic.newlyAlerting), number(traffic.goingQuiet))),
    rows.length > 0 && table([t("Newly alert"), t("Go quiet"), t("Example")], rows),
  ];
}

function gateReport(verdict) {
  return [comparison(verdict), h("h3", {}, t("What would change in recent traffic")), trafficChange(verdict.traffic)];
}

// To give feedback again makes it pending. What came as whole events is left to its sender.
async function retrySetAside() {
  for (let after = "0"; after; ) {
    const { feedback, next } = await call("list_feedback", { state: "SET_ASIDE", limit: 1000, after });
    const events = feedback.filter((each) => each.scoredId).map(({ scoredId, label }) => ({ scoredId, label }));
    if (events.length > 0) await call("submit_feedback", { events });
    after = next !== "0" && next;
  }
}

function jobReport(job) {
  if (!job) return quiet(t("No job has run yet."));
  const tone = job.verdict?.accepted ? "normal" : isUnderWay(job) ? "open" : "attack";
  return [
    h("p", { id: "job", "data-job": job.id, "data-state": job.state },
      h("span", { class: `badge ${tone}` }, stateText(job.state)), " ",
      t("Job {0}", job.id), " · ", when(job.created), !isUnderWay(job) && [" · ", lasting(job.seconds)]),
    isUnderWay(job) && h("progress", { max: job.steps > 0 && job.steps, value: job.steps > 0 && job.step, "aria-label": t("Training") }),
    !isUnderWay(job) && h("p", { id: "job-reason", lang: "en" }, job.verdict?.reason || job.message),
    job.verdict && gateReport(job.verdict),
  ];
}

export function learningView(main, caller) {
  const body = h("div");
  const change = (name, request, done) => async () => {
    const response = await call(name, request);
    tell(done ? done(response) : "");
    await refresh();
  };
  const nowLive = ({ version }) => t("Version {0} is now live.", version);

  const draw = keepShowing(body, ({ pending, job, live, awaiting, itsVerdict, canRollBack }) => {
    const admin = caller.may("admin");
    return [
      section(t("Versions"),
        h("div", { id: "versions" }, facts([[t("Live"), live || t("None yet")], [t("Waiting for approval"), awaiting || ""]])),
        itsVerdict && job?.version !== awaiting && [h("p", { lang: "en" }, itsVerdict.reason), gateReport(itsVerdict)],
        admin && h("p", { class: "bar" },
          awaiting > 0 && button("approve", t("Approve version {0}", awaiting), change("approve_model", { version: awaiting }, nowLive), "chief"),
          awaiting > 0 && button("reject", t("Reject it"), change("delete_model", { version: awaiting })),
          canRollBack && button("roll-back", t("Roll back"), async () => {
            if (confirm(t("Go back to the version before {0}?", live))) await change("roll_back_model", {}, nowLive)();
          }))),
      section(t("The latest job"), jobReport(job),
        admin && isUnderWay(job) && button("cancel", t("Cancel the job"), change("cancel_job", { id: job.id }))),
      section(t("Pending feedback"),
        admin && pending.feedback.length > 0 && !isUnderWay(job) &&
          button("learn", t("Learn it"), change("start_job", { needsApproval: true }), awaiting ? undefined : "chief"),
        pendingFeedback(pending),
        caller.may("feedback") && pending.counts.setAside > 0 && h("p", { class: "bar" },
          button("retry", t("Make the verdicts that were set aside pending again"), () => retrySetAside().then(refresh)))),
    ];
  });

  async function refresh() {
    const [pending, { jobs }, models, { activations }] = await Promise.all([
      call("list_feedback", { state: "PENDING", limit: 20 }),
      call("list_jobs", { limit: 1 }),
      call("list_models"),
      call("list_activations"),
    ]);
    draw({
      pending,
      job: jobs[0],
      live: models.liveVersion,
      awaiting: models.awaitingVersion,
      itsVerdict: models.models.find((model) => model.version === models.awaitingVersion)?.verdict,
      canRollBack: activations.at(-1)?.rollbackSequence > 0,
    });
  }

  show(main, h("h1", {}, t("Learning")), body);
  return refresh;
}
