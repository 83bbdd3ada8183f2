"""The one player of this process. Importing this costs nothing until something is played."""

import atexit
import sys
import threading
import time
from typing import TYPE_CHECKING

from mmmlang.errors import MmmError

if TYPE_CHECKING:
    from mmmlang.music.live.player import Player

_player: "Player | None" = None


def player() -> "Player":
    global _player
    if _player is None:
        from mmmlang.music.live.link import ProcessLink
        from mmmlang.music.live.player import FEEDING, Player

        _player = Player(ProcessLink())
        atexit.register(_player.close)
        threading.Thread(target=_feed, args=(_player, FEEDING), daemon=True).start()
    return _player


def _feed(fed: "Player", interval: float) -> None:
    while True:
        time.sleep(interval)
        try:
            fed.feed()
        except MmmError as error:
            print(f"error: the music has stopped: {error}", file=sys.stderr)
            fed.close()


def play_out() -> None:
    """Waits for whatever is playing."""
    if _player is not None:
        _player.wait()


def silence() -> None:
    if _player is not None:
        _player.close()
