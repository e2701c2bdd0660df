"""Prints a checksum for each of many UMat functions. `quick` takes the first few."""

import sys
import zlib

import cv2
import numpy as np

assert cv2.ocl.useOpenCL()
chance = np.random.default_rng(1)
colour = cv2.UMat(chance.integers(0, 256, (123, 157, 3), dtype=np.uint8))
grey = cv2.UMat(chance.integers(0, 256, (123, 157), dtype=np.uint8))
real = cv2.UMat(chance.random((96, 96), dtype=np.float32))
turn = cv2.getRotationMatrix2D((70, 60), 25, 0.9)

FUNCTIONS = {
    "cvtColor": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
    "resize": lambda: cv2.resize(colour, (200, 77)),
    "addWeighted": lambda: cv2.addWeighted(real, 0.3, real, 1.7, 0.1),
    "equalizeHist": lambda: cv2.equalizeHist(grey),
    "warpAffine": lambda: cv2.warpAffine(colour, turn, (157, 123)),
    "sum": lambda: cv2.sumElems(real),
    "GaussianBlur": lambda: cv2.GaussianBlur(real, (5, 5), 1.2),
    "blur": lambda: cv2.blur(colour, (3, 3)),
    "medianBlur": lambda: cv2.medianBlur(grey, 3),
    "bilateralFilter": lambda: cv2.bilateralFilter(grey, 5, 30, 3),
    "Sobel": lambda: cv2.Sobel(grey, cv2.CV_32F, 1, 0),
    "Laplacian": lambda: cv2.Laplacian(real, cv2.CV_32F),
    "Canny": lambda: cv2.Canny(grey, 50, 150),
    "erode": lambda: cv2.erode(grey, np.ones((3, 3), np.uint8)),
    "threshold": lambda: cv2.threshold(grey, 99, 255, cv2.THRESH_BINARY)[1],
    "pyrDown": lambda: cv2.pyrDown(colour),
    "pyrUp": lambda: cv2.pyrUp(grey),
    "integral": lambda: cv2.integral(grey),
    "transpose": lambda: cv2.transpose(colour),
    "flip": lambda: cv2.flip(colour, -1),
    "copyMakeBorder": lambda: cv2.copyMakeBorder(grey, 3, 4, 5, 6, cv2.BORDER_REFLECT),
    "warpPerspective": lambda: cv2.warpPerspective(real, np.vstack([turn, [0, 1e-3, 1]]), (90, 90)),
    "Lab": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2Lab),
    "gemm": lambda: cv2.gemm(real, real, 1.5, real, 0.5),
    "dft": lambda: cv2.dft(real, flags=cv2.DFT_COMPLEX_OUTPUT),
    "minMaxLoc": lambda: cv2.minMaxLoc(real)[:2],
    "meanStdDev": lambda: cv2.meanStdDev(grey)[1],
    "norm": lambda: cv2.norm(real),
    "reduce": lambda: cv2.reduce(real, 1, cv2.REDUCE_SUM),
    "magnitude": lambda: cv2.magnitude(real, real),
    "exp": lambda: cv2.exp(real),
    "split": lambda: cv2.split(colour)[1],
    "LUT": lambda: cv2.LUT(grey, cv2.UMat(np.arange(256, dtype=np.uint8)[::-1].copy())),
    "CLAHE": lambda: cv2.createCLAHE().apply(grey),
    "cornerHarris": lambda: cv2.cornerHarris(grey, 3, 3, 0.04),
    "matchTemplate": lambda: cv2.matchTemplate(
        real, cv2.UMat(real.get()[:9, :9].copy()), cv2.TM_SQDIFF
    ),
}

for name, function in list(FUNCTIONS.items())[: 6 if "quick" in sys.argv else None]:
    result = function()
    values = result.get() if isinstance(result, cv2.UMat) else np.array(result)
    print(name, zlib.crc32(values.tobytes()), flush=True)
