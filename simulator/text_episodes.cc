#include "simulator/episodes.h"

namespace sparsecore::simulator {
namespace {

absl::string_view StaffMember(Script& script) {
  return script.OneOf({"liwei", "zhangmin", "okafor", "novak", "garcia"});
}

absl::string_view PlantFile(Script& script) {
  return script.OneOf({"/srv/recipes/batch.xml", "/srv/historian/trends.db", "/srv/plc/reactor.acd",
                       "/srv/lims/results.csv", "/srv/reports/shift.pdf"});
}

std::string Process(absl::string_view program, Script& script) {
  return absl::StrCat(program, "[", script.Between(300, 65'000), "]: ");
}

std::string SshPeer(Script& script) {
  const int64_t host = script.Between(10, 60);
  return absl::StrCat(" from 10.20.1.", host, " port ", script.Between(32'768, 60'999), " ssh2");
}

void LogIn(Script& script) {
  const std::string sshd = Process("sshd", script);
  const absl::string_view user = StaffMember(script);
  const std::string peer = SshPeer(script);
  if (script.Chance(0.25)) script.Say({sshd, "Failed password for ", user, peer});
  script.Say({sshd, "Accepted password for ", user, peer});
  script.Say({sshd, "pam_unix(sshd:session): session opened for user ", user});
}

void BackUp(Script& script) {
  const std::string backup = Process("backup", script);
  script.Say({backup, "created snapshot of /srv"});
  script.Say({Process("fileaudit", script), "renamed ", PlantFile(script), " to *.bak"});
  script.Say({backup, "deleted expired snapshot, ", script.Between(7, 30), " kept"});
  script.Say({backup, "backup finished with ", script.Between(0, 4), " warnings"});
}

absl::string_view Vessel(Script& script) {
  return script.OneOf({"一号反应釜", "二号反应釜", "精馏塔", "原料储罐"});
}

absl::string_view Quantity(Script& script) {
  return script.OneOf({"温度", "压力", "液位", "流量"});
}

}  // namespace

void HostRoutine(Device& /*device*/, Script& script) {
  if (script.Chance(0.15)) {
    LogIn(script);
  } else if (script.Chance(0.05)) {
    BackUp(script);
  } else if (script.Chance(0.15)) {
    script.Say({Process("sudo", script), StaffMember(script), " : USER=root ; COMMAND=",
                script.OneOf({"/usr/bin/systemctl status opcua", "/usr/bin/journalctl -u historian",
                              "/usr/bin/df -h", "/usr/bin/systemctl restart collector"})});
  } else if (script.Chance(0.3)) {
    script.Say({Process("CRON", script), "(root) CMD (",
                script.OneOf({"/opt/plant/export-trends", "/usr/sbin/logrotate /etc/logrotate.conf",
                              "/opt/plant/check-disk"}),
                ")"});
  } else {
    script.Say({Process("collector", script), "stored ", script.Between(200, 5000), " samples in ",
                script.Between(2, 90), " ms"});
  }
}

void BruteForce(Device& /*device*/, Script& script) {
  for (int64_t left = script.BurstLength(); left > 0; --left) {
    script.Say({Process("sshd", script), "Failed password for ",
                script.OneOf({"root", "invalid user admin", "invalid user test", "invalid user plc",
                              "invalid user oracle"}),
                SshPeer(script)});
  }
}

void Ransomware(Device& /*device*/, Script& script) {
  script.Say({Process("backup", script), "deleted all snapshots, 0 kept"});
  for (int64_t left = script.BurstLength() - 1; left > 0; --left) {
    script.Say({Process("fileaudit", script), "renamed ", PlantFile(script), " to *.",
                script.OneOf({"locked", "encrypted", "crypt"})});
  }
}

void ConsoleRoutine(Device& /*device*/, Script& script) {
  const absl::string_view user = StaffMember(script);
  if (script.Chance(0.04)) {  // An interlock is proof-tested under a permit, and put back.
    const absl::string_view vessel = Vessel(script);
    script.Say({"用户 ", user, " 按作业票测试", vessel, "联锁"});
    script.Say({"用户 ", user, " 恢复", vessel, "联锁"});
  } else if (script.Chance(0.15)) {  // A login, sometimes mistyped.
    if (script.Chance(0.2)) script.Say({"用户 ", user, " 登录失败"});
    script.Say({"用户 ", user, " 登录成功"});
  } else if (script.Chance(0.4)) {  // An alarm is acknowledged.
    script.Say({"用户 ", user, " 确认", Vessel(script), Quantity(script), "偏高报警"});
  } else {  // A trend is opened.
    script.Say({"用户 ", user, " 打开", Vessel(script), Quantity(script), "趋势画面"});
  }
}

// "Forced a bypass of the interlock", or "masked every alarm".
void InterlockBypass(Device& /*device*/, Script& script) {
  const absl::string_view user = StaffMember(script);
  const absl::string_view vessel = Vessel(script);
  for (int64_t left = script.BurstLength(); left > 0; --left) {
    const bool bypass = script.Chance(0.6);
    script.Say({"用户 ", user, bypass ? " 强制旁路" : " 屏蔽全部", vessel, Quantity(script),
                bypass ? "联锁" : "报警"});
  }
}

}  // namespace sparsecore::simulator
