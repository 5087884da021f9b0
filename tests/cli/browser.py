"""Drives headless Chromium through chromedriver, with real clicks and keys."""
import base64
import http.client
import json
import pathlib
import re
import subprocess
import tempfile

ENTER, ESCAPE, HOME, DOWN = "\ue007", "\ue00c", "\ue011", "\ue015"
FLAGS = ("--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync "
         "--disable-background-networking --disable-component-update --disable-dev-shm-usage "
         "--window-size=1400,860").split()


class Page:
    def __init__(self, path):
        self.url, self.session = pathlib.Path(path).resolve().as_uri(), "/session"

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE,
                                       text=True)
        matches = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.port = int(next(filter(None, matches))[1])
        options = {"goog:chromeOptions": {"args": FLAGS + [f"--user-data-dir={self.folder.name}"]},
                   "goog:loggingPrefs": {"browser": "SEVERE"}}
        try:
            self.session += "/" + self.call("", capabilities={"alwaysMatch": options})["sessionId"]
            self.call("/url", url=self.url)
        except BaseException:
            self.driver.kill()
            raise
        return self

    def __exit__(self, *_):
        """An error in a script, or a request that the page's policy blocked, is in the log."""
        try:
            errors = self.call("/se/log", type="browser")
            assert not errors, errors
        finally:
            self.call("", "DELETE")
            self.driver.kill()

    def call(self, path, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, self.session + path,
                           json.dumps(body) if method == "POST" else None)
        response = connection.getresponse()
        value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def run(self, script, *arguments):
        return self.call("/execute/sync", script=script, args=arguments)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(e => e.getClientRects().length).map(e => e.textContent)", selector)

    def click(self, selector, text=""):
        found = self.run("return [...document.querySelectorAll(arguments[0])]"
                         ".find(e => e.textContent.includes(arguments[1]))", selector, text)
        assert found, (selector, text)
        self.call(f"/element/{next(iter(found.values()))}/click")

    def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("/actions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def drag(self, selector, first, last):
        """From one share of the element's width to another."""
        box = self.run("return document.querySelector(arguments[0]).getBoundingClientRect()",
                       selector)
        moves = [{"type": "pointerMove", "x": round(box["x"] + share * box["width"]),
                  "y": round(box["y"] + 4)} for share in (first, last)]
        actions = [moves[0], {"type": "pointerDown", "button": 0},
                   moves[1], {"type": "pointerUp", "button": 0}]
        self.call("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def resize(self, width, height):
        self.call("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride",
                  params={"width": width, "height": height, "deviceScaleFactor": 1,
                          "mobile": False})
        self.settle()

    def settle(self):
        self.call("/execute/async", args=[], script="requestAnimationFrame(() => "
                  "requestAnimationFrame(() => setTimeout(arguments[0])))")

    def screenshot(self, path):
        self.settle()
        pathlib.Path(path).write_bytes(base64.b64decode(self.call("/screenshot", "GET")))
