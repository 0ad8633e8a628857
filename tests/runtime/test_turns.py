"""One thread at a time on a serial device."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from magickcl.runtime.turns import Turns


def in_turn(turns, work):
    turns.take(sys._getframe())
    result = work()
    turns.give_back(sys._getframe())
    return result


def test_threads_never_overlap_even_after_a_nested_turn():
    turns, inside = Turns(), []

    def alone():
        inside.append(None)
        in_turn(turns, list)
        time.sleep(0.001)
        company = len(inside)
        inside.pop()
        return company

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: in_turn(turns, alone), range(60))) == {1}


def test_a_thread_that_waits_gets_a_turn_that_is_never_given_back():
    turns, served = Turns(), threading.Event()

    def take_and_forget():
        turns.take(sys._getframe())
        threading.Thread(target=in_turn, args=(turns, served.set), daemon=True).start()
        assert not served.wait(0.12)

    take_and_forget()
    assert served.wait(10)
