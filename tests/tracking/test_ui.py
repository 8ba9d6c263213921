"""A sweep, as a researcher finds it in a browser."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import TDLEAF, free_port, needs, tdleaf

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.mark.slow
@needs("chromium")
def test_the_link_opens_on_the_sweep():
    Path("grid.toml").write_text(
        'games = 400\nrating.games = 10\n[sweep]\n"td.lambda" = [0, 0.7]\n"search.depth" = [1, 2]\n'
    )
    tdleaf("sweep", "grid.toml")
    expect.set_options(timeout=30_000)
    with (
        subprocess.Popen(
            [*TDLEAF, "ui", "--port", str(free_port())], stdout=subprocess.PIPE, text=True
        ) as server,
        sync_playwright() as playwright,
    ):
        try:
            link = re.search(r"http://127\.0\.0\.1\S+", server.stdout.readline())[0]
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=OFFLINE
            )
            page = browser.new_page(viewport={"width": 1500, "height": 800})
            look_around(page, link)
        finally:
            server.terminate()
    assert server.returncode == 0


def look_around(page, link):
    page.set_default_timeout(60_000)
    page.goto(link)
    page.get_by_role("button", name="Close", exact=True).click()  # MLflow's assistant
    for lam, depth in [(0, 1), (0, 2), (0.7, 1), (0.7, 2)]:
        name = f"td.lambda={lam:g} search.depth={depth}"
        index = page.get_by_role("row").filter(has_text=name).get_attribute("row-index")
        row = page.locator(f'[row-index="{index}"]')
        expect(row.locator('[col-id*="td.lambda"]')).to_have_text(str(float(lam)))
        expect(row.locator('[col-id*="search.depth"]')).to_have_text(str(depth))
    page.screenshot(path="runs.png")

    page.get_by_role("link", name="td.lambda=0.7 search.depth=2").click()
    page.get_by_role("tab", name="Model metrics").click()
    page.get_by_placeholder("Search metric charts").fill("win_rate/material")
    expect(page.get_by_text("actor_load")).to_have_count(0)
    expect(page.locator(".js-plotly-plot")).to_have_count(1)
    expect(page.locator(".js-plotly-plot .scatterlayer path").first).to_be_attached()
    page.screenshot(path="chart.png")

    page.goto(link)
    page.get_by_role("link", name="grid", exact=True).click()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("heat_map.png").first.click()
    page.wait_for_function("[...document.images].some(i => i.naturalWidth > 400)")
    page.screenshot(path="heat_map.png")
