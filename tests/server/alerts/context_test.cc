// What a finding knows beside its alert: who is in it, and what its source sent around it.

#include <map>
#include <string>
#include <vector>

#include "engine/base/random.h"
#include "engine/events/parser/event_parser.h"
#include "engine/features/tokenised_event.h"
#include "engine/features/value_names.h"
#include "gmock/gmock.h"
#include "server/alerts/ecs.h"
#include "server/alerts/event_ring.h"
#include "server/alerts/parties.h"
#include "server/base/json.h"
#include "tests/support/status_matchers.h"

namespace sparsecore {
namespace {

// The ECS fields that name the parties to `line`.
Json PartiesTo(const std::string& line, const ParserSettings& settings = {}) {
  Record record;
  record.Add(kRawLineField, line);
  Event event;
  EXPECT_OK(EventParser().Parse(record, settings, event));
  TokenisedEvent tokenised;
  tokenised.Read(event, settings);
  Record fields = event.fields;
  const Record values = NamedValues(event, tokenised);
  for (size_t i = 0; i < values.size(); ++i) fields.Add(values[i].name, values[i].value);
  v1::Finding finding;
  *finding.mutable_parties() = FindParties(fields, {event.source_origin.field, event.source});
  const Json ecs = Json::parse(EcsJson(finding));
  Json parties = Json::object();
  for (const char* set : {"source", "destination", "user", "host", "related"}) {
    if (ecs.contains(set)) parties[set] = ecs[set];
  }
  return parties;
}

TEST(PartiesTest, AreFoundInEachFormatAndOnlyIfTheyAreWhatTheirNamesSay) {
  const std::pair<const char*, const char*> cases[] = {
      {"<34>Oct 11 22:14:15 hmi1 sshd[1]: Failed password for invalid user admin from 10.2.1.58 "
       "port 4001 ssh2",
       R"({"source":{"ip":"10.2.1.58","port":4001},"user":{"name":"admin"},"host":{"name":"hmi1"},
           "related":{"ip":["10.2.1.58"],"user":["admin"],"hosts":["hmi1"]}})"},
      {"CEF:0|a|b|1|2|n|3|src=10.0.0.1 dst=10.0.0.2 spt=1 dpt=502 suser=bob duser=eve dvchost=fw1",
       R"({"source":{"ip":"10.0.0.1","port":1},"destination":{"ip":"10.0.0.2","port":502},"user":{"name":"bob"},
           "host":{"name":"fw1"},"related":{"ip":["10.0.0.1","10.0.0.2"],"user":["bob","eve"],"hosts":["fw1"]}})"},
      {R"({"ts":1700000000.1,"uid":"C1","id.orig_h":"fe80::1","id.orig_p":5,"id.resp_h":"10.0.0.2","id.resp_p":502})",
       R"({"source":{"ip":"fe80::1","port":5},"destination":{"ip":"10.0.0.2","port":502},"related":{"ip":["10.0.0.2","fe80::1"]}})"},
      {R"({"host":{"name":"h1"},"flow":{"Src IP":"10.0.0.1"},"user":{"name":"李"},"url":{"host":"w.example"}})",
       R"({"source":{"ip":"10.0.0.1"},"user":{"name":"李"},"host":{"name":"h1"},
           "related":{"ip":["10.0.0.1"],"user":["李"],"hosts":["h1","w.example"]}})"},
      {"Deny tcp src outside:10.0.0.1/33 dst inside:10.0.0.2/80 by 10.0.0.3",
       R"({"source":{"ip":"10.0.0.1","port":33},"destination":{"ip":"10.0.0.2","port":80},
           "related":{"ip":["10.0.0.1","10.0.0.2","10.0.0.3"]}})"},
      {R"({"source":"tank2/FIC","src_ip":"10.0.0.256","dst_ip":"<b>","dst_port":65536,"user":"-"})",
       "{}"},
      {"Failed password for x from 6.6.6.6 port 1 from 10.0.0.1 port 22",
       R"({"source":{"ip":"10.0.0.1","port":22},"user":{"name":"x"},"related":{"ip":["6.6.6.6","10.0.0.1"],"user":["x"]}})"},
      {R"({"sip":"10.0.0.1","dst":{"addr":"10.0.0.2"},"user":1001})",
       R"({"source":{"ip":"10.0.0.1"},"destination":{"ip":"10.0.0.2"},"user":{"name":"1001"},
           "related":{"ip":["10.0.0.1","10.0.0.2"],"user":["1001"]}})"},
      {"moved from 12:30:00 to 13:00:00", "{}"}};
  for (const auto& [line, expected] : cases) {
    EXPECT_EQ(PartiesTo(line), Json::parse(expected)) << line;
  }

  ParserSettings settings;
  settings.source_field = "src_ip";
  EXPECT_EQ(PartiesTo(R"({"src_ip":"10.0.0.1","a":1})", settings)["source"]["ip"], "10.0.0.1");
}

TEST(EventRingTest, GivesASourcesNeighbouringEventsHoweverSeldomItSends) {
  Random random(1);
  EventRing ring(200'000, 7);
  std::map<uint64_t, std::vector<uint64_t>> sent;
  const auto sequences = [](const ScoredBatch& batch) {
    std::vector<uint64_t> all(batch.size());
    for (size_t index = 0; index < batch.size(); ++index) {
      all[index] = batch[index].outcome.id.sequence;
    }
    return all;
  };
  for (uint64_t sequence = 0; sequence < 20'000; ++sequence) {
    const uint64_t source = random.Chance(0.01) ? 1 + random.Below(4) : 5 + random.Below(3);
    Record record;
    record.Add(kRawLineField, std::string(random.Below(300), 'x'));
    ScoredBatch batch;
    batch.Add(record, {});
    batch.outcome(0).source = source;
    ring.Add(batch, absl::UnixEpoch());

    std::vector<uint64_t>& own = sent[source];
    const auto last = [&](size_t most) {
      return std::vector(own.end() - static_cast<ptrdiff_t>(std::min(most, own.size())), own.end());
    };
    if (sequence % 7 == 0 || source < 5) {
      ASSERT_EQ(sequences(ring.Before(source, sequence)), last(EventRing::kMostBefore)) << sequence;
    }
    own.push_back(sequence);
    if (own.size() > 3) {
      ASSERT_EQ(sequences(ring.After(source, own.end()[-4], 6)), last(3)) << sequence;
    }
  }
}

}  // namespace
}  // namespace sparsecore
