"""OpenCV's kernels on UMat, checked against its own code for the CPU.

OpenCV falls back to that code in silence, so each check names a kernel that must have run. OPENCL_LAYERS must
name the library built from launch_log.c.
"""
import os
import tempfile
import unittest
from pathlib import Path

import cv2
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

FOLDER = tempfile.TemporaryDirectory()
LOG = Path(FOLDER.name, "launches")
os.environ.update(LAUNCH_LOG=str(LOG), OPENCV_OPENCL_CACHE_DIR=FOLDER.name, OPENCV_OPENCL_DEVICE=":CPU:")

NOISE = np.random.default_rng(1).integers(0, 256, (243, 322, 3), np.uint8)
COLOUR = cv2.normalize(cv2.GaussianBlur(NOISE, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX)
GREY = cv2.cvtColor(COLOUR, cv2.COLOR_BGR2GRAY)
FLOATS = GREY.astype(np.float32)
SHIFT = (2, 1)
MOVED = np.roll(GREY, SHIFT, (1, 0))


class Case(unittest.TestCase):
    def on_device(self, kernel, function, *inputs):
        """The function's result on UMats, once it is known that the kernel ran and that nothing failed."""
        LOG.write_text("")
        result = function(*map(cv2.UMat, inputs))
        lines = LOG.read_text().splitlines()
        self.assertEqual([line for line in lines if not line.startswith("ran ")], [])
        self.assertIn(f"ran {kernel}", lines)
        return result.get() if isinstance(result, cv2.UMat) else result

    def check(self, kernel, function, *inputs, within=0):
        with self.subTest(kernel=kernel):
            result = self.on_device(kernel, function, *inputs)
            assert_allclose(np.squeeze(result).astype(float), np.squeeze(function(*inputs)), rtol=0, atol=within)


class Filters(Case):
    def test_linear(self):
        weights = np.arange(25, dtype=np.float32).reshape(5, 5) / 300
        self.check("boxFilter", lambda x: cv2.blur(x, (5, 5)), COLOUR, within=1)
        self.check("col_filter", lambda x: cv2.GaussianBlur(x, (7, 7), 1.5), GREY, within=1)
        self.check("col_filter", lambda x: cv2.Sobel(x, cv2.CV_32F, 1, 0), FLOATS, within=1e-3)
        self.check("filter2D", lambda x: cv2.filter2D(x, -1, weights), FLOATS, within=1e-3)

    def test_nonlinear(self):
        self.check("medianFilter5", lambda x: cv2.medianBlur(x, 5), NOISE)
        self.check("bilateral", lambda x: cv2.bilateralFilter(x, 5, 30, 3), GREY, within=1)
        self.check("morph", lambda x: cv2.erode(x, np.ones((5, 5), np.uint8)), GREY)

    def test_edges(self):
        """OpenCV's two versions treat the border differently."""
        edges = self.on_device("stage2_hysteresis", lambda x: cv2.Canny(x, 40, 90), GREY)
        assert_array_equal(edges[1:-1, 1:-1], cv2.Canny(GREY, 40, 90)[1:-1, 1:-1])


class Geometry(Case):
    def test_resize(self):
        for kernel, method, size, within in (("resizeNN", cv2.INTER_NEAREST, (644, 486), 0),
                                             ("resizeLN", cv2.INTER_LINEAR, (500, 301), 1),
                                             ("resizeAREA", cv2.INTER_AREA, (100, 77), 1)):
            self.check(kernel, lambda x, s=size, m=method: cv2.resize(x, s, interpolation=m), COLOUR, within=within)

    def test_pyramid(self):
        self.check("pyrDown", cv2.pyrDown, COLOUR, within=1)
        self.check("pyrUp_cols2", cv2.pyrUp, GREY, within=1)


class Statistics(Case):
    def test_histogram(self):
        self.check("calculate_histogram", lambda x: cv2.calcHist([x], [0], None, [256], [0, 256]), GREY)
        self.check("calcLUT", cv2.equalizeHist, GREY, within=1)
        self.check("calcLut", cv2.createCLAHE().apply, GREY, within=1)

    def test_sums(self):
        self.check("reduce", cv2.sumElems, COLOUR)
        self.check("integral_sum_rows", cv2.integral, GREY)
        self.check("minmaxloc", lambda x: cv2.minMaxLoc(x)[:2], FLOATS)


class OpticalFlow(Case):
    def check_dense(self, kernel, function):
        flow = self.on_device(kernel, function, GREY, MOVED)[30:-30, 30:-30]
        assert_allclose(flow, np.broadcast_to(SHIFT, flow.shape), atol=0.25)

    def test_farneback(self):
        self.check_dense("updateFlow", lambda a, b: cv2.calcOpticalFlowFarneback(a, b, None, 0.5, 2, 15, 3, 5, 1.1, 0))

    def test_dense_inverse_search(self):
        self.check_dense("dis_densification", lambda a, b: cv2.DISOpticalFlow_create().calc(a, b, None))

    def test_lucas_kanade(self):
        points = np.float32([[(x, y) for x in range(40, 280, 30) for y in range(40, 200, 30)]])
        found = self.on_device("lkSparse", lambda *x: cv2.calcOpticalFlowPyrLK(*x, None)[0], GREY, MOVED, points)
        assert_allclose(found, points + SHIFT, atol=0.05)


if __name__ == "__main__":
    with FOLDER:
        unittest.main()
