"""Run folders that are written by hand, and synced in this process."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tdleaf.tracking.cursor import read_cursor
from tdleaf.tracking.events import EventLog
from tdleaf.tracking.follower import Follower


def train(folder, points, lam=0, status="finished", parent=None, experiment="lab", **ending):
    """One command's events. With no status, it is killed."""
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    log = EventLog(folder)
    log.start(experiment, folder.name, {"td.lambda": lam}, parent and Path(parent).absolute())
    for games, value in points.items():
        log.metrics(games, {"loss": value})
    (folder / "model").write_text(str(points))
    if status:
        log.end(status, ["model"], **ending)
    return sync(folder)


def sync(folder, is_last=True):
    with ThreadPoolExecutor(1) as uploader:
        follower = Follower(Path(folder).absolute(), uploader)
        follower.catch_up(is_last)
        follower.start_upload()
    return read_cursor(Path(folder)).run_id
