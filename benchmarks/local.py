"""The local methods beside Doxa, scikit-image and OpenCV: python benchmarks/local.py SETS

It needs doxapy, whose current release, the quickest, needs Python 3.12.
"""

import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path

import cv2
import doxapy
import numpy as np
from skimage import filters
from timing import duration, hardware, print_table, ratio, side_by_side

import thframe
from thframe.comparison import LOCAL_RECIPES

A4 = 3508, 2480  # at 300 dots per inch
WINDOW = 51


def page_of(sets):
    paths = sorted((sets / "dibco" / "images").iterdir())
    gray = thframe.read(paths[len(paths) // 2]).gray().pixels
    return gray.take(range(A4[0]), 0, mode="wrap").take(range(A4[1]), 1, mode="wrap")


def ours(name, page, window=WINDOW):
    changes = {} if name == "document" else {"selector.window": f"{window}px"}
    recipe = thframe.load_recipe(name, changes)
    return lambda: thframe.segment(page, recipe).mask


def doxa(name, page):
    method = getattr(doxapy.Binarization.Algorithms, name.upper())
    return partial(doxapy.to_binary, method, page, {"window": WINDOW})


def against_peers(page):
    mean = page, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, WINDOW, 0
    cases = [
        *((name, "Doxa", doxa(name, page)) for name in LOCAL_RECIPES),
        ("local-mean", "OpenCV", partial(cv2.adaptiveThreshold, *mean)),
        ("local-gaussian", "scikit-image", lambda: page > filters.threshold_local(page, WINDOW)),
        # Its `threshold_local` takes minutes for a median.
        (
            "local-median",
            "scikit-image's `rank`",
            lambda: page > filters.rank.median(page, np.ones((WINDOW, WINDOW))),
        ),
        ("document", "Doxa's ISauvola", doxa("isauvola", page)),
    ]
    for name, peer, work in cases:
        own, theirs = side_by_side(ours(name, page), work, seconds=0.7)
        yield f"`{name}`", duration(own), peer, duration(theirs), ratio(theirs / own)


def by_window(page, windows):
    for name in ("sauvola", "local-mean", "bernsen", "su"):
        times = side_by_side(*(ours(name, page, window) for window in windows), seconds=0.7)
        yield f"`{name}`", *map(duration, times)


if __name__ == "__main__":
    page, windows = page_of(Path(sys.argv[1])), (15, 51, 201, 801)
    print(f"{hardware()}, doxapy {version('doxapy')}", end="\n\n")
    print_table(["Recipe", "thframe", "Peer", "Its time", "Ratio"], against_peers(page))
    print_table(["Recipe", *(f"{window} px" for window in windows)], by_window(page, windows))
