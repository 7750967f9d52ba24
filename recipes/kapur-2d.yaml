description: Greatest entropy of the 2D histogram of value and local mean (Abutaleb 1989).
selector: {use: exact-2d, criterion: kapur}
