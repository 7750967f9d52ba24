"""Thresholds from scikit-image and SimpleITK, by our names for their methods."""

import numpy as np
import SimpleITK
from skimage import filters

SimpleITK.ProcessObject.SetGlobalWarningDisplay(False)


def simpleitk(name):
    def threshold(image):
        method = getattr(SimpleITK, f"{name}ThresholdImageFilter")()
        method.SetNumberOfHistogramBins(256 if image.dtype == np.uint8 else int(np.ptp(image)) + 1)
        method.Execute(SimpleITK.GetImageFromArray(image))
        return method.GetThreshold()

    return threshold


PEERS = {
    "otsu": filters.threshold_otsu,
    "li": filters.threshold_li,
    "yen": filters.threshold_yen,
    "isodata": filters.threshold_isodata,
    "triangle": filters.threshold_triangle,
    "mean": filters.threshold_mean,
    "smoothed-minimum": filters.threshold_minimum,
    "kapur": simpleitk("MaximumEntropy"),
    "kittler": simpleitk("KittlerIllingworth"),
    "sahoo": simpleitk("RenyiEntropy"),
    "moments": simpleitk("Moments"),
    "huang": simpleitk("Huang"),
    "shanbhag": simpleitk("Shanbhag"),
    "intermodes": simpleitk("Intermodes"),
}
