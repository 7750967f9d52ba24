description: Otsu's criterion on the 2D histogram of value and local mean, for noise (Liu and Li 1993).
selector: {use: exact-2d, criterion: otsu}
