"""A sweep, as a researcher finds it in a browser."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import TDLEAF, free_port, needs, tdleaf
from tests.tracking.folders import train

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.mark.slow
@pytest.mark.before_release
@needs("chromium")
def test_the_link_opens_on_the_answer(mlflow):
    Path("grid.toml").write_text(
        "games = 200\nyardstick.checks = 1\nrating.games = 10\n"
        '[sweep]\n"td.lambda" = [0, 0.7]\nseed = [1, 2]\n'
    )
    train("broken", {}, lam=1, status="failed", reason="training diverged", experiment="tdleaf")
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
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.set_default_timeout(60_000)
            for look in (look_at_table, look_at_charts, look_at_sweep):
                page.goto(link)
                look(page)
        finally:
            server.terminate()
    assert server.returncode == 0


def winning_lambda():
    with Path("sweeps/grid/results.csv").open() as file:
        return max(csv.DictReader(file), key=lambda row: float(row["elo"]))["td.lambda"]


def look_at_table(page):
    page.get_by_role("button", name="Close", exact=True).click()  # MLflow's assistant

    def cell(row, column):
        return page.locator(f'[row-index="{row}"] [col-id$="`{column}`"]')

    for row in (0, 1):
        shown = {"lambda": winning_lambda(), "depth": "1→2", "sweep": "grid"}
        shown |= {"win_rate": re.compile(r"\d"), "cell_elo": re.compile(r"\d \[.*\]")}
        for column, text in shown.items():
            expect(cell(row, column)).to_have_text(text)
            expect(cell(row, column)).to_be_in_viewport(ratio=0.9)
    expect(cell(5, "Description")).to_contain_text("training diverged")
    page.screenshot(path="runs.png")
    page.get_by_placeholder("metrics.rmse").fill('params.td.lambda = "0"')
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 matching runs")).to_be_visible()


def look_at_charts(page):
    titles = page.locator('[data-testid="experiment-view-compare-runs-card"] h4')
    page.goto(page.url + "&compareRunsMode=CHART")
    expect(titles.nth(0)).to_have_text("win_rate")
    expect(titles.nth(1)).to_have_text("elo")
    expect(page.locator(".js-plotly-plot .scatterlayer path").first).to_be_attached()
    page.get_by_role("link", name="td.lambda=0.7 seed=2").click()
    page.get_by_role("tab", name="Model metrics").click()
    expect(titles.nth(0)).to_have_text("elo")
    expect(titles.nth(1)).to_have_text("win_rate")
    page.screenshot(path="charts.png")


def look_at_sweep(page):
    page.get_by_role("link", name="grid", exact=True).click()
    expect(page.get_by_text(f"Best: td.lambda={winning_lambda()} ")).to_be_visible()
    expect(page.locator("th", has_text="Win rate")).to_be_visible()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("heat_map.png").first.click()
    page.wait_for_function("[...document.images].some(i => i.naturalWidth > 400)")
    page.screenshot(path="heat_map.png")
