"""One tab of a real browser: Chromium through Playwright, or a stock Firefox through Selenium.

Playwright drives only its own build of Firefox. Neither browser can resolve a host name, so not even its own
errands leave the machine.
"""

import shutil
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests.support import services

_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "toolkit.telemetry.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
# The report says which address it has drawn. Its charts follow within two frames.
_SETTLED = """() => new Promise((resolve) => {
    const frame = () => new Promise(requestAnimationFrame);
    const look = () => {
        const main = document.querySelector("main[aria-busy=false]");
        if (main?.dataset.address === location.hash) frame().then(frame).then(() => resolve());
        else setTimeout(look, 5);
    };
    look();
})"""


class Tab:
    """Each action returns once the report has drawn what it led to."""

    def __init__(self):
        self.trouble = []

    def open(self, path, address="", width=1280):
        self._load("about:blank")
        self._resize(width)
        self._load(f"{path.as_uri()}#{address}")
        self.js(_SETTLED)

    def go(self, address):
        self.js("address => { location.hash = address }", address)
        self.js(_SETTLED)

    def click(self, selector):
        self._click(selector)
        self.js(_SETTLED)

    def choose(self, selector, value):
        self.js("selector => document.querySelector(selector).focus()", selector)
        self._choose(selector, value)
        self.js(_SETTLED)

    def press(self, *keys):
        for key in keys:
            self._press(key)
        self.js(_SETTLED)

    def back(self):
        self.js("() => new Promise(done => { addEventListener('hashchange', () => done()); history.back() })")
        self.js(_SETTLED)

    def reload(self):
        self._reload()
        self.js(_SETTLED)

    def texts(self, selector):
        return self.js(
            "selector => [...document.querySelectorAll(selector)].map(each => each.innerText)", selector
        )

    def text(self, selector="main"):
        [first, *_] = self.texts(selector)
        return first

    def attributes(self, selector, name):
        script = "([css, name]) => [...document.querySelectorAll(css)].map(each => each.getAttribute(name))"
        return self.js(script, [selector, name])

    def value(self, selector):
        return self.js("selector => document.querySelector(selector).value", selector)

    @property
    def address(self):
        return self.js("() => location.hash.slice(1)")


class Chromium(Tab):
    def __init__(self, page):
        super().__init__()
        self.page = page
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "blob:")) or self.trouble.append(request.url),
        )
        page.on("console", lambda message: message.type == "error" and self.trouble.append(message.text))
        page.on("pageerror", self.trouble.append)
        page.on("dialog", lambda dialog: (self.trouble.append(dialog.message), dialog.dismiss()))
        self._load, self._reload, self._click = page.goto, page.reload, page.click
        self._choose, self._press, self.js, self.pdf = (
            page.select_option,
            page.keyboard.press,
            page.evaluate,
            page.pdf,
        )

    def _resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 850})


class Firefox(Tab):
    def __init__(self, driver):
        super().__init__()
        self.driver = driver
        driver.script.add_javascript_error_handler(lambda error: self.trouble.append(error.text))
        self._load, self._reload = driver.get, driver.refresh

    def js(self, function, argument=None):
        return self.driver.execute_script(f"return ({function})(arguments[0])", argument)

    def pdf(self):
        return b64decode(self.driver.print_page())

    def _resize(self, width):
        size = {"width": width, "height": 850}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=size)

    def _click(self, selector):
        # Selenium would scroll it under the bar that stays at the top.
        self.js("selector => document.querySelector(selector).scrollIntoView({block: 'nearest'})", selector)
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def _choose(self, selector, value):
        Select(self.driver.find_element(By.CSS_SELECTOR, selector)).select_by_value(value)

    def _press(self, key):
        named = getattr(Keys, key.upper().replace("ARROW", "ARROW_"), key)
        webdriver.ActionChains(self.driver, duration=0).send_keys(named).perform()


def _program(*names):
    return str(services.program(next(filter(shutil.which, names), names[0])))


@contextmanager
def chromium():
    program = _program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.enable_bidi = True
    for name, value in _FIREFOX_OFFLINE.items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium neither looks for one to download nor reports its use.
    with webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver"))) as driver:
        yield Firefox(driver)


def node_file(name):
    path = Path(__file__).parents[2] / "node_modules" / name
    if not path.exists():
        services.missing(f"{name} is not installed")
    return path.read_text("utf-8")
