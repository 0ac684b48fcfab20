"""zhtop, the live screen."""

import os
from argparse import Namespace

from zhtop.commands.errors import errors
from zhtop.commands.loading import loading
from zhtop.commands.moments import SERVICE_DIRECTORY, make_collector
from zhtop.commands.output import require_terminal, warn
from zhtop.commands.session import LiveSession
from zhtop.history.recorder import Recorder
from zhtop.history.recording_files import SEGMENT
from zhtop.model.base import UserError
from zhtop.settings import Settings
lazy from zhtop.commands.screen import make_controller, make_palette
lazy from zhtop.ui import terminal


def _has_history(root: str) -> bool:
    directory = root.rstrip("/") + SERVICE_DIRECTORY
    return (
        os.access(directory, os.R_OK)
        and os.path.isdir(directory)
        and any(map(SEGMENT.fullmatch, os.listdir(directory)))
    )


def run(options: Namespace, config: Settings) -> int:
    require_terminal()
    if options.record == "-":
        raise UserError("--record needs a file or a directory; zhtop record - writes to standard output")
    if options.theme:  # a wrong name should not leave a recording behind
        make_palette(options, config, [])
    errors.show_with(None)
    recorder = Recorder(options.record) if options.record else None
    not_before = recorder.last_time() if recorder else 0
    with loading():
        session = LiveSession(make_collector(options, config, not_before), config.history, recorder)
        session.start()
        # The screen's modules load while the first sample is being taken.
        ui = make_controller(options, config, session)
    if _has_history(options.root or "/"):
        where = f" {options.root.rstrip('/')}{SERVICE_DIRECTORY}" if options.root else ""
        ui.notices.append(f"This host has been recorded: zhtop replay{where} opens what happened before now.")
    session.started.wait(1)
    status = terminal.run(ui, session.close, session.on_sample)
    if path := session.recording()[0]:
        warn(f"recorded to {path}" if session.complete else f"{path}: the end of the recording could not be written")
    return status or int(not session.complete)
