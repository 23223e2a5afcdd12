import multiprocessing

import cv2
import numpy as np
import pytest

from sealseg import threads


@pytest.fixture
def two_threads():
    """Leave OpenCV with a second thread that waits for work."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    cv2.GaussianBlur(np.zeros((1500, 1500), np.uint8), (0, 0), 2)
    yield
    cv2.setNumThreads(before)


def threads_within():
    with threads.limited(), threads.limited():
        return cv2.getNumThreads()


def test_opencv_has_one_thread_meanwhile_and_its_own_number_after(two_threads):
    assert (threads_within(), cv2.getNumThreads()) == (1, 2)


def test_a_process_forked_after_opencv_has_worked_does_not_hang(two_threads):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threads_within).get(timeout=10) == 1
