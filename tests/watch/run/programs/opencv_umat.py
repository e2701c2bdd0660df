"""Filters images as UMats, and prints a digest of the results. Takes a number of rounds."""

import hashlib
import sys

import cv2
import numpy as np

assert cv2.ocl.useOpenCL(), "OpenCV found no OpenCL device"
image = np.random.default_rng(1).integers(0, 256, (1024, 1024, 3), dtype=np.uint8)
digest = hashlib.sha256()
for _ in range(int(sys.argv[1])):
    gray = cv2.cvtColor(cv2.UMat(image), cv2.COLOR_BGR2GRAY)
    larger = cv2.resize(gray, (1536, 1536))
    digest.update(cv2.absdiff(larger, cv2.flip(larger, 0)).get().tobytes())
print(digest.hexdigest())
