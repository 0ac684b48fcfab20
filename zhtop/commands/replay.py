"""zhtop replay"""

import os
import time
from argparse import Namespace

from zhtop.commands.errors import errors
from zhtop.commands.moments import SERVICE_DIRECTORY, time_option
from zhtop.commands.output import require_terminal, warn
from zhtop.commands.replay_feed import ReplayFeed
from zhtop.commands.screen import make_controller
from zhtop.model.base import UserError
from zhtop.settings import Settings
from zhtop.timeline.recording import Recording
from zhtop.ui.controller import Controller
lazy from zhtop.ui.terminal import run as run_in_terminal


def open_screen(options: Namespace, config: Settings, recording: Recording, follow: bool) -> Controller:
    ui = make_controller(options, config, ReplayFeed(recording, follow))
    if not ui.feed.growing:
        ui.cursor.time = recording.timeline.start
    return ui


def show(ui: Controller) -> int:
    require_terminal()
    errors.show_with(None)
    return run_in_terminal(ui, lambda: None)


def _await_first_sample(recording: Recording, follow: bool) -> None:
    """ssh may still be asking for a password, so the screen must not start yet."""
    while True:
        waiting = recording.streaming or (follow and recording.empty)
        recording.refresh()
        if recording.timeline.last_sample() or not waiting:
            recording.require_samples()
            return
        time.sleep(0.1)


def run(options: Namespace, config: Settings) -> int:
    path = options.path or SERVICE_DIRECTORY
    follow = options.follow or not options.path
    if not options.path and not os.path.isdir(path):
        raise UserError(f"name a recording; no recorder has written to {SERVICE_DIRECTORY} on this host")
    recording = Recording(path, wait=True)
    _await_first_sample(recording, options.follow)
    if path == "-":  # the keyboard is the terminal, not the pipe
        try:
            os.dup2(os.open("/dev/tty", os.O_RDWR), 0)
        except OSError:
            require_terminal()
    ui = open_screen(options, config, recording, follow)
    timeline = recording.timeline
    last = recording.timeline.last_sample()
    assert last
    if (at := time_option("at", options.at, timeline.time_of)) is not None:
        if not timeline.start - 60 <= at <= last.time + 60:
            raise UserError(f"--at: {options.at} is outside the recording, which runs from {timeline.extent()}")
        ui.cursor.pause_at(timeline.covering(at))
    status = show(ui)
    for loss in recording.losses() if not (follow or recording.streaming) else ():
        warn(f"{recording.name} is {loss}")
    return status
