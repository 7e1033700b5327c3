#include "server/scoring/wire_request.h"

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "engine/base/random.h"
#include "google/protobuf/stubs/logging.h"
#include "google/protobuf/wrappers.pb.h"
#include "server/base/time.h"
#include "server/base/wire_event.h"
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
  WireRequest request;
  ASSERT_OK(request.Read(bytes));
  EXPECT_EQ(request.size(), kMaxRequestEvents);
}

TEST(WireRequestTest, RefusesTooManyOfAnything) {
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
    WireRequest request;
    EXPECT_THAT(request.Read(bytes), FailsWith(absl::StatusCode::kInvalidArgument, cause));
    EXPECT_LE(request.size(), kMaxRequestEvents);
  }
}

TEST(WireRequestTest, ALargeRequestThatIsCutShortIsMalformed) {
  const std::string event = Wrapped(1, Wrapped(3, Wrapped(1, "name") + Wrapped(2, "value")));
  const std::string whole = Repeated(event, 3000);
  for (size_t cut = 1; cut < event.size(); ++cut) {
    WireRequest request;
    EXPECT_THAT(request.Read(whole.substr(0, whole.size() - cut)),
                FailsWith(absl::StatusCode::kInvalidArgument, "not a valid"));
  }
}

TEST(WireRequestTest, ReadsDamagedRequestsAsProtobufDoes) {
  v1::ScoreRequest whole;
  whole.set_history_scope(300);
  whole.set_explain(true);
  for (const char* text : {"pump 登录", "valve"}) {
    v1::Event& event = *whole.add_events();
    event.set_text(text);
    event.set_source("plc");
    event.mutable_time()->set_seconds(1'700'000'000);
    event.mutable_time()->set_nanos(5000);
    event.add_fields()->set_name("level");
    event.add_fields()->set_value("7");
  }
  const google::protobuf::LogSilencer quiet;
  Random random(1);
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string bytes = whole.SerializeAsString();
    bytes[random.Below(bytes.size())] = static_cast<char>(random.Below(trial % 2 == 0 ? 48 : 256));
    WireRequest request;
    v1::ScoreRequest parsed;
    if (!request.Read(bytes).ok()) continue;
    ++accepted;
    ASSERT_TRUE(parsed.ParseFromString(bytes)) << trial;
    ASSERT_EQ(request.size(), parsed.events_size());
    EXPECT_EQ(request.history_scope, parsed.history_scope());
    EXPECT_EQ(request.explain, parsed.explain());
    for (int index = 0; const v1::Event& event : parsed.events()) {
      Record want;
      if (!event.source().empty()) want.Add("source", event.source());
      if (event.has_time()) want.set_time_micros(absl::ToUnixMicros(FromTimestamp(event.time())));
      for (const auto& field : event.fields()) want.Add(field.name(), field.value());
      if (event.line_case() != v1::Event::LINE_NOT_SET) {
        want.Add("message", event.message() + event.text());
      }
      Record got;
      ToRecord(request.events[index++], {}, got);
      ASSERT_TRUE(got == want) << trial;
    }
  }
  EXPECT_THAT(accepted, testing::AllOf(testing::Gt(1000), testing::Lt(4500)));
}

TEST(WireResultTest, EachFormatHasItsNameInTheApi) {
  EXPECT_EQ(v1::ScoreResult::Format_MAX, formats::kAll.size());
  for (const absl::string_view format : formats::kAll) {
    EXPECT_EQ(v1::ScoreResult::Format_Name(WireFormat(format)), absl::AsciiStrToUpper(format));
  }
}

}  // namespace
}  // namespace sparsecore
