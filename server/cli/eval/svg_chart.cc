#include "server/cli/eval/svg_chart.h"

#include "absl/strings/str_format.h"

namespace sparsecore {
namespace {

// The plot's edges, in a picture of 480 by 320.
constexpr double kPlotLeft = 64;
constexpr double kPlotRight = 456;
constexpr double kPlotTop = 12;
constexpr double kPlotBottom = 272;

double PixelX(double x) { return kPlotLeft + x * (kPlotRight - kPlotLeft); }
double PixelY(double y) { return kPlotBottom - y * (kPlotBottom - kPlotTop); }

}  // namespace

SvgChart::SvgChart(absl::string_view x_title, absl::string_view y_title)
    : body_(absl::StrFormat(R"svg(<text x="%g" y="312" text-anchor="middle">%s</text>)svg"
                            R"svg(<text transform="translate(12 %g) rotate(-90)" )svg"
                            R"svg(text-anchor="middle">%s</text>)svg",
                            PixelX(0.5), x_title, PixelY(0.5), y_title)) {}

void SvgChart::TickX(double x, absl::string_view label) {
  Line({{{x, 0}, {x, 1}}}, "grid");
  absl::StrAppendFormat(&body_, R"(<text x="%.1f" y="%g" text-anchor="middle">%s</text>)",
                        PixelX(x), kPlotBottom + 18, label);
}

void SvgChart::TickY(double y, absl::string_view label) {
  Line({{{0, y}, {1, y}}}, "grid");
  absl::StrAppendFormat(&body_, R"(<text x="%g" y="%.1f" text-anchor="end">%s</text>)",
                        kPlotLeft - 6, PixelY(y) + 4, label);
}

void SvgChart::Line(std::span<const Point> points, absl::string_view style) {
  absl::StrAppendFormat(&body_, R"(<polyline class="%s" points=")", style);
  for (const auto [x, y] : points) {
    absl::StrAppendFormat(&body_, "%.1f,%.1f ", PixelX(x), PixelY(y));
  }
  body_ += R"("/>)";
}

void SvgChart::Bar(double left, double right, double height, absl::string_view style) {
  absl::StrAppendFormat(
      &body_, R"(<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f"/>)", style,
      PixelX(left), PixelY(height), PixelX(right) - PixelX(left), kPlotBottom - PixelY(height));
}

void SvgChart::Dot(Point point, absl::string_view style) {
  absl::StrAppendFormat(&body_, R"(<circle class="%s" cx="%.1f" cy="%.1f" r="5"/>)", style,
                        PixelX(point.x), PixelY(point.y));
}

std::string SvgChart::Finish(absl::string_view description) const {
  return absl::StrFormat(R"(<svg viewBox="0 0 480 320" role="img" aria-label="%s">%s</svg>)",
                         description, body_);
}

}  // namespace sparsecore
