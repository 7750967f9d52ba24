description: The mean of the pixels.
selector: mean
