description: Cuts at the Gaussian mean of the window around each pixel.
selector: local-gaussian
