"""A server of the simulated plant on loopback, and a browser to look at it with."""

import base64
import json
import re
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Plant:
    """Its model has never seen ransomware. It has the identities li, an admin, and reader."""

    def __init__(self, binary: Path, trained: bool = True) -> None:
        self.binary, self.trained = binary, trained
        self.clock = datetime(2025, 1, 1)

    def __enter__(self) -> Self:
        self.folder = tempfile.TemporaryDirectory()
        work = Path(self.folder.name)
        flags = [f"--store={work}/store", "--findings-window=100ms"]
        flags += [f"--{name}=127.0.0.1:0" for name in ("listen", "metrics-listen", "http-listen")]
        for name, right in (("li", "admin"), ("reader", "read")):
            (work / name).write_text(self.token(name))
            flags += [
                f"--identity={name}.rights={right}",
                f"--identity={name}.token-file={work / name}",
            ]
        if self.trained:
            events = self.run(
                "simulate", "--events=20000", "--attack-rate=0.05", "--exclude=ransomware"
            )
            self.run(
                "train",
                "-",
                flags[0],
                "--steps=400",
                stdin="\n".join(map(self.again, events.splitlines())),
            )
        with (work / "log").open("w") as log:
            self.server = subprocess.Popen([self.binary, "serve", *flags], stderr=log)
        while not (found := re.search(r"page at (\S+)\n", (work / "log").read_text())):
            if self.server.poll() is not None:
                raise RuntimeError((work / "log").read_text())
            time.sleep(0.05)
        self.url = found[1]
        if self.trained:
            self.score(self.simulate("--events=4000", "--attack-rate=0.02", "--exclude=ransomware"))
        return self

    def __exit__(self, *_: object) -> None:
        self.server.terminate()
        self.server.wait()
        self.folder.cleanup()

    def run(self, *words: str, stdin: str = "") -> str:
        return subprocess.run(
            [self.binary, *words], input=stdin, capture_output=True, text=True, check=True
        ).stdout

    def simulate(self, *flags: str) -> list[str]:
        return self.run("simulate", "--seed=2", "--no-labels", *flags).splitlines()

    def again(self, line: str) -> str:
        """The same event, later than any so far. Its clock is slow, so that behaviour is learnt."""
        self.clock += timedelta(seconds=10)
        return json.dumps(
            json.loads(line) | {"time": self.clock.isoformat() + "Z"},
            ensure_ascii=False,
            separators=(",", ":"),
        )

    @staticmethod
    def token(name: str) -> str:
        return f"test-token-0123456789-{name}"

    def post(self, who: str, call: str, request: object) -> Any:
        headers = {"Authorization": f"Bearer {self.token(who)}"}
        return DIRECT.open(
            urllib.request.Request(f"{self.url}/v1/{call}", json.dumps(request).encode(), headers)
        )

    def call(self, name: str, **request: object) -> Any:
        with self.post("li", name, request) as response:
            return json.load(response)

    def status_of(self, who: str, call: str, request: object) -> int:
        try:
            return int(self.post(who, call, request).status)
        except urllib.error.HTTPError as error:
            return error.code

    def score(self, lines: list[str]) -> list[str]:
        """The attack that each is taken for, or nothing."""
        results = self.call("score", events=[{"text": self.again(line)} for line in lines])[
            "results"
        ]
        return [base64.b64decode(result["attack"]).decode() for result in results]

    def busiest_source(self, kind: str) -> str:
        alerts = self.call("list_alerts", filter={"kind": kind}, limit=30)["alerts"]
        return str(Counter(alert["source"] for alert in alerts).most_common(1)[0][0])


class Browser:
    def __init__(self, screenshots: Path | None) -> None:
        self.screenshots = screenshots

    def __enter__(self) -> Self:
        options = webdriver.ChromeOptions()
        # Its sandbox needs rights that a container lacks. It can reach nothing but loopback.
        for flag in (
            "headless",
            "no-sandbox",
            "disable-dev-shm-usage",
            "disable-gpu",
            "no-proxy-server",
            "lang=en",
            "disable-background-networking",
            "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        size = {"width": 1280, "height": 860, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()

    def leave(self) -> None:
        self.driver.get("about:blank")

    def sign_in(self, url: str, token: str) -> None:
        self.leave()
        self.driver.get(url)
        self.run("sessionStorage.clear()")
        self.driver.refresh()
        self.type("#token", token + "\n")
        self.wait_for("#list")

    def wait(self, done: Callable[[], object], what: str = "") -> None:
        ignored = (NoSuchElementException, StaleElementReferenceException)
        try:
            WebDriverWait(self.driver, 120, 0.05, ignored).until(lambda _: done())
        except Exception as error:
            raise AssertionError(f"gave up on {what} in:\n{self.text('body')}") from error

    def wait_for(self, selector: str, text: str = "") -> None:
        self.wait(lambda: any(text in each for each in self.texts(selector)), f"{selector} {text}")

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector: str) -> list[str]:
        return list(
            self.run(
                "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)",
                selector,
            )
        )

    def text(self, selector: str) -> str:
        return self.texts(selector)[0]

    def click(self, selector: str) -> None:
        self.click_on(selector, "")

    def click_on(self, selector: str, text: str) -> None:
        def clicked() -> bool:
            for element in self.driver.find_elements(By.CSS_SELECTOR, selector):
                if text in element.text:
                    element.click()
                    return True
            return False

        self.wait(clicked, selector)

    def type(self, selector: str, *keys: str) -> None:
        self.wait_for(selector)
        element = self.driver.find_element(By.CSS_SELECTOR, selector)
        element.clear()
        element.send_keys(*keys)

    def press(self, *keys: str) -> None:
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def confirm(self) -> None:
        self.driver.switch_to.alert.accept()

    def errors(self) -> list[str]:
        """Of scripts and of the content security policy. A refused call is neither."""
        return [
            entry["message"]
            for entry in self.driver.get_log("browser")
            if entry["source"] != "network"
        ]

    def screenshot(self, name: str) -> None:
        if self.screenshots:
            self.driver.save_screenshot(str(self.screenshots / f"{name}.png"))
