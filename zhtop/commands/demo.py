"""zhtop demo"""

import os
from argparse import Namespace

import zhtop
from zhtop.commands.replay import open_screen, show
from zhtop.settings import Settings
from zhtop.timeline.recording import Recording
from zhtop.ui.controller import Controller

PATH = os.path.join(os.path.dirname(zhtop.__file__), "demo.zht")
_LEAD_SECONDS = 3
_HINT = (
    "Demo: a lab incident, widened to 96 cores with a staged ENA (? says how). Press w for the spike, 2 for the leak."
)


def open_demo(options: Namespace, config: Settings) -> Controller:
    recording = Recording(PATH)
    ui = open_screen(options, config, recording, follow=False)
    if spike := recording.timeline.worst_spike():
        ui.cursor.time = spike.time - _LEAD_SECONDS
    ui.notices.append(_HINT)
    return ui


def run(options: Namespace, config: Settings) -> int:
    return show(open_demo(options, config))
