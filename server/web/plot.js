// A finding's gauge over the events around it, against its usual range.

import { h, lasting, number, svg } from "./dom.js";
import { t } from "./words.js";

const BOX = { width: 480, height: 190, left: 64, right: 464, top: 24, bottom: 160 };

function nameOf({ kind, field, seconds }) {
  if (kind === "EVENTS") return t("Such events in {0}", lasting(seconds));
  if (kind === "PARTNERS") return t("Different partners in {0}", lasting(seconds));
  return kind === "PORTS" ? t("Different ports in {0}", lasting(seconds)) : field;
}

export function plot({ gauge, result }, context) {
  let points = context
    .filter((event) => Number.isFinite(event.gaugeValue))
    .map((event) => ({ value: event.gaugeValue, chief: event.id === result.id, alert: event.alert }));
  if (!points.some((point) => point.chief)) points = [{ value: gauge.value, chief: true, alert: true }];

  const values = [gauge.usualLow, gauge.usualHigh, ...points.map((point) => point.value)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const y = (value) => (high === low ? (BOX.top + BOX.bottom) / 2 : BOX.bottom - ((value - low) / (high - low)) * (BOX.bottom - BOX.top));
  const x = (index) => BOX.left + ((index + 0.5) / points.length) * (BOX.right - BOX.left);
  // Of marks that would overlap, the first stays.
  const ticks = [gauge.usualHigh, gauge.usualLow, high, low].filter(
    (value, index, all) => all.slice(0, index).every((other) => Math.abs(y(other) - y(value)) > 14));
  const chief = points.findIndex((point) => point.chief);
  const caption = t("{0}: {1}. The usual range is {2} to {3}.", nameOf(gauge), number(gauge.value), number(gauge.usualLow), number(gauge.usualHigh));
  const isUsual = gauge.value >= gauge.usualLow && gauge.value <= gauge.usualHigh;

  return h("figure", {},
    svg("svg", { viewBox: `0 0 ${BOX.width} ${BOX.height}`, role: "img", "aria-labelledby": "caption" },
      svg("rect", { class: "usual", x: BOX.left, width: BOX.right - BOX.left, y: y(gauge.usualHigh) - 1, height: y(gauge.usualLow) - y(gauge.usualHigh) + 2 }),
      ticks.map((value) => svg("text", { x: BOX.left - 8, y: y(value) + 4, "text-anchor": "end" }, number(value))),
      svg("polyline", { points: points.map((point, index) => `${x(index)},${y(point.value)}`).join(" ") }),
      points.map((point, index) =>
        svg("circle", { cx: x(index), cy: y(point.value), r: point.chief ? 6 : 3, class: point.alert && "alert" }, svg("title", {}, number(point.value)))),
      svg("text", { x: Math.min(x(chief), BOX.right - 24), y: BOX.height - 8, "text-anchor": "middle" }, t("this alert"))),
    h("figcaption", { id: "caption" }, caption, isUsual && ` ${t("So the alert has another cause.")}`));
}
