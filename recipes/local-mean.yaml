description: Cuts at the mean of the window around each pixel.
selector: local-mean
