#include "server/scoring/wire_request.h"

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/wrappers.pb.h"
#include "server/scoring/batch_scorer.h"
#include "tests/support/status_matchers.h"

namespace sparsecore {
namespace {

std::string Repeated(absl::string_view bytes, size_t times) {
  std::string all;
  for (size_t index = 0; index < times; ++index) absl::StrAppend(&all, bytes);
  return all;
}

// `bytes` as the length-delimited field with this number.
std::string Wrapped(int number, const std::string& bytes) {
  google::protobuf::BytesValue wrapper;
  wrapper.set_value(bytes);
  std::string wire = wrapper.SerializeAsString();
  wire[0] = static_cast<char>(number << 3 | 2);
  return wire;
}

std::string EmptyValue(int number) { return {static_cast<char>(number << 3 | 2), '\0'}; }

TEST(WireRequestTest, TakesARequestAtBothLimits) {
  v1::Event event;
  event.mutable_time()->set_seconds(1);
  event.mutable_time()->set_nanos(1);
  for (int index = 1; index < kMaxRequestFields / kMaxRequestEvents; ++index) {
    v1::Event::Field& field = *event.add_fields();
    field.set_name("a");
    field.set_value("1");
  }
  const std::string bytes = Repeated(Wrapped(1, event.SerializeAsString()), kMaxRequestEvents);
  v1::ScoreRequest request;
  ASSERT_OK(ParseScoreRequest(bytes, request));
  EXPECT_EQ(request.events_size(), kMaxRequestEvents);
}

TEST(WireRequestTest, RefusesTooManyOfAnythingBeforeAllocatingForIt) {
  constexpr size_t kMany = kMaxRequestFields + 3;
  const std::pair<std::string, const char*> floods[] = {
      {Repeated(EmptyValue(1), kMaxRequestEvents + 1), "16384 events"},
      {Wrapped(1, Repeated(EmptyValue(3), kMany)), "1048576 fields"},
      {Wrapped(1, Repeated(EmptyValue(1) + EmptyValue(2), kMany)), "fields"},
      {Repeated(EmptyValue(9), kMany), "fields"},
      {Wrapped(1, Wrapped(3, Repeated(EmptyValue(9), kMany))), "fields"},
      {Wrapped(1, Wrapped(5, Repeated(EmptyValue(9), kMany))), "fields"},
      {"\x4b" + Repeated(EmptyValue(9), kMany) + "\x4c", "not a valid"}};  // A group.
  for (const auto& [bytes, cause] : floods) {
    v1::ScoreRequest request;
    EXPECT_THAT(ParseScoreRequest(bytes, request),
                FailsWith(absl::StatusCode::kInvalidArgument, cause));
    EXPECT_LT(request.SpaceUsedLong(), 1000);
  }
}

TEST(WireRequestTest, ALargeRequestThatIsCutShortIsMalformed) {
  const std::string event = Wrapped(1, Wrapped(3, Wrapped(1, "name") + Wrapped(2, "value")));
  const std::string whole = Repeated(event, 3000);
  for (size_t cut = 1; cut < event.size(); ++cut) {
    v1::ScoreRequest request;
    EXPECT_THAT(ParseScoreRequest(whole.substr(0, whole.size() - cut), request),
                FailsWith(absl::StatusCode::kInvalidArgument, "not a valid"));
  }
}

TEST(WireResultTest, EachFormatHasItsNameInTheApi) {
  EXPECT_EQ(v1::ScoreResult::Format_MAX, formats::kAll.size());
  for (const absl::string_view format : formats::kAll) {
    EXPECT_EQ(v1::ScoreResult::Format_Name(WireFormat(format)), absl::AsciiStrToUpper(format));
  }
}

}  // namespace
}  // namespace sparsecore
