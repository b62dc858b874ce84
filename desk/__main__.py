"""The desk as the child of `serve`. It prints its address, and ends when its input closes."""

import os
import select
import sys
from pathlib import Path
from threading import Event, Thread

from hydro_tasks.records.errors import UserError
from hydro_tasks.records.failures import in_words
from hydro_tasks.settings.project import Project

from .listening import as_set

FAULT = "Error: "


def _serve(root: Path, waits_for_a_visit: bool) -> None:
    try:
        listener = as_set(project := Project.load(root))
    except UserError as error:
        print(FAULT + " ".join(in_words(error).split()), flush=True)
        return
    print(listener.address, flush=True)
    orphaned = Event()

    def watch_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        orphaned.set()

    Thread(target=watch_parent, daemon=True).start()
    # Its libraries take seconds and 200 MB, which a project that nobody visits is spared.
    while waits_for_a_visit and not select.select([listener.socket], [], [], 0.2)[0]:
        if orphaned.is_set():
            return
    from .server import serving, take_the_process

    with serving(project, listener) as (desk, server):

        def stop_with_parent() -> None:
            orphaned.wait()
            server.should_exit = True

        Thread(target=stop_with_parent, daemon=True).start()
        take_the_process(desk)
        server.run([listener.socket])
    os._exit(0)  # A form that still waits for its turn at the store was never confirmed.


if __name__ == "__main__":
    try:
        _serve(Path(sys.argv[1]), sys.argv[2] == "unvisited")
    except (UserError, OSError) as error:
        sys.exit(f"The desk has stopped: {in_words(error)}")
