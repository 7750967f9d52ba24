description: Cuts at the median of the window around each pixel.
selector: local-median
