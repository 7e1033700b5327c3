#!/usr/bin/python3
"""Triages findings of the simulated plant on the web page, in Debian's Chromium.

tests/web/page_test.py SPARSECORE [FOLDER_FOR_SCREENSHOTS]
"""

import base64
import json
import re
import sys
import unittest
from pathlib import Path

from browser import Browser, Plant
from selenium.webdriver.common.keys import Keys

WEB = Path(__file__).resolve().parents[2] / "server" / "web"
SCRIPT = "<script>window.hit=1</script><img src=x onerror=window.hit=1>"
HOSTILE = f"{SCRIPT}\u202egnp.exe\u2066"


class PageTest(unittest.TestCase):
    plant: Plant
    page: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.plant = cls.enterClassContext(Plant(Path(sys.argv[1]).resolve()))
        cls.page = cls.enterClassContext(Browser(Path(sys.argv[2]) if sys.argv[2:] else None))

    def setUp(self) -> None:
        self.page.sign_in(self.plant.url, self.plant.token("li"))

    def tearDown(self) -> None:
        self.assertEqual(self.page.errors(), [])

    def open_finding(self, source: str, kind: str) -> None:
        self.page.leave()
        self.page.driver.get(self.plant.url)
        self.page.type("#kind", kind)
        self.page.type("#source", source, Keys.ENTER)
        self.page.wait(lambda: set(self.page.texts("#list td:nth-child(4)")) == {source})
        self.page.wait(lambda: set(self.page.texts("#list tbody a")) == {kind})
        self.page.click("#list tbody a")
        self.page.wait_for("#original")

    def withdraw_pending(self) -> None:
        pending = self.plant.call("list_feedback", state="PENDING")["feedback"]
        self.plant.call("withdraw_feedback", ids=[each["id"] for each in pending])

    def learn_and_approve(self) -> None:
        job = len(self.plant.call("list_jobs")["jobs"]) + 1
        self.page.click("#to-learning")
        self.page.click("#learn")
        self.page.wait_for(f"#job[data-job='{job}'] ~ #job-reason")
        self.assertIn("Passed the gate", self.page.text("#job"), self.page.text("main"))
        self.assertIn("would newly alert", self.page.text("main"))
        self.page.screenshot("learning")
        self.page.click("#approve")
        self.page.wait_for("#notice", "is now live")

    def test_an_attack_is_learnt_a_false_alert_goes_quiet_and_both_are_rolled_back(self) -> None:
        attacks = self.plant.simulate("--events=60", "--attack-rate=1", "--attacks=ransomware")
        self.plant.score(attacks[:40])
        self.assertNotIn("ransomware", self.plant.score(attacks[40:50]))
        source = self.plant.busiest_source("novel")
        self.page.wait_for("#list tbody a")
        self.page.screenshot("findings")
        self.open_finding(source, "novel")
        self.assertTrue(self.page.texts("#original mark"))
        self.assertGreater(len(self.page.texts("#context li")), 6)
        self.page.type("#attack-name", "ransomware", Keys.ENTER)
        self.page.wait_for("#verdict", "“ransomware” · li")
        line = self.page.text("#original")
        self.learn_and_approve()
        self.assertEqual(self.plant.score([line]), ["ransomware"])
        self.assertIn("ransomware", self.plant.score(attacks[50:]))
        self.page.click("nav a")
        self.page.wait_for("#list", "ransomware")

        harmless = "sshd[77]: Failed password for invalid user audit from 10.20.9.9 port {} ssh2"
        scans = [
            json.dumps({"source": "scanner", "message": harmless.format(40000 + n)})
            for n in range(3)
        ]
        self.assertEqual(self.plant.score(scans[:1]), ["brute_force"])
        self.open_finding("scanner", "brute_force")
        self.page.click("#mark-normal")
        self.page.wait_for("#verdict", "Marked as normal")
        self.learn_and_approve()
        self.assertEqual(self.plant.score(scans[1:2]), [""])

        for version in (2, 1):
            self.page.click("#roll-back")
            self.page.confirm()
            self.page.wait_for("#versions", f"Live\n{version}")
            self.assertNotEqual(self.plant.score(scans[2:]), [""])
        self.assertNotEqual(self.plant.score([line]), ["ransomware"])
        self.page.click("#retry")
        self.page.wait_for("#pending", "ransomware")
        self.withdraw_pending()

    def test_a_measurement_is_plotted_against_its_usual_range(self) -> None:
        query = {"kind": "sensor_spoofing"}
        entries = self.plant.call("list_findings", filter=query, order="RISKIEST_FIRST")["entries"]
        finding = max(
            (entry["finding"] for entry in entries if "gauge" in entry["finding"]),
            key=lambda finding: finding["gauge"]["value"] - finding["gauge"]["usualHigh"],
        )
        gauge = finding["gauge"]
        self.page.driver.get(f"{self.plant.url}/#finding?id={finding['id']}")
        self.page.wait_for("figcaption", f"{gauge['field']}: {gauge['value']:.1f}. The usual range")
        self.assertGreater(len(self.page.texts("figure circle")), 6)
        self.assertTrue(self.page.texts("#original mark"))
        self.page.screenshot("finding")

    def test_hostile_text_in_every_field_stays_text(self) -> None:
        bad = HOSTILE.encode() + "阀门".encode("gbk")
        guess = (
            b"sshd[1]: Failed password for invalid user " + bad + b" from 10.20.1.58 port 4 ssh2"
        )
        pairs = {b"source": bad, b"message": guess, bad: bad, b"user": bad, b"host": bad}
        fields = [
            {"name": base64.b64encode(name).decode(), "value": base64.b64encode(value).decode()}
            for name, value in pairs.items()
        ]
        self.plant.call("score", events=[{"fields": fields}] * 3)
        raw = {"message": base64.b64encode(guess).decode(), "source": "raw"}
        self.plant.call("score", events=[raw])

        def check(selector: str) -> None:
            # Fields are shown as JSON, which has its own escapes.
            self.page.wait_for(selector, SCRIPT)
            self.assertRegex(self.page.text(selector), r"(‹U\+202E›|\\u202e)gn")
            self.assertNotRegex(self.page.text("body"), "[\u202e\u2066]")
            self.assertEqual(self.page.texts("body script, body img"), [])
            self.assertIsNone(self.page.run("return window.hit"))

        self.open_finding("raw", "brute_force")
        check("#original")
        self.page.click("nav a")
        check("#list")
        self.page.click_on("#list td:nth-child(4)", SCRIPT)
        for selector in ("h1", "#original", "#context", "dl", "#mute-open"):
            check(selector)
        self.assertIn("\ufffd", self.page.text("#original"))
        self.page.click("#mute-open")
        self.page.type("#mute-reason", HOSTILE, Keys.ENTER)
        self.page.wait_for("#notice", "Muted until")
        self.page.type("#attack-name", HOSTILE, Keys.ENTER)
        check("#verdict")
        self.page.screenshot("hostile")
        self.page.click("#to-learning")
        check("#pending")
        self.page.click("nav a[href='#status']")
        check("main")
        self.page.click("[id^=unmute-]")
        self.page.wait_for("main", "Nothing is muted")
        self.withdraw_pending()

    def test_a_reader_gets_no_button_and_is_refused_at_the_api(self) -> None:
        self.page.sign_in(self.plant.url, self.plant.token("reader"))
        self.page.click("#list tbody a")
        self.page.wait_for("#original")
        self.assertEqual(self.page.texts("main button, main input, main summary"), [])
        finding = self.page.run("return new URLSearchParams(location.hash.split('?')[1]).get('id')")
        request = {"events": [{"scoredId": finding, "label": "bm9ybWFs"}]}
        self.assertEqual(self.plant.status_of("reader", "submit_feedback", request), 403)
        self.page.click("nav a[href='#learning']")
        self.page.wait_for("#versions")
        self.assertEqual(self.page.texts("main button"), [])

    def test_it_works_by_keyboard_and_in_chinese(self) -> None:
        self.page.click("#language")
        self.addCleanup(self.page.run, "localStorage.clear()")
        self.page.wait_for("#list", "风险")
        self.page.press("j", "j", "k", Keys.ENTER)
        self.page.wait_for("#mark-normal", "标记为正常")
        self.page.press(Keys.TAB * 4, Keys.ENTER)
        self.page.wait_for("#verdict", "已标记为正常")
        self.page.screenshot("chinese")
        self.page.press(Keys.TAB, Keys.ENTER)
        self.page.wait_for("h1", "待处理")
        self.page.click("nav a[href='#status']")
        self.page.wait_for("main", "每秒事件数")
        self.page.screenshot("status")

    def test_a_new_server_says_why_each_view_is_empty(self) -> None:
        with Plant(self.plant.binary, trained=False) as new:
            self.page.sign_in(new.url, new.token("li"))
            for view, text in (
                ("findings", "still learning what is normal"),
                ("learning", "No job has run yet"),
                ("status", "Nothing alerts until it is done"),
            ):
                self.page.click(f"nav a[href='#{view}']")
                self.page.wait_for("main", text)
                self.assertEqual(self.page.text("#notice"), "")
                self.page.screenshot(f"empty-{view}")
            self.page.leave()

    def test_every_phrase_has_its_chinese(self) -> None:
        code = "".join(path.read_text() for path in WEB.glob("*.js"))
        translated = re.findall(r'^  "(.*)": "', (WEB / "words.js").read_text(), re.MULTILINE)
        self.assertCountEqual(set(re.findall(r'\bt\("([^"]*)"', code)), translated)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
